"""The benchmark of whole jobs measures what it says."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MVFIELD_BUILD", ROOT / "build")).resolve()
sys.path.append(str(ROOT / "tools" / "bench"))

from denoisers import climb  # noqa: E402
from quality import bd_rate, quality_of, write_footage  # noqa: E402

HEADER = b"YUV4MPEG2 W64 H64 F25:1 C420jpeg\n"


def test_bd_rate_is_the_change_in_size_at_equal_quality():
    psnr = np.array([30.0, 33, 36, 39])
    assert bd_rate((2**psnr, psnr), (0.8 * 2 ** (psnr + 1), psnr + 1)) == pytest.approx(-20)


def test_quality_is_that_of_the_mean_error(tmp_path):
    flat = np.full((2, 6144), 100.0)
    source = write_footage(tmp_path / "a.y4m", HEADER, flat)
    other = write_footage(tmp_path / "b.y4m", HEADER, flat + np.array([[1], [7]]))
    assert quality_of(other.path, source).luma == pytest.approx(10 * np.log10(255**2 / 25))


def test_a_rival_is_taken_at_its_best():
    assert climb(lambda a, b: 9 - abs(a - 1) - abs(b - 50), (1, 2, 3, 4), (10, 20, 30, 40, 50)) == 9


def test_the_prefilter_is_measured_against_the_unfiltered_source(tmp_path):
    random = np.random.default_rng(0)
    frames = random.uniform(60, 190, 6144) + random.normal(0, 4, (13, 6144))
    clip = write_footage(tmp_path / "still.y4m", HEADER, frames)
    command = ROOT / "tools/bench/run.sh", "--job", "prefilter", "--no-install", "--bin"
    table = subprocess.run([*command, BUILD / "bin", clip.path], capture_output=True, check=True)
    name, rate = table.stdout.decode().splitlines()[2].split("|")[1:3]
    assert name.strip() == "still"
    assert -40 < float(rate.strip(" %")) < -1
