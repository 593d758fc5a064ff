import pytest
from support import cockatoo, ffmpeg, pan, write_y4m  # noqa: F401 (A fixture.)


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def clip():
    """Six frames of 88x56 that pan."""
    return write_y4m("clip.y4m", pan())


@pytest.fixture(scope="module")
def footage(cockatoo, tmp_path_factory):  # noqa: F811
    """Four small frames of real motion."""
    path = tmp_path_factory.mktemp("footage") / "footage.y4m"
    ffmpeg(f"-an -vf scale=250:142 -frames:v 4 -pix_fmt yuv420p {path}", cockatoo)
    return path
