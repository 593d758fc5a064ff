"""When the GPU that `auto` picked fails, each program warns once and writes what the CPU would."""

import os
import shutil
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[2] / "cli"))

from support import BUILD, SANITIZED, me_cli, pan, write_y4m

PLUGINS = BUILD / "lib" / "frei0r-1"


@pytest.fixture
def check_fallback(tmp_path, monkeypatch):
    """On one thread, and with a pipe that may never end, `auto` picks the GPU."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LD_LIBRARY_PATH", os.environ["MVFIELD_BROKEN_HIP"], prepend=os.pathsep)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("FREI0R_PATH", str(PLUGINS))
    clip = write_y4m("clip.y4m", pan(6, 640, 368)).read_bytes()

    def check(program, line, name):
        def run(backend):
            words = line.format(backend=backend).split()
            log = me_cli(*words, program=(program,), input=clip).stderr.decode()
            (output,) = Path().glob(f"{backend}.*")
            return output.read_bytes(), [text for text in log.splitlines() if "warning" in text]

        expected, no_warnings = run("cpu")
        found, warnings = run("auto")
        assert no_warnings == []
        assert len(warnings) == 1
        assert warnings[0].startswith(f"{name}: warning: ")
        assert "it is broken" in warnings[0]
        assert found == expected

    return check


def test_me_cli(check_fallback):
    line = "estimate - --threads 1 --backend {backend} -o {backend}.mvf"
    check_fallback(BUILD / "bin" / "me-cli", line, "me-cli")


def test_me_encode(check_fallback):
    if not (BUILD / "bin" / "me-encode").exists():
        pytest.skip("needs a build with x265")
    line = "- --threads 1 --preset ultrafast --backend {backend} -o {backend}.hevc"
    check_fallback(BUILD / "bin" / "me-encode", line, "me-encode")


def test_the_frei0r_plugin(check_fallback):
    if SANITIZED or not ((PLUGINS / "mvfield.so").exists() and shutil.which("ffmpeg")):
        pytest.skip("needs ffmpeg, and the plugin without sanitizers")
    if b" frei0r " not in me_cli("-filters", program=("ffmpeg",)).stdout:
        pytest.skip("this ffmpeg has no frei0r")
    plugin = "frei0r=filter_name=mvfield:filter_params='threads=1,backend={backend}'"
    check_fallback("ffmpeg", f"-v error -i - -vf {plugin} -f rawvideo {{backend}}.rgba", "mvfield")
