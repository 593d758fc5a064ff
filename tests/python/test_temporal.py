"""denoise() and prefilter() give what me-cli does."""

import numpy as np
import pytest

import mvfield


def samples(y4m_bytes):
    return b"".join(y4m_bytes.split(b"FRAME\n")[1:])


def in_colour(frames):
    return [(luma, luma[::2, ::2].copy(), luma[::2, ::2].copy()) for luma in frames]


@pytest.mark.parametrize(
    ("command", "option"), [("denoise", {"sigma": 5}), ("prefilter", {"crf": 30})]
)
def test_arrays_and_files_equal_the_command(command, option, frames, y4m, me_cli, tmp_path):
    ((name, value),) = option.items()
    expected = me_cli(command, y4m, f"--{name}", value, "-o", "-")
    results = getattr(mvfield, command)(in_colour(frames), **option)
    assert b"".join(plane.tobytes() for frame in results for plane in frame) == samples(expected)
    getattr(mvfield, f"{command}_video")(y4m, tmp_path / "out.y4m", **option)
    assert (tmp_path / "out.y4m").read_bytes() == expected != y4m.read_bytes()


def test_one_buffer_may_hold_each_frame_in_turn(frames):
    deep = frames[:6].astype(np.uint16) << 2

    def reused():
        buffer = np.empty_like(deep[0])
        for frame in deep:
            buffer[:] = frame
            yield buffer

    expected = list(mvfield.denoise(deep, sigma=4, depth=10))
    np.testing.assert_array_equal(list(mvfield.denoise(reused(), sigma=4, depth=10)), expected)
    assert expected[0].dtype == np.uint16
    assert expected[0].flags.writeable


def test_strengths_spare_blocks(frames):
    strengths = np.ones((3, 6, 10))
    strengths[:, :, :5] = 0
    result = np.array(list(mvfield.denoise(frames[:3], sigma=9, strengths=strengths)))
    np.testing.assert_array_equal(result[..., :80], frames[:3, :, :80])
    assert np.any(result != frames[:3])
    with pytest.raises(mvfield.InvalidArgument, match=r"\(6, 10\)"):
        list(mvfield.denoise(frames[:3], strengths=strengths[:, 1:]))


def test_a_file_keeps_its_sound_and_its_source(ffmpeg, y4m, tmp_path):
    source, output = tmp_path / "a.mp4", tmp_path / "b.mkv"
    ffmpeg("-i", y4m, "-f", "lavfi", "-i", "sine=d=1", source)
    mvfield.denoise_video(source, output)
    sound = "-map", "0:a", "-c", "copy", "-f", "data", "-"
    assert ffmpeg("-i", output, *sound) == ffmpeg("-i", source, *sound)
    with pytest.warns(UserWarning, match="sound"):
        mvfield.denoise_video(source, tmp_path / "b.y4m")
    with pytest.raises(mvfield.InvalidArgument):
        mvfield.denoise_video(source, source)


@pytest.mark.parametrize("wrong", [{"sigma": -1}, {"radius": 9}, {"preset": "fast"}])
def test_a_wrong_option_is_refused_at_once(wrong):
    with pytest.raises(mvfield.InvalidArgument, match=next(iter(wrong))):
        mvfield.denoise([], **wrong)
