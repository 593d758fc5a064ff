import shutil

import numpy as np
import pytest

import mvfield


def flags(options):
    return [
        f"--{name.rstrip('_')}" + ("" if value is True else f"={value}")
        for name, value in options.items()
    ]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"preset": "smooth"},
        {"method": "full", "range": 8, "metric": "satd", "lambda_": 9, "candidates": 3},
        {"partitions": True},
        {"intra": True, "consistency": True, "fades": True},
    ],
    ids=str,
)
def test_fields_equal_those_of_me_cli(frames, y4m, me_cli, tmp_path, options):
    npy, mvf = tmp_path / "a.npy", tmp_path / "a.mvf"
    me_cli("estimate", y4m, "--frames=2", "-o", npy, "-o", mvf, *flags(options))
    expected = np.load(npy)
    field = mvfield.estimate(frames[1], frames[0], **options)
    assert field.rows().dtype == expected.dtype
    assert np.array_equal(field.rows(), expected)

    file = mvfield.MvfFile(mvf)
    assert file.frames == range(2)
    assert file.header["source"] == "pan.y4m"
    assert np.array_equal(np.concatenate(list(file)), expected)
    if "partitions" not in options:
        assert np.array_equal(file.vectors(1), field.vectors)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("copy.y4m", []),
        ("pan_150x90.yuv", ["-f", "rawvideo"]),
        ("b-frames.mkv", ["-c:v", "libx264"]),
        ("deep.mkv", ["-c:v", "ffv1", "-pix_fmt", "yuv422p10le"]),
        ("a b:c%d.avi", ["-c:v", "mpeg4"]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*pan_150x90")
def test_a_video_gives_the_bytes_of_me_cli(encode, me_cli, tmp_path, name, encoding):
    video = encode(name, *encoding)
    ours, theirs = tmp_path / "ours.mvf", tmp_path / "theirs.mvf"
    me_cli("estimate", video, "--start=3", "--refs=-2,1", "--chroma", "-o", theirs)
    mvfield.estimate_to_file(video, ours, start=3, refs=(-2, 1), chroma=True)
    assert ours.read_bytes() == theirs.read_bytes()


def test_the_iterator_numbers_its_fields(mp4, me_cli, tmp_path):
    me_cli("estimate", mp4, "--refs=-1,1", "-o", tmp_path / "a.mvf")
    file = mvfield.MvfFile(tmp_path / "a.mvf")
    fields = list(mvfield.estimate_video(mp4, start=22, frames=5, refs=(-1, 1)))
    assert [(field.frame, field.reference) for field in fields] == [(22, 21), (22, 23), (23, 22)]
    for field in fields:
        assert np.array_equal(field.vectors, file.vectors(field.frame, field.reference))
    with pytest.raises(ValueError, match="no such reference"):
        file.vectors(23, 24)


def test_rgb_video_is_searched_as_luma(encode):
    field = next(mvfield.estimate_video(encode("rgb.mkv", "-c:v", "png", "-pix_fmt", "rgb24")))
    assert field.global_motion()[:2] == pytest.approx((3, -2), abs=0.1)


def test_parts_join_and_a_gap_is_named(y4m, tmp_path):
    parts = [tmp_path / f"{start}.mvf" for start in (16, 0, 8)]
    for part in parts:
        mvfield.estimate_to_file(y4m, part, start=int(part.stem), frames=8)
    mvfield.estimate_to_file(y4m, tmp_path / "whole.csv")
    mvfield.convert(parts, tmp_path / "joined.csv")
    assert (tmp_path / "joined.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()
    with pytest.raises(mvfield.Error, match="frames 8 to 15"):
        mvfield.convert(parts[:2], tmp_path / "gap.mvf")


def test_a_failure_keeps_the_old_file_and_the_finished_frames(y4m, tmp_path):
    cut, output = tmp_path / "cut.y4m", tmp_path / "a.mvf"
    cut.write_bytes(y4m.read_bytes()[:-100])
    output.write_text("old")
    with pytest.raises(mvfield.Error, match="frame 23"):
        mvfield.estimate_to_file(cut, output)
    assert output.read_text() == "old"
    assert mvfield.MvfFile(f"{output}.partial").frames == range(23)


def test_bad_files_and_ranges_are_refused(y4m, tmp_path):
    shutil.copy(__file__, tmp_path / "text.mp4")
    for name in ("absent.mp4", "absent.y4m", "text.mp4"):
        with pytest.raises(mvfield.Error, match=name):
            next(mvfield.estimate_video(tmp_path / name))
    with pytest.raises(mvfield.Error, match=r"text\.mp4"):
        mvfield.MvfFile(tmp_path / "text.mp4")
    with pytest.raises(mvfield.Error, match="no frame 24"):
        mvfield.estimate_to_file(y4m, tmp_path / "a.mvf", start=24)
    with pytest.raises(ValueError, match="distinct offsets"):
        mvfield.estimate_video(y4m, refs=(0,))
