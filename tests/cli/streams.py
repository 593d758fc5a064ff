"""Streams of many kinds, each of which has several key frames."""

from pathlib import Path

from support import ffmpeg

X264 = "-c:v libx264 -preset veryfast -threads 1 -x264-params keyint=20:scenecut=0:b-adapt=0"
X265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none:pools=none:keyint=20:scenecut=0"
OPEN_H264 = f"{X264}:open-gop=1:keyint=18"
OPEN_HEVC = f"{X265}:keyint=18"
CLOSED_HEVC = f"{X265}:open-gop=0"
UNEVEN = "-vf setpts=N*N/400+N -fps_mode vfr"

# Each name's options for FFmpeg.
ENCODED = {
    "h264.mp4": X264,
    "h264.mkv": X264,
    "h264.flv": X264,
    "h264.avi": X264,
    "h264.264": X264,
    "h264-uneven.mp4": f"{UNEVEN} {X264}",
    "h264-interlaced.ts": f"{X264}:interlaced=1",
    "h264-cropped.mp4": f"{X264}:crop-rect=6,4,2,8",
    "h264-open.mp4": OPEN_H264,
    "h264-open.ts": OPEN_H264,
    "h264-open.264": OPEN_H264,
    "h264.m3u8": f"{X264} -hls_time 1 -hls_list_size 0",
    "hevc.mkv": CLOSED_HEVC,
    "hevc-radl.265": f"{CLOSED_HEVC}:min-keyint=20:radl=2",
    "hevc-10-bit.mp4": f"-pix_fmt yuv420p10le {OPEN_HEVC}",
    "hevc-open.ts": OPEN_HEVC,
    "hevc-open.265": f"{OPEN_HEVC}:temporal-layers=1",
    "mpeg2.ts": "-c:v mpeg2video -bf 2 -g 15 -q 4",
    "mpeg2.vob": "-c:v mpeg2video -bf 2 -g 15 -q 4",
    "vp9.webm": "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -g 20",
    "av1.mkv": "-c:v libaom-av1 -usage realtime -cpu-used 8 -g 20",
    "ffv1.mkv": "-c:v ffv1 -g 12",
    "prores.mov": "-c:v prores",
    "mjpeg.avi": "-c:v mjpeg",
    "image%03d.png": "",
}


def encode(name, options, size="96x64", frames=150):
    ffmpeg(f"-f lavfi -i testsrc2=s={size}:r=25 -frames:v {frames} {options} {name}")
    return Path(name)


def edited(name, options, size):
    ffmpeg(f"-ss 0.5 -i {encode('whole.mp4', options, size)} -t 5 -c copy {name}")


def entered_late(name, options, size):
    data = encode(f"whole{Path(name).suffix}", options, size).read_bytes()
    Path(name).write_bytes(data[len(data) // 20 // 188 * 188 :])


def joined(name, options, size):
    suffix = Path(name).suffix
    parts = encode(f"a{suffix}", options, size, 70), encode(f"b{suffix}", options, "208x160", 80)
    Path(name).write_bytes(b"".join(part.read_bytes() for part in parts))


def headers_once(name, options, size):
    """Without the copies of the parameter sets that stand before each later key frame."""
    units = encode(name, options, size).read_bytes().split(b"\0\0\1")
    kept = [unit for n, unit in enumerate(units) if n < 4 or unit[0] & 31 not in (7, 8)]
    Path(name).write_bytes(b"\0\0\1".join(kept))


DERIVED = {
    "h264-edited.mp4": (edited, X264),
    "h264-open-edited.mp4": (edited, OPEN_H264),
    "hevc-open-edited.mp4": (edited, OPEN_HEVC),
    "h264-open-late.ts": (entered_late, OPEN_H264),
    "hevc-open-late.ts": (entered_late, OPEN_HEVC),
    "mpeg2-late.ts": (entered_late, ENCODED["mpeg2.ts"]),
    "h264-two-sizes.ts": (joined, X264),
    "hevc-two-sizes.265": (joined, OPEN_HEVC),
    "h264-headers-once.264": (headers_once, X264),
}
NAMES = [*ENCODED, *DERIVED]


def make(name, size="96x64"):
    if name in ENCODED:
        return encode(name, ENCODED[name], size)
    derive, options = DERIVED[name]
    derive(name, options, size)
    return Path(name)
