"""me-cli denoise beside hqdn3d and Degrain3, each at its best for the clip."""

import itertools
from collections.abc import Callable
from pathlib import Path

import numpy as np
from quality import Footage, processor_seconds, quality_of, write_footage
from workbench import HERE, Workbench, run

SIGMA = 8
HQDN3D_STRENGTHS = (3, 6, 9, 12, 15, 18, 22, 26, 32, 40)
THSADS = (800, 1100, 1400, 1700, 2000, 2400, 3000, 4000)

COLUMNS = {
    "luma PSNR": "{:.2f} dB",
    "above hqdn3d": "{:+.2f} dB",
    "above Degrain3": "{:+.2f} dB",
    "clean input": "{:.1f} dB",
    "speed against MVTools": "{:.1f}x",
    "against MVUtensils": "{:.1f}x",
    "the same, without overlap": "{:.1f}x",
}


def climb(score: Callable[..., float], *axes: tuple[int, ...]) -> float:
    """The highest score that a walk from the middle of a grid finds."""
    scores: dict[tuple[int, ...], float] = {}
    centre: tuple[int, ...] = ()
    best = tuple(len(axis) // 2 for axis in axes)
    while centre != best:
        centre = best
        for axis, step in itertools.product(range(len(axes)), (0, -1, 1)):
            place = (*centre[:axis], centre[axis] + step, *centre[axis + 1 :])
            if place not in scores and 0 <= place[axis] < len(axes[axis]):
                scores[place] = score(*(values[i] for values, i in zip(axes, place, strict=True)))
        best = max(scores, key=scores.__getitem__)
    return scores[best]


def measure(bench: Workbench, clean: Footage, folder: Path) -> list[float]:
    """The values of COLUMNS. Degrain3 is timed with blocks of 16, though 8 may be its best."""
    random = np.random.default_rng(0)
    frames = (frame + random.normal(0, SIGMA, frame.shape) for frame in clean.frames())
    noisy, result = write_footage(folder / "noisy.y4m", clean.header(), frames), folder / "out.y4m"

    def ours(source: Footage) -> tuple[float, float]:
        machine = "--threads", 1, "--backend", "cpu"
        seconds = processor_seconds(bench.me_cli, "denoise", source.path, "-o", result, *machine)
        return quality_of(result, clean).luma, seconds

    def degrain(plugin: str, block: int, overlap: int, thsad: int) -> tuple[float, float]:
        script = bench.folder / "vapoursynth" / "bin" / "python", HERE / "plugin_degrain.py"
        seconds = float(run(*script, plugin, noisy.path, result, block, overlap, thsad))
        return quality_of(result, clean).luma, seconds

    def hqdn3d(spatial: int, temporal: int) -> float:
        return quality_of(noisy.path, clean, f"hqdn3d={spatial}:{spatial}:{temporal}").luma

    psnr, seconds = ours(noisy)
    rivals = ("MVTools", 16, 8), ("MVUtensils", 16, 8), ("MVUtensils", 16, 0)
    speeds = [degrain(*rival, 1400)[1] / seconds for rival in rivals]
    best_hqdn3d = climb(hqdn3d, HQDN3D_STRENGTHS, HQDN3D_STRENGTHS)
    best_degrain = climb(
        lambda block, thsad: degrain("MVTools", block, block // 2, thsad)[0], (8, 16, 32), THSADS
    )
    return [psnr, psnr - best_hqdn3d, psnr - best_degrain, ours(clean)[0], *speeds]
