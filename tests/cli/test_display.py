"""A video that we write shows as its source did, or the summary says where it does not."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import ffmpeg, me_cli, needs_ffmpeg, pan, summary, tag_as_turned, write_pgm, write_y4m

pytestmark = needs_ffmpeg


def probe(name):
    line = f"ffprobe -v error -select_streams v -show_streams -show_format -of json {name}"
    report = json.loads(subprocess.run(line.split(), capture_output=True, check=True).stdout)
    return report["streams"][0] | report["format"]


def is_bottom_first(name, stream):
    line = f"ffprobe -v error -show_entries frame=interlaced_frame,top_field_first -of csv {name}"
    frames = subprocess.run(line.split(), capture_output=True, check=True).stdout
    return stream.get("field_order") in ("bb", "bt") or frames.startswith(b"frame,1,0")


def draw(source, name, *words):
    return " ".join(summary("draw", source, "--draw", "none", "-o", name, *words)["notes"])


def shown(name, pixels="rgb24"):
    ffmpeg(f"-frames:v 1 -f rawvideo -pix_fmt {pixels} shown.rgb", name)
    return np.fromfile("shown.rgb", np.uint8).astype(int)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.nut"])
def test_a_broadcasts_clock_does_not_count_into_the_duration(clip, name):
    for part, offset in [("first.ts", 50000), ("second.ts", 70000), ("third.ts", 5)]:
        ffmpeg(f"-c:v libx264 -output_ts_offset {offset} {part}", clip)
        with Path("tv.ts").open("ab") as joined:
            joined.write(Path(part).read_bytes())
    draw("tv.ts", name)
    assert float(probe(name)["start_time"]) == 0
    assert float(probe(name)["duration"]) == pytest.approx(18 / 25, abs=0.05)


@pytest.mark.parametrize("name", ["a.mp4", "a.mov", "a.mkv", "a.avi", "a.webm", "a.y4m", "a.yuv"])
def test_each_property_is_kept_or_named(clip, name):
    tags = "-colorspace bt709 -color_range pc -bsf:v h264_metadata=chroma_sample_loc_type=2"
    ffmpeg(f"-vf setsar=4/3,setfield=bff -flags +ildct {tags} flat.mp4", clip)
    tag_as_turned("flat.mp4", "in.mp4")
    notes = draw("in.mp4", name).partition(name)[2]
    stream = {} if name == "a.yuv" else probe(name)
    kept = {
        "rotation": any("rotation" in side for side in stream.get("side_data_list", [])),
        "field order": bool(stream) and is_bottom_first(name, stream),
        "pixel aspect": stream.get("sample_aspect_ratio") in ("4:3", "117:88"),
        "colour matrix": stream.get("color_space") == "bt709",
        "colour range": stream.get("color_range") == "pc",
        "chroma position": stream.get("chroma_location") == "topleft",
    }
    assert [what for what in kept if kept[what] == (what in notes)] == []
    if name in ("a.mp4", "a.mov"):
        assert all(kept.values())


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tiff", "a.bmp", "a.webp"])
@pytest.mark.parametrize("levels", ["tv", "pc"])
def test_an_image_has_the_colours_of_bt709_video(name, levels):
    colour = "-f lavfi -i color=0x20c040:s=64x32 -frames:v 1"
    convert = f"scale=out_color_matrix=bt709:out_range={levels},format=yuv420p"
    ffmpeg(f"{colour} -vf {convert} -colorspace bt709 -color_range {levels} -c:v ffv1 in.mkv")
    assert "does not record" not in draw("in.mkv", name)
    assert np.abs(shown(name).reshape(-1, 3) - (0x20, 0xC0, 0x40)).max() <= 6


def test_limited_grey_fills_the_range_of_an_image():
    Path("in.y4m").write_bytes(b"YUV4MPEG2 W8 H8 Cmono XCOLORRANGE=LIMITED\nFRAME\n" + b"\xeb" * 64)
    draw("in.y4m", "a.png")
    assert shown("a.png").min() >= 254


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv444p10le", "gray", "bgr0"])
def test_an_mp4_plays_in_a_browser_at_any_size(clip, pixels):
    ffmpeg(f"-s 87x55 -pix_fmt {pixels} -c:v ffv1 in.mkv", clip)
    assert "padded to 88x56" in draw("in.mkv", "a.mp4")
    stream, data = probe("a.mp4"), Path("a.mp4").read_bytes()
    assert (stream["codec_name"], stream["pix_fmt"].replace("j", "")) == ("h264", "yuv420p")
    assert data.index(b"moov") < data.index(b"mdat")
    error = shown("a.mp4", "gray").reshape(56, 88)[:55, :87] - shown("in.mkv", "gray").reshape(
        55, 87
    )
    assert np.abs(error).mean() < 5


@pytest.mark.parametrize("name", ["a.mkv", "a.y4m"])
def test_draw_follows_a_change_of_size(name):
    assert "converted to stay 88x56" in draw(write_pgm("a.pgm", pan(2) + pan(2, 40, 24)), name)
    assert summary("estimate", name)["pairs"] == 3


def test_draw_takes_a_reference_of_another_chroma_layout(clip):
    ffmpeg("-pix_fmt yuv444p other.y4m", clip)
    words = ["draw", clip, "-o", "-", "--refs=-1", "--reference"]
    assert me_cli(*words, "other.y4m").stdout == me_cli(*words, clip).stdout


def test_draw_takes_deep_y4m_of_odd_width_from_any_ffmpeg(clip):
    ffmpeg("-s 87x55 -pix_fmt yuv420p10le -strict -1 odd.y4m", clip)
    draw("odd.y4m", "a.y4m")
    assert summary("estimate", "a.y4m", "--chroma")["frames"] == 6


@pytest.mark.parametrize("name", ["a.y4m", "a.mkv"])
@pytest.mark.parametrize(
    ("tag", "depth", "read_as"),
    [("mono14", 14, "gray16le"), ("420p11", 11, "yuv420p12le"), ("411p10", 10, "yuv422p10le")],
)
def test_ffmpeg_reads_every_depth_that_we_write(name, tag, depth, read_as):
    luma = np.full(16 * 16 * (2 if "mono" in tag else 3) // 2, 3 << depth - 2, "<u2")
    Path("in.y4m").write_bytes(f"YUV4MPEG2 W16 H16 C{tag}\nFRAME\n".encode() + luma.tobytes())
    draw("in.y4m", name)
    assert probe(name)["pix_fmt"] == read_as
    ffmpeg("-f rawvideo a.raw", name)
    assert set(np.fromfile("a.raw", "<u2")) == {3 << int(read_as[-4:-2]) - 2}


def test_uneven_times_are_noted_where_they_are_lost():
    ffmpeg("-vf setpts=N*N -fps_mode vfr -c:v ffv1 in.mkv", write_y4m("clip.y4m", pan()))
    assert "uneven frame times" in draw("in.mkv", "a.y4m")
    assert "uneven" not in draw("in.mkv", "a.mkv")
