"""Bit rates and buffers, by the packets that are written, and a CRF beside x265's."""

from pathlib import Path

import numpy as np
import pytest
from encoding import decoded, encode, me_encode, moving, output_of
from support import ffmpeg, needs_ffmpeg, texture, write_y4m

pytestmark = needs_ffmpeg

FPS = 25


def packet_bits(path):
    """In coding order."""
    return 8 * np.array(
        output_of(f"ffprobe -v error -show_entries packet=size -of csv=p=0 {path}").split(), int
    )


def shots(lengths):
    """Pans of several speeds, with a little noise."""
    random = np.random.default_rng(0)
    frames = [
        frame + random.normal(0, n % 3, frame.shape)
        for n, length in enumerate(lengths)
        for frame in moving(min(length, 30), 96, 64, (1 + n % 3, n % 2), n)
    ]
    return list(np.clip(frames, 0, 255).astype(np.uint8))


@pytest.mark.parametrize(("rate", "piped"), [(40, False), (250, False), (100, True)])
def test_ten_seconds_land_within_five_percent(rate, piped):
    clip = write_y4m("clip.y4m", shots([30] * 8 + [12]))
    line = f"-o out.hevc --preset ultrafast --bitrate {rate} --threads 2"
    me_encode(f"{'-' if piped else clip} {line}", input=clip.read_bytes() if piped else None)
    assert Path("out.hevc").stat().st_size * 8 / (252 / FPS) == pytest.approx(rate * 1000, rel=0.05)


@pytest.mark.parametrize(
    ("rate", "size", "options"),
    [
        (100, 50, "--crf 10 --preset ultrafast"),
        (60, 6, "--preset medium --keyint 9"),
        (200, 20, "--bitrate 200 --tune zerolatency --threads 3"),
    ],
)
def test_the_buffer_never_runs_dry_through_cuts_and_noise(rate, size, options):
    noise = np.random.default_rng(1).integers(0, 256, (6, 64, 96), np.uint8)
    checks = np.kron(noise[0, :32, :48] > 127, np.full((2, 2), 255, np.uint8))
    frames = [*[np.zeros_like(checks)] * 9, *noise, *shots([12, 3, 12]), *[checks] * 4, *noise]
    clip = write_y4m("clip.y4m", frames)
    encode(
        f"{clip} -o out.hevc --recon recon.yuv --vbv-maxrate {rate} --vbv-bufsize {size} {options}"
    )
    assert decoded("out.hevc") == Path("recon.yuv").read_bytes()
    fill, bits = 900 * size, packet_bits("out.hevc")
    assert len(bits) == len(frames)
    for spent in bits:
        assert spent <= fill
        fill = min(fill - spent + 1000 * rate / FPS, 1000 * size)
    assert bits.sum() > 0.1 * 1000 * rate * len(frames) / FPS


def test_a_wide_buffer_changes_nothing():
    clip = write_y4m("clip.y4m", moving(9))
    encode(f"{clip} -o out.hevc --recon a.yuv")
    encode(f"{clip} -o out.hevc --recon b.yuv --vbv-maxrate 5000 --vbv-bufsize 5000")
    assert Path("a.yuv").read_bytes() == Path("b.yuv").read_bytes()


def test_a_rate_that_cannot_be_met_gets_a_note():
    clip = write_y4m("clip.y4m", [texture(96, 64)] * 5)
    assert "misses --bitrate" in encode(f"{clip} -o out.mkv --bitrate 90000")["notes"][0]


@pytest.mark.parametrize("tune", ["", "psnr"])
def test_a_crf_gives_about_the_quality_of_x265(cockatoo, tune):
    ffmpeg("-an -vf scale=320:180 -frames:v 33 -pix_fmt yuv420p a.y4m", cockatoo)
    ffmpeg(
        f"-c:v libx265 -crf 26 {tune and '-tune psnr'} -x265-params log-level=none x.hevc", "a.y4m"
    )
    encode(f"a.y4m -o ours.hevc --crf 26 {tune and '--tune psnr'}")
    source, *coded = (
        np.frombuffer(decoded(name), np.uint8).astype(float)
        for name in ("a.y4m", "x.hevc", "ours.hevc")
    )
    theirs, ours = (np.mean((frames - source) ** 2) for frames in coded)
    assert abs(10 * np.log10(theirs / ours)) < 0.7
