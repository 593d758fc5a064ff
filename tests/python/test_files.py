import shutil
import subprocess

import av
import numpy as np
import pytest

import mvfield

either_decoder = pytest.mark.usefixtures("_decoder")


@pytest.fixture(params=["library", "pyav"])
def _decoder(request, monkeypatch):
    """PyAV decodes for a package that was built without FFmpeg's libraries."""
    assert mvfield._native.has_ffmpeg()
    monkeypatch.setattr(mvfield._native, "has_ffmpeg", lambda: request.param == "library")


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
    assert field.blocks().dtype == expected.dtype
    assert np.array_equal(field.blocks(), expected)

    file = mvfield.MvfFile(mvf)
    assert file.frames == range(2)
    assert file.header["source"] == "pan.y4m"
    assert np.array_equal(np.concatenate(list(file.values())), expected)
    assert np.array_equal(file[1], expected)
    if "partitions" not in options:
        assert np.array_equal(file.vectors(1), field.vectors)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("copy.y4m", []),
        ("pan_150x90.yuv", ["-f", "rawvideo"]),
        ("b-frames.mkv", ["-c:v", "libx264"]),
        ("deep.mkv", ["-c:v", "ffv1", "-pix_fmt", "yuv422p10le"]),
        ("pan_150x90.i420", ["-f", "rawvideo"]),
        *(
            (f"{layout}.nut", ["-c:v", "rawvideo", "-pix_fmt", layout])
            for layout in ("nv12", "nv21", "yuyv422", "yuv440p", "yuv410p", "yuv420p10be")
        ),
        ("a b:c%d.avi", ["-c:v", "mpeg4"]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*pan_150x90")
@either_decoder
def test_a_video_gives_the_bytes_of_me_cli(encode, me_cli, tmp_path, name, encoding):
    video = encode(name, *encoding)
    ours, theirs = tmp_path / "ours.mvf", tmp_path / "theirs.mvf"
    me_cli("estimate", video, "--start=3", "--refs=-2,1", "--chroma", "-o", theirs)
    mvfield.estimate_to_file(video, ours, start=3, refs=(-2, 1), chroma=True)
    assert ours.read_bytes() == theirs.read_bytes()


@pytest.mark.parametrize("layout", ["ya8", "gray16be"])
@either_decoder
def test_grey_is_searched_as_it_is_stored(encode, me_cli, tmp_path, layout):
    video = encode(f"{layout}.mkv", "-frames:v", "2", "-c:v", "png", "-pix_fmt", layout)
    me_cli("estimate", video, "-o", tmp_path / "a.npy")
    assert np.array_equal(next(mvfield.estimate_video(video)).blocks(), np.load(tmp_path / "a.npy"))


@either_decoder
def test_numbered_images_may_start_anywhere_but_not_skip(ffmpeg, y4m, me_cli, tmp_path):
    images, ours, theirs = (tmp_path / name for name in ("%02d.pgm", "ours.mvf", "theirs.mvf"))
    ffmpeg("-i", y4m, "-frames:v", "4", "-start_number", "8", images)
    me_cli("estimate", images, "-o", theirs)
    mvfield.estimate_to_file(images, ours)
    assert ours.read_bytes() == theirs.read_bytes()
    (tmp_path / "10.pgm").unlink()
    with pytest.raises(mvfield.Error, match=r"jump from .*9.* to .*11"):
        mvfield.estimate_to_file(images, ours)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("ffv1.mkv", ["-c:v", "ffv1"]),
        ("h264.mkv", ["-c:v", "libx264", "-qp", "5", "-g", "4"]),
        ("mjpeg.avi", ["-c:v", "mjpeg"]),
        ("index-first.mp4", ["-c:v", "libx264", "-g", "4", "-movflags", "faststart"]),
        ("intra.264", ["-g", "1", "-qp", "5"]),
    ],
)
@either_decoder
def test_a_truncated_video_fails_as_in_me_cli(encode, truncated, me_cli, tmp_path, name, encoding):
    video = truncated(encode(name, *encoding))
    with pytest.raises(subprocess.CalledProcessError):
        me_cli("estimate", video, "-o", tmp_path / "theirs.mvf")
    for _ in range(2):  # PyAV would drop a line of its log that repeats.
        with pytest.raises(mvfield.Error, match="damaged or truncated at frame"):
            mvfield.estimate_to_file(video, tmp_path / "ours.mvf")
    assert not (tmp_path / "ours.mvf").exists()
    assert len(mvfield.MvfFile(tmp_path / "ours.mvf.partial")) >= 16
    assert len(list(mvfield.estimate_video(video, frames=8))) == 7
    assert (av.logging.get_level(), av.logging.get_skip_repeated()) == (None, True)


RECORDINGS = {
    "h264": ["-c:v", "libx264", "-g", "6", "-qp", "9", "-x264-params", "b-adapt=0:scenecut=0"],
    "hevc": ["-c:v", "libx265", "-x265-params", "log-level=none:keyint=6:open-gop=0:qp=9"],
}


@pytest.mark.parametrize("codec", RECORDINGS)
@pytest.mark.parametrize(
    ("change", "damage", "note"),
    [
        (lambda data, at: data * 2 + data, "error", "joined"),
        (lambda data, at: data[at:], "error", "between key frames"),
        (lambda data, at: data[: at + 99], "stop", "kept frames"),
        (lambda data, at: data[:at] + data[at + 188 :], "stop", "kept frames"),
    ],
    ids=["joined", "tuned in", "cut off", "lost packet"],
)
@either_decoder
def test_a_recording_is_judged_as_in_me_cli(encode, me_cli, tmp_path, codec, change, damage, note):
    data, video = encode(f"{codec}.ts", *RECORDINGS[codec]).read_bytes(), tmp_path / "a.ts"
    video.write_bytes(change(data, len(data) * 11 // 20 // 188 * 188))
    ours, theirs = tmp_path / "ours.mvf", tmp_path / "theirs.mvf"
    me_cli("estimate", video, "--damage", damage, "-o", theirs)
    with pytest.warns(UserWarning, match=note):
        mvfield.estimate_to_file(video, ours, damage=damage)
    assert ours.read_bytes() == theirs.read_bytes()


@either_decoder
def test_damage_is_an_error_unless_it_is_to_be_concealed(encode, tmp_path):
    data, video = encode("h264.ts", *RECORDINGS["h264"]).read_bytes(), tmp_path / "a.ts"
    at = len(data) * 11 // 20 // 188 * 188
    video.write_bytes(data[:at] + data[at + 188 :])
    with pytest.raises(mvfield.Error, match=r"damage='stop'.*damage='conceal'"):
        list(mvfield.estimate_video(video))
    with pytest.warns(UserWarning, match="concealed at frames"):
        assert len(list(mvfield.estimate_video(video, damage="conceal"))) >= 22
    with pytest.raises(ValueError, match="damage cannot be 'skip'"):
        mvfield.estimate_video(video, damage="skip")


@either_decoder
def test_a_size_does_not_make_a_container_raw(mp4):
    with pytest.warns(UserWarning, match="states its own format"):
        field = next(mvfield.estimate_video(mp4, size=(150, 90)))
    assert np.array_equal(field.blocks(), next(mvfield.estimate_video(mp4)).blocks())


def test_a_search_without_a_pair_says_so(frames, y4m):
    with pytest.warns(UserWarning, match="no pair"):
        assert not list(mvfield.estimate_video(y4m, frames=1))
    with pytest.raises(mvfield.Error, match="another size"):
        list(mvfield.Estimator().estimate_sequence([frames[0], frames[1, :50]]))


@either_decoder
def test_a_bad_checksum_is_an_error(encode, tmp_path):
    sound = encode("checked.mkv", "-c:v", "ffv1", "-level", "3", "-g", "1")
    assert len(list(mvfield.estimate_video(sound))) == 23
    data = bytearray(sound.read_bytes())
    data[len(data) // 2] ^= 0xFF
    (tmp_path / "a.mkv").write_bytes(data)
    with pytest.raises(mvfield.Error, match=r"at frame 1[12] .*CRC"):
        list(mvfield.estimate_video(tmp_path / "a.mkv"))


@either_decoder
def test_a_playlist_may_not_lack_a_segment(ffmpeg, y4m, tmp_path):
    ffmpeg("-i", y4m, "-c:v", "libx264", "-g", "6", "-hls_time", "0.2", tmp_path / "list.m3u8")
    assert len(list(mvfield.estimate_video(tmp_path / "list.m3u8"))) == 23
    (tmp_path / "list2.ts").unlink()
    with pytest.raises(mvfield.Error, match="segment"):
        list(mvfield.estimate_video(tmp_path / "list.m3u8"))


def test_no_input_is_written_over(y4m, tmp_path):
    output, partial = tmp_path / "a.mvf", tmp_path / "a.mvf.partial"
    mvfield.estimate_to_file(y4m, output)
    vectors = output.read_bytes()
    output.rename(partial)
    with pytest.raises(mvfield.InvalidArgument, match=r"a\.mvf\.partial"):
        mvfield.convert(partial, output)
    assert partial.read_bytes() == vectors

    shutil.copy(y4m, partial)
    with pytest.raises(mvfield.InvalidArgument, match=r"a\.mvf\.partial"):
        mvfield.estimate_to_file(partial, output)
    assert partial.read_bytes() == y4m.read_bytes()


def test_a_file_maps_frame_numbers_to_blocks(y4m, tmp_path):
    mvfield.estimate_to_file(y4m, tmp_path / "a.mvf", start=8, frames=2)
    file = mvfield.MvfFile(tmp_path / "a.mvf")
    assert {frame: set(blocks["ref"]) for frame, blocks in file.items()} == {8: {7}, 9: {8}}
    assert len(file) == 2
    assert 0 not in file
    with pytest.raises(KeyError, match="no frame 0"):
        file[0]


@either_decoder
def test_the_iterator_numbers_its_fields(mp4, me_cli, tmp_path):
    me_cli("estimate", mp4, "--refs=-1,1", "-o", tmp_path / "a.mvf")
    file = mvfield.MvfFile(tmp_path / "a.mvf")
    fields = list(mvfield.estimate_video(mp4, start=22, frames=5, refs=(-1, 1)))
    assert [(field.frame, field.ref) for field in fields] == [(22, 21), (22, 23), (23, 22)]
    for field in fields:
        assert np.array_equal(field.vectors, file.vectors(field.frame, field.ref))
    with pytest.raises(ValueError, match="no such reference"):
        file.vectors(23, 24)


@pytest.mark.parametrize("layout", ["rgb24", "rgba", "pal8", "rgb48be"])
@either_decoder
def test_rgb_video_has_the_luma_of_me_cli(encode, me_cli, tmp_path, layout):
    video = encode(f"{layout}.mkv", "-frames:v", "2", "-c:v", "png", "-pix_fmt", layout)
    me_cli("estimate", video, "-o", tmp_path / "a.npy")
    field = next(mvfield.estimate_video(video))
    assert np.array_equal(field.blocks(), np.load(tmp_path / "a.npy"))
    assert field.global_motion()[:2] == pytest.approx((3, -2), abs=0.5)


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
    with pytest.raises(mvfield.Error, match="no frame 50"):
        list(mvfield.estimate_video(y4m, start=50))
    (tmp_path / "bare.yuv").write_bytes(bytes(100))
    with pytest.raises(mvfield.Error, match=" size") as caught:
        next(mvfield.estimate_video(tmp_path / "bare.yuv"))
    assert "--" not in str(caught.value)
