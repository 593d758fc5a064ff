"""Statistics, times, colour, fields of one's own, and pickling."""

import json
import pickle

import av
import numpy as np
import pytest

import mvfield


@pytest.mark.parametrize("decoder", ["cpu", "pyav"])
def test_statistics_are_those_of_the_command_line(me_cli, mp4, decoder):
    lines = me_cli("estimate", mp4, "--stats", "-").splitlines()
    rows = mvfield.analyse_video(mp4, decoder=decoder)
    assert [row._asdict() for row in rows] == [pytest.approx(json.loads(line)) for line in lines]
    assert mvfield.analyse_video(mp4, start=9, frames=3, decoder=decoder) == rows[9:12]
    times = [field.time for field in mvfield.estimate_video(mp4, start=9, decoder=decoder)]
    assert times == pytest.approx(np.arange(9, 24) / 25)


def test_cuts_in_arrays_take_a_flash_and_a_new_size_into_account(frames):
    clip = [*frames[:19], *frames[:3, ::-1].copy(), *frames[:2, :64].copy()]
    clip[16] = np.full_like(clip[16], 255)
    rows = mvfield.analyse(clip)
    assert [row.frame for row in rows if row.scene_cut] == [19, 22]
    assert (rows[5].time, rows[5].mean_motion) == (None, pytest.approx(np.hypot(3, 2), abs=0.1))


def test_rgb_arrays_and_frames_are_searched_by_their_luma(frames):
    rgb = np.stack([frames[:2], frames[:2] // 2, 255 - frames[:2]], axis=-1)
    luma = ((rgb @ [19595, 38470, 7471] + 32768) >> 16).astype(np.uint8)
    expected = mvfield.estimate(luma[1], luma[0])
    field = mvfield.estimate(rgb[1], rgb[0])
    decoded = mvfield.estimate(*(av.VideoFrame.from_ndarray(p, format="rgb24") for p in rgb[::-1]))
    assert (field.cost == expected.cost).all()
    assert (decoded.cost == expected.cost).all()
    assert (field.compensated()[8:, :128] == rgb[1, 8:, :128]).all()
    assert (field.draw(draw="none") == rgb[1]).all()
    with pytest.raises(mvfield.InvalidArgument, match="frame 0 is RGB"):
        next(mvfield.denoise(rgb))


@pytest.mark.parametrize("matrix", ["bt709", "bt470bg"])
def test_a_videos_frames_come_in_colour_on_request(ffmpeg, tmp_path, matrix):
    path = tmp_path / "bars.mkv"
    source = "testsrc=96x64:d=0.08,scale=out_color_matrix=" + matrix.replace("470bg", "601")
    coding = f"-pix_fmt yuv444p -colorspace {matrix} -color_range tv -c:v ffv1".split()
    ffmpeg("-f", "lavfi", "-i", source, *coding, path)
    shown = np.frombuffer(ffmpeg("-i", path, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"), np.uint8)
    frame, reference = next(mvfield.estimate_video(path, colour=True)).rgb()
    assert abs(np.ravel([reference, frame]) - shown.astype(int)).max() <= 2
    with pytest.raises(mvfield.InvalidArgument, match="colour=True"):
        next(mvfield.estimate_video(path)).rgb()


@pytest.mark.parametrize("options", [{}, {"preset": "smooth"}, {"partitions": True}])
def test_a_field_of_ones_own_vectors_predicts_by_them(frames, options):
    field = mvfield.estimate(frames[1], frames[0], **options)
    own = field.with_vectors(np.broadcast_to((1, 0), field.vectors.shape))
    assert (own.compensated()[:, :-1] == frames[0][:, 1:]).all()
    assert (own.flow() == (1, 0)).all()


def test_own_vectors_are_scored_and_checked(frames):
    field = mvfield.estimate(frames[1], frames[0], block=8)
    own = mvfield.field_of(frames[1], frames[0], field.vectors, block=8)
    assert (own.distortion == field.distortion).all()
    with pytest.raises(mvfield.InvalidArgument, match=r"vectors have the shape \(12, 19, 2\)"):
        mvfield.field_of(frames[1], frames[0], field.vectors)


@pytest.mark.parametrize(
    "options", [{}, {"partitions": True, "fades": True}, {"candidates": 2, "intra": True}]
)
def test_fields_and_estimators_are_pickled_whole(frames, options):
    estimator = pickle.loads(pickle.dumps(mvfield.Estimator(**options)))
    field = estimator.estimate(frames[1] // 2, frames[0])
    copy = pickle.loads(pickle.dumps(field))
    assert (field.blocks() == mvfield.estimate(frames[1] // 2, frames[0], **options).blocks()).all()
    assert copy.global_motion() == field.global_motion()
    for member in ("blocks", "flow", "compensated", "draw"):
        assert (getattr(copy, member)() == getattr(field, member)()).all(), member
