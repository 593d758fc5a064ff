"""The results as they are stored in JSON, and their means over the clips."""

from dataclasses import dataclass
from statistics import geometric_mean
from typing import TypedDict

from judge import Verdict

PRECISIONS = {1: "Whole pixel", 4: "Quarter pixel"}
OURS, PEER_TO_BEAT = "mvfield", "x264"


class Entry(TypedDict):
    program: str
    label: str
    subpel: int
    settings: str


class Clip(TypedDict):
    name: str
    width: int
    height: int
    scores: dict[str, Verdict]  # By the entrant's key.


class Results(TypedDict):
    machine: str
    first_frame: int
    core_share: float  # Our processor time over the time that passed.
    versions: dict[str, str]
    skipped: dict[str, str]
    entrants: dict[str, Entry]
    clips: list[Clip]


@dataclass(frozen=True)
class Standing:
    """Speeds and the cost are multiples of another entrant's, and means are geometric."""

    program: str
    label: str
    speed: float
    speed_range: tuple[float, float]
    cost: float
    megapixels_per_second: float

    @property
    def name(self) -> str:
        return f"{self.program} {self.label}"

    def beats(self, other: "Standing") -> bool:
        return self.speed > other.speed and self.cost <= other.cost


def compare(results: Results, key: str, baseline: str) -> Standing:
    def ratios(measure: str) -> list[float]:
        scores = (clip["scores"] for clip in results["clips"])
        return [score[key][measure] / score[baseline][measure] for score in scores]

    entry, speeds = results["entrants"][key], ratios("pairs_per_second")
    pixel_rates = (
        clip["scores"][key]["pairs_per_second"] * clip["width"] * clip["height"]
        for clip in results["clips"]
    )
    return Standing(
        entry["program"],
        entry["label"],
        geometric_mean(speeds),
        (min(speeds), max(speeds)),
        geometric_mean(ratios("cost")),
        geometric_mean(pixel_rates) / 1e6,
    )


@dataclass(frozen=True)
class Division:
    """The entrants of one precision, fastest first."""

    title: str
    baseline: Standing
    standings: list[Standing]


def divisions(results: Results) -> list[Division]:
    """Each is relative to x264's umh, or to its own first entrant if that did not run."""
    found = []
    for subpel, title in PRECISIONS.items():
        keys = [key for key, entry in results["entrants"].items() if entry["subpel"] == subpel]
        if not keys:
            continue
        baseline = umh if (umh := f"x264-umh-{subpel}") in keys else keys[0]
        standings = sorted(
            (compare(results, key, baseline) for key in keys), key=lambda s: -s.speed
        )
        found.append(Division(title, compare(results, baseline, baseline), standings))
    return found
