"""NVDEC gives the same files as software does."""

from pathlib import Path

import pytest
import streams
from support import needs_ffmpeg, summary

pytestmark = needs_ffmpeg
JOBS = [
    "estimate --refs=-1,1 --chroma -o {}.mvf --stats {}.jsonl",
    "compensate --refs=-1,1 --bi --preset smooth -o {}.yuv",
    "draw --start 100 -o {}.yuv",
]


@pytest.fixture(scope="module", autouse=True)
def _gpu():
    if not any(row["backend"] == "cuda" and row["available"] for row in summary("devices")):
        pytest.skip("needs an NVIDIA GPU")


@pytest.mark.parametrize("name", [n for n in streams.NAMES if n.startswith(("h264", "hevc"))])
def test_nvdec_gives_the_files_of_a_serial_run_on_the_processor(name):
    streams.make(name, "256x160")
    for job in JOBS:
        files = {}
        for decoder, machine in [("cpu", "--backend=cpu --threads=1"), ("nvdec", "")]:
            command, *words = f"{job.replace('{}', decoder)} {machine}".split()
            told = summary(command, name, *words, "--decoder", decoder)
            assert told["decoder"] == decoder
            assert any("does not report damage" in n for n in told["notes"]) == (decoder == "nvdec")
            written = sorted(Path().glob(f"{decoder}.*"))
            files[decoder] = told["psnr"], [path.read_bytes() for path in written]
        assert files["nvdec"] == files["cpu"]
