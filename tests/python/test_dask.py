import os
import signal

import distributed
import pytest

import mvfield
import mvfield._av
import mvfield.dask


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "scheduler_port": 0}
    with (
        distributed.LocalCluster(**settings, dashboard_address="127.0.0.1:0") as cluster,
        distributed.Client(cluster, timeout=300) as client,
    ):
        client.wait_for_workers(2, timeout=300)
        yield client


def arm(marker):
    """The first worker to reach frame 13 dies there, with that part half written."""
    run = mvfield._files.Search.run

    def run_until_killed(search, note):
        for frame in run(search, note):
            if frame.number == 13 and not marker.exists():
                marker.write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
            yield frame

    mvfield._files.Search.run = run_until_killed


@pytest.mark.parametrize("clip", ["y4m", "mp4"])
def test_a_killed_worker_changes_nothing(client, me_cli, tmp_path, request, clip):
    video, marker = request.getfixturevalue(clip), tmp_path / "killed"
    client.wait_for_workers(2, timeout=300)
    client.run(arm, marker)
    joined, single = tmp_path / "joined.mvf", tmp_path / "single.mvf"
    mvfield.dask.estimate_to_files({video: joined}, frames_per_task=4, refs=(-1, 2))
    assert marker.exists()
    me_cli("estimate", video, "--refs=-1,2", "-o", single)
    assert joined.read_bytes() == single.read_bytes()


def test_one_bad_video_does_not_lose_the_others(client, encode, tmp_path):
    videos = [encode("pan.264"), encode("pan.ts", "-c:v", "libx264", "-g", "6")]
    outputs = {video: tmp_path / f"{video.name}.npy" for video in [tmp_path / "no.mp4", *videos]}
    with pytest.raises(mvfield.Error, match=r"no\.mp4"):
        mvfield.dask.estimate_to_files(outputs, client=client, frames_per_task=5, preset="fast")
    for video in videos:
        mvfield.estimate_to_file(video, tmp_path / "single.npy", preset="fast")
        assert outputs[video].read_bytes() == (tmp_path / "single.npy").read_bytes()


def test_a_truncated_video_is_not_written(client, encode, truncated, tmp_path):
    video = truncated(encode("ffv1.mkv", "-c:v", "ffv1"))
    with pytest.raises(mvfield.Error, match="truncated"):
        mvfield.dask.estimate_to_files({video: tmp_path / "a.mvf"}, frames_per_task=5)
    assert not (tmp_path / "a.mvf").exists()
    with pytest.warns(UserWarning, match="kept frames"):
        mvfield.dask.estimate_to_files(
            {video: tmp_path / "a.mvf"}, frames_per_task=5, damage="stop"
        )
    with pytest.warns(UserWarning, match="kept frames"):
        mvfield.estimate_to_file(video, tmp_path / "b.mvf", damage="stop")
    assert (tmp_path / "a.mvf").read_bytes() == (tmp_path / "b.mvf").read_bytes()


@pytest.mark.parametrize("name", ["long.mkv", "long.ts", "long.264"])
def test_tasks_start_at_the_landmarks_of_one_survey(client, ffmpeg, me_cli, tmp_path, name):
    video, joined, single = (tmp_path / file for file in (name, "joined.mvf", "single.mvf"))
    source = "-f", "lavfi", "-i", "testsrc2=s=96x64:d=4"
    ffmpeg(*source, "-c:v", "libx264", "-x264-params", "keyint=18:scenecut=0:open-gop=1", video)
    whole = mvfield._files.Search(mvfield._video.Video(str(video)), 0, None, (-1,), {})
    parts = mvfield.dask._plan(whole, 30, seek=True)
    assert [part.way.landmark and part.way.landmark[0] for part in parts] == [None, 18, 54, 72]
    me_cli("estimate", video, "-o", single)
    for decoder in ("auto", "pyav"):
        mvfield.dask.estimate_to_files({video: joined}, frames_per_task=30, decoder=decoder)
        assert joined.read_bytes() == single.read_bytes()


def test_pyav_seeks_instead_of_decoding_from_the_start(mp4):
    count, times = mvfield._av.survey(str(mp4))
    assert count == 24
    with mvfield._av._opened(str(mp4)) as source:
        frames = mvfield._av._frames_after_seek(source, times[16])
        assert [frame.pts for frame in frames] == times[16:]
