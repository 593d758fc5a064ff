import drawings  # noqa: F401 (It puts the command line's support on the path.)
import pytest


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
