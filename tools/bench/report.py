"""Writes the results as Markdown, alone or into a page."""

import textwrap
from pathlib import Path

from standings import OURS, PEER_TO_BEAT, Division, Results, Standing, compare, divisions
from workbench import BenchError

BEGIN, END = "<!-- benchmark: begin -->", "<!-- benchmark: end -->"
PLOT = "speed-cost.svg"
LEAST_CORE_SHARE = 0.85


def speed(value: float) -> str:
    return f"{value:.2f}" if value >= 0.1 else f"{value:.3f}"


def row(standing: Standing) -> str:
    name = f"**{standing.name}**" if standing.program == OURS else standing.name
    slowest, fastest = map(speed, standing.speed_range)
    return (
        f"| {name} | {speed(standing.speed)}x | {slowest} to {fastest} | {standing.cost:.3f}x "
        f"| {standing.megapixels_per_second:,.0f} |"
    )


def table(division: Division) -> str:
    heading = f"{division.title.lower()}, against {division.baseline.name}"
    head = f"| {heading} | speed | range over the clips | cost | million pixels a second |"
    return "\n".join([head, "|---|--:|--:|--:|--:|", *map(row, division.standings)])


def upsets(results: Results) -> list[str]:
    """Where another peer is faster than one of x264's searches, at no greater cost."""
    return [
        f"{peer.name} beats {rival.name} at {division.title.lower()}."
        for division in divisions(results)
        for peer in division.standings
        for rival in division.standings
        if peer.program not in (OURS, PEER_TO_BEAT)
        and rival.program == PEER_TO_BEAT
        and peer.beats(rival)
    ]


def findings(results: Results) -> list[str]:
    programs = {entry["program"] for entry in results["entrants"].values()}
    found = []
    if {"mvfield-full-1", "x264-esa-1"} <= results["entrants"].keys():
        full = compare(results, "mvfield-full-1", "x264-esa-1")
        found.append(f"Against x264 esa, mvfield full has {speed(full.speed)}x the speed.")
    if PEER_TO_BEAT in programs and programs - {OURS, PEER_TO_BEAT}:
        found += upsets(results) or ["No other peer is faster than x264 at the same cost or less."]
    return found + [f"Skipped {name}: {reason}." for name, reason in results["skipped"].items()]


def conditions(results: Results) -> list[str]:
    count = len(results["clips"])
    versions = (
        f"{name} {version}" if version[0].isdigit() else f"{name} from {version}"
        for name, version in results["versions"].items()
        if name not in results["skipped"]
    )
    share = results["core_share"]
    warning = f"**Other work took {1 - share:.0%} of the core, so these speeds are rough.**"
    return [
        *([warning] if share < LEAST_CORE_SHARE else []),
        f"These are geometric means over {count} clips." if count > 1 else "This is one clip.",
        f"The machine: {results['machine']}.",
        f"The programs: {', '.join(versions)}.",
    ]


def markdown(results: Results) -> str:
    paragraphs = (" ".join(part) for part in (findings(results), conditions(results)) if part)
    parts = [
        f"![Speed against cost]({PLOT})",
        *map(table, divisions(results)),
        *(textwrap.fill(text, 115, break_on_hyphens=False) for text in paragraphs),
    ]
    return "\n\n".join(parts) + "\n"


def around_markers(page: Path) -> tuple[str, str]:
    before, _, rest = page.read_text().partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise BenchError(f"{page} needs a line {BEGIN} and a later line {END}")
    return before, after


def rewrite(page: Path, results: Results) -> None:
    before, after = around_markers(page)
    page.write_text(f"{before}{BEGIN}\n\n{markdown(results)}\n{END}{after}")
