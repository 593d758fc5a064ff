import filtering  # noqa: F401 (It puts the other tests' support on the path.)
import pytest


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
