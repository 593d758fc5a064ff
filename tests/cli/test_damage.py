"""Sound recordings are read whole, and damaged ones give only true frames unless told otherwise."""

import re
import subprocess
from pathlib import Path

import pytest
from support import (
    csv,
    ffmpeg,
    ffmpeg_release,
    me_cli,
    needs_ffmpeg,
    pan,
    planes,
    refusal,
    summary,
    write_pgm,
)

SOURCE = "-f lavfi -i testsrc2=s=128x64:r=25:d=1.6"
FRAME_BYTES = 128 * 64 * 3 // 2
X265 = "log-level=none:pools=none:keyint=10:scenecut=0:open-gop=0"
CODECS = {
    "h264": "-c:v libx264 -preset veryfast -threads 1 -g 10 -x264-params b-adapt=0:bframes=3",
    "hevc": f"-c:v libx265 -preset ultrafast -x265-params {X265}",
    "mpeg2": "-c:v mpeg2video -bf 2 -g 10 -q 3 -flags +cgop -sc_threshold 1000000000",
}
every_codec = pytest.mark.parametrize("codec", CODECS)


def recording(codec, name="a.ts"):
    ffmpeg(f"{SOURCE} {CODECS[codec]} {name}")
    return Path(name).read_bytes()


def split(data):
    return [data[at : at + FRAME_BYTES] for at in range(0, len(data), FRAME_BYTES)]


def read(name, *words):
    """The frames as me-cli reads them, and its notes."""
    Path("read.yuv").unlink(missing_ok=True)
    notes = summary("compensate", name, "--refs=99", "-o", "read.yuv", *words)["notes"]
    return split(Path("read.yuv").read_bytes()), " ".join(notes)


def without_packet(data, percent):
    at = len(data) * percent // 100 // 188 * 188
    Path("lost.ts").write_bytes(data[:at] + data[at + 188 :])
    return "lost.ts"


@needs_ffmpeg
@every_codec
def test_stop_keeps_only_true_frames_before_a_lost_packet(codec):
    data = recording(codec)
    whole, _ = read("a.ts")
    for percent, threads in [(35, 1), (45, 4), (60, 1), (80, 3)]:
        name = without_packet(data, percent)
        frames, notes = read(name, "--damage", "stop", "--threads", threads)
        assert frames == whole[: len(frames)]
        assert len(frames) >= 40 * percent // 100 - 10
        if len(frames) == len(whole):  # The packet held a table.
            continue
        assert f"kept frames 0 to {len(frames) - 1}" in notes
        line = refusal("estimate", name, "--threads", 5 - threads, status=1)
        assert f"at frame {len(frames)} " in line
        assert "--damage stop" in line
        assert "--damage conceal" in line


@needs_ffmpeg
@every_codec
def test_stop_keeps_only_true_frames_of_a_recording_that_lacks_its_end(codec):
    data = recording(codec)
    whole, notes = read("a.ts", "--damage", "stop")
    assert (len(whole), "kept" in notes) == (40, False)
    for percent in (50, 63, 85):
        Path("cut.ts").write_bytes(data[: len(data) * percent // 100 | 1])
        frames, notes = read("cut.ts", "--damage", "stop")
        assert frames == whole[: len(frames)]
        assert f"kept frames 0 to {len(frames) - 1}" in notes


@needs_ffmpeg
@every_codec
def test_conceal_gives_the_frames_of_ffmpeg_and_names_the_wrong_ones(codec):
    data = recording(codec)
    whole, _ = read("a.ts")
    name = without_packet(data, 55)
    frames, notes = read(name, "--damage", "conceal")
    line = (
        f"ffmpeg -v quiet -threads 1 -flags +bitexact -i {name} -fps_mode passthrough -f rawvideo -"
    )
    theirs = split(subprocess.run(line.split(), capture_output=True, check=True).stdout)
    assert len(frames) == len(theirs)
    # What HEVC's decoder leaves in a hole depends on the threads that FFmpeg 7 gave its program.
    if codec != "hevc" or ffmpeg_release() < 7:
        assert frames == theirs
    first, last = map(int, re.search(r"concealed at frames (\d+) to (\d+)", notes).groups())
    assert frames[:first] == whole[:first]
    assert frames[last + 1 :] == whole[len(whole) - len(frames) + last + 1 :] != []


@pytest.mark.parametrize("policy", ["stop", "conceal"])
@pytest.mark.parametrize("name", ["clip.y4m", "clip.pgm", "clip_88x56.yuv"])
def test_an_uncompressed_file_may_lack_its_end(clip, name, policy):
    expected = csv(clip, "--frames", 5)
    write_pgm("clip.pgm", pan())
    Path("clip_88x56.yuv").write_bytes(b"".join(map(planes, pan())))
    Path(name).write_bytes(Path(name).read_bytes()[:-10])
    assert "--damage stop" in refusal("estimate", name, status=1)
    assert csv(name, "--damage", policy) == expected
    assert "kept frames 0 to 4" in summary("estimate", name, "--damage", policy)["notes"][-1]
    Path(name).write_bytes(Path(name).read_bytes()[:100])
    assert "frame 0" in refusal("estimate", name, "--damage", policy, status=1)


@needs_ffmpeg
@every_codec
def test_segments_and_recordings_may_be_joined(codec):
    data = recording(codec)
    whole, _ = read("a.ts")
    ffmpeg("-c copy -f segment -segment_time 0.3 -segment_list list.m3u8 s%d.ts", "a.ts")
    parts = sorted(Path().glob("s?.ts"))
    Path("joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert len(parts) > 2
    assert read("list.m3u8")[0] == read("joined.ts")[0] == whole

    Path("twice.ts").write_bytes(data * 2)
    entries = "#EXT-X-DISCONTINUITY\n".join(["#EXTINF:2,\na.ts\n"] * 2)
    Path("twice.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n{entries}#EXT-X-ENDLIST\n")
    assert read("twice.ts")[0] == read("twice.m3u8")[0] == whole * 2

    parts[2].unlink()
    frames, notes = read("list.m3u8", "--damage", "stop")
    assert frames == whole[: len(frames)]
    assert (len(frames) > 10, "segment" in notes) == (True, True)
    assert len(read("list.m3u8", "--damage", "conceal")[0]) == 30


@needs_ffmpeg
@every_codec
def test_a_recording_is_read_from_its_first_key_frame(codec):
    data = recording(codec)
    whole, _ = read("a.ts")
    Path("tuned.ts").write_bytes(data[len(data) * 2 // 5 // 188 * 188 :])
    frames, notes = read("tuned.ts")
    assert frames == whole[20:]
    assert "starts between key frames" in notes


@needs_ffmpeg
def test_a_container_need_not_flag_its_key_frames(clip):
    ffmpeg("a.swf", clip)
    assert summary("estimate", "a.swf")["frames"] == 6


@needs_ffmpeg
def test_an_empty_packet_is_no_damage(clip):
    ffmpeg("-c:v libvpx -auto-alt-ref 0 a.ivf", clip)
    data = Path("a.ivf").read_bytes()
    second = 44 + int.from_bytes(data[32:36], "little")
    Path("b.ivf").write_bytes(data[:second] + bytes(4) + data[second + 4 :][:8] + data[second:])
    assert csv("b.ivf") == csv("a.ivf")


@needs_ffmpeg
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.264", "a.avi"])
def test_a_size_does_not_make_a_container_raw(clip, name):
    ffmpeg(f"-c:v libx264 -qp 0 {name}", clip)
    Path("clip.yuv").write_bytes(b"".join(map(planes, pan())))
    Path("unnamed").write_bytes(Path(name).read_bytes())
    raw = ["clip.yuv", "--size", "88x56", "--reference"]
    assert csv(*raw, name) == csv(*raw, "unnamed") == csv(*raw, clip)
    assert "does not scale" in refusal("estimate", name, "--size", "44x28", status=2)


def test_flat_raw_frames_are_not_taken_for_mpeg_ts():
    Path("flat").write_bytes(b"G" * 64 * 64 * 3)
    assert summary("estimate", "flat", "--size", "64x64")["frames"] == 2


def test_a_run_without_a_pair_says_so(clip):
    small = write_pgm("small.pgm", pan(1, 40, 24))
    line = refusal("estimate", clip, "--reference", small, "-o", "a.csv", status=1)
    assert "88x56, but its reference is 40x24" in line
    assert not Path("a.csv").exists()
    assert b"no pair was searched" in me_cli("estimate", small).stderr


def test_a_reference_of_another_range_is_noted(clip):
    full = write_pgm("full.pgm", pan())
    assert "colour range" in summary("estimate", clip, "--reference", full)["notes"][0]
    assert summary("estimate", full, "--reference", full)["notes"] == []
