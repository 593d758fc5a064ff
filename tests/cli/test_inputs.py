"""The same luma gives the same field, whatever carries it."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from support import (
    ME_CLI,
    PAN,
    csv,
    ffmpeg,
    inner,
    me_cli,
    needs_ffmpeg,
    pairs_of,
    pan,
    planes,
    refusal,
    rows,
    summary,
    table,
    tag_as_turned,
    write_pgm,
    write_y4m,
)


def test_pipes_raw_files_and_pgm(clip):
    expected = csv(clip)
    raw = b"".join(map(planes, pan()))
    Path("clip.yuv").write_bytes(raw)
    assert csv("-", input=clip.read_bytes()) == expected
    assert csv("-", "--size", "88x56", input=raw) == expected
    assert csv("clip.yuv", "--size", "88x56") == expected
    assert csv(write_pgm("clip.pgm", pan())) == expected
    assert csv("-", "--start", 3, input=clip.read_bytes()) == csv(clip, "--start", 3)


@pytest.mark.parametrize(
    ("name", "kind", "depth", "shift"), [("nv12", "u1", 8, 0), ("p010le", "<u2", 10, 6)]
)
def test_semi_planar_chroma_counts_as_planar_does(name, kind, depth, shift):
    frames = [frame.astype(kind) << depth - 8 for frame in pan(3)]
    woven = [(f << shift, np.dstack([f[::2, ::2], f[1::2, 1::2]]) << shift) for f in frames]
    Path("woven.yuv").write_bytes(b"".join(y.tobytes() + uv.tobytes() for y, uv in woven))
    expected = csv(write_y4m("planar.y4m", frames, depth), "--chroma")
    assert csv("woven.yuv", "--size", "88x56", "--pix-fmt", name, "--chroma") == expected


def test_two_depths_are_refused(clip):
    deep = write_y4m("deep.y4m", [frame.astype("<u2") for frame in pan(2)], 10)
    assert "10-bit" in refusal("estimate", clip, "--reference", deep, status=1)


def test_without_the_ffmpeg_module_only_other_formats_fail(clip):
    alone = [shutil.copy(ME_CLI, Path.cwd())]
    assert csv(clip, program=alone) == csv(clip)
    Path("clip.mp4").write_text("anything")
    assert "needs FFmpeg" in refusal("estimate", "clip.mp4", status=1, program=alone)


@needs_ffmpeg
@pytest.mark.parametrize("pixels", ["yuv420p", "yuyv422", "nv21", "yuv410p", "yuv440p", "yuva420p"])
def test_ffmpeg_leaves_luma_untouched(clip, pixels):
    ffmpeg(f"-c:v rawvideo -pix_fmt {pixels} a:b.nut".replace("a:b", "file:a:b"), clip)
    assert csv("a:b.nut") == csv(clip)
    assert len(rows("a:b.nut", "--chroma", "--frames", 2)) == 24


@needs_ffmpeg
def test_ffmpeg_keeps_the_depth_and_reads_pipes():
    deep = write_y4m("deep.y4m", [frame.astype("<u2") * 4 + 1 for frame in pan(3)], 10)
    ffmpeg("-c:v ffv1 deep.mkv", deep)
    assert csv("-", "--chroma", input=Path("deep.mkv").read_bytes()) == csv(deep, "--chroma")


@needs_ffmpeg
def test_frames_come_once_and_unrotated(clip):
    ffmpeg("-vf setpts=N*N/TB -fps_mode vfr -c:v libx264 -qp 0 uneven.mp4", clip)
    tag_as_turned("uneven.mp4", "turned.mp4")
    assert csv("turned.mp4") == csv(clip)


@needs_ffmpeg
@pytest.mark.parametrize("pixels", ["gray", "rgb24", "rgba", "ya8"])
def test_two_images_and_numbered_images(pixels):
    grey = write_pgm("grey.pgm", pan(2))
    ffmpeg(f"-f pgm_pipe -i {grey} -pix_fmt {pixels} -start_number 0 f%d.png")
    assert csv("f%d.png") == csv(grey)
    field = rows("f1.png", "--reference", "f0.png")
    assert pairs_of(field) == [(0, 0)]
    assert set(inner(field)[["mvx", "mvy"]].tolist()) == {PAN}


@needs_ffmpeg
def test_a_transparent_png_masks(clip):
    rgba = np.full((56, 88, 4), 255, np.uint8)
    rgba[:, :40, 3] = 0
    Path("mask.rgba").write_bytes(rgba.tobytes())
    ffmpeg("-f rawvideo -pix_fmt rgba -s 88x56 -i mask.rgba mask.png")
    opposite = write_pgm("mask.pgm", [255 - rgba[..., 3]])
    assert csv(clip, "--mask", "mask.png") == csv(clip, "--mask", opposite) != csv(clip)


@needs_ffmpeg
@pytest.mark.parametrize("options", ["-c:v ffv1 cut.mkv", "-c:v mjpeg -movflags faststart cut.mov"])
def test_a_truncated_container_is_an_error(clip, options):
    ffmpeg(options, clip)
    video = Path(options.split()[-1])
    whole = csv(video)
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 3 // 4])
    assert "truncated" in refusal("estimate", video, "-o", "a.csv", status=1)
    done = Path("a.csv.partial").read_text()
    assert whole.startswith(done)
    assert len(table(done)) >= 24


@needs_ffmpeg
@pytest.mark.parametrize("threads", [1, 4])
def test_concealed_damage_is_an_error(clip, threads):
    ffmpeg("-c:v libx264 -g 1 -qp 5 cut.264", clip)
    Path("cut.264").write_bytes(Path("cut.264").read_bytes()[:-400])
    assert "damaged" in refusal("estimate", "cut.264", "--threads", threads, status=1)


def test_real_footage_decodes_as_ffmpeg_decodes_it(cockatoo):
    options = ["--preset", "fast", "--start", 2, "--frames", 1]
    ffmpeg("-an -fps_mode passthrough -frames:v 3 first.y4m", cockatoo)
    me_cli("estimate", "first.y4m", *options, "-o", "y4m.csv")
    result = summary("estimate", cockatoo, *options, "-o", "mp4.csv")
    assert Path("mp4.csv").read_bytes() == Path("y4m.csv").read_bytes()
    assert result["psnr"] > result["psnr_uncompensated"] + 3
