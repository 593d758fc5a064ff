"""Runs mvfield beside its peers on one core, and writes results.json, results.md and a plot."""

import argparse
import json
import os
import platform
import re
import sys
from pathlib import Path

import plot
import report
from entrants import ENTRANTS, Entrant
from heats import Heats
from standings import Clip, Entry, Results
from workbench import FIRST_FRAME, FRAMES, BenchError, Excerpt, Workbench, pin_to_one_core, run

PEERS = sorted({entrant.program.name.lower() for entrant in ENTRANTS} - {"mvfield"})


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tools/bench/run.sh", description=__doc__)
    add = parser.add_argument
    add("clips", nargs="*", type=Path, metavar="VIDEO", help="default: a sample clip")
    add("--peers", default=",".join(PEERS), metavar="NAME,...", help="default: %(default)s")
    add("--start", type=int, default=FIRST_FRAME, help="the first frame (default: %(default)s)")
    add("--frames", type=int, default=FRAMES, help="frames of each clip (default: %(default)s)")
    add("--rounds", type=int, default=3, choices=(1, 2, 3), help="the most turns at a clip")
    add("--me-cli", type=Path, help="time this program, and build nothing")
    add("--folder", type=Path, default=Workbench.folder, help="for the peers, frames and results")
    add("--no-install", action="store_true", help="skip the peers that are not there yet")
    add(
        "--page",
        type=Path,
        help="also rewrite this page between its markers, and the plot beside it",
    )
    add("--results", type=Path, help="measure nothing, and report this results.json")
    arguments = parser.parse_args()
    arguments.peers = set(filter(None, arguments.peers.lower().split(",")))
    if unknown := arguments.peers - set(PEERS):
        parser.error(f"there is no peer '{unknown.pop()}'; choose from {', '.join(PEERS)}")
    if arguments.start < 0 or arguments.frames < 2:
        parser.error("--start must be at least 0, and --frames at least 2")
    return arguments


def say(words: str) -> None:
    print(words, file=sys.stderr, flush=True)


def describe_machine(bench: Workbench) -> str:
    """Such as 'AMD EPYC (avx2), family 23, model 1, 2.0 GHz, 2 virtual cores, Debian 12'."""
    lines = Path("/proc/cpuinfo").read_text()
    facts = dict(re.findall(r"(?m)^(.+?)\s*: (.*)$", lines))
    parts = re.findall(r"(?m)^cpu +(.*)$", run(bench.me_cli, "devices"))
    if {"cpu family", "model", "cpu MHz"} <= facts.keys():
        gigahertz = float(facts["cpu MHz"]) / 1000
        parts.append(f"family {facts['cpu family']}, model {facts['model']}, {gigahertz:.1f} GHz")
    kind = "virtual" if "hypervisor" in facts.get("flags", "") else "logical"
    parts += [f"{os.cpu_count()} {kind} cores", platform.freedesktop_os_release()["PRETTY_NAME"]]
    return ", ".join(parts)


def core_share(start: os.times_result) -> float:
    *spent, elapsed = (now - then for now, then in zip(os.times(), start, strict=True))
    return round(sum(spent) / elapsed, 2) if elapsed else 1


def entry(entrant: Entrant) -> Entry:
    name, label = entrant.program.name, entrant.label
    return Entry(program=name, label=label, subpel=entrant.subpel, settings=entrant.settings)


def prepare(arguments: argparse.Namespace) -> tuple[Workbench, list[tuple[str, Path]]]:
    """Builds me-cli and decodes every clip, so that a bad one is found before the long part."""
    me_cli = arguments.me_cli or Workbench.me_cli
    bench = Workbench(me_cli, arguments.folder, not arguments.no_install)
    if not arguments.clips:
        bench.install("sample")
    say("Decoding")
    clips = arguments.clips or [bench.folder / "cockatoo.mp4"]
    videos = [(clip.stem, bench.decode(clip, arguments.start, arguments.frames)) for clip in clips]
    if not arguments.me_cli:
        say("Building me-cli")
        bench.install("mvfield")
    return bench, videos


def measure(arguments: argparse.Namespace) -> Results:
    bench, videos = prepare(arguments)
    say("Setting up the peers")
    wanted = arguments.peers | {"mvfield"}
    heats = Heats(bench, (e for e in ENTRANTS if e.program.name.lower() in wanted))
    results = Results(
        machine=describe_machine(bench),
        first_frame=arguments.start,
        core_share=1,
        versions=heats.versions,
        skipped=heats.skipped,
        entrants={},
        clips=[],
    )
    pin_to_one_core()
    start = os.times()
    for number, (name, video) in enumerate(videos, 1):
        say(f"Clip {number} of {len(videos)}: {name}")
        excerpt = Excerpt(name, video)
        scores = heats.run(excerpt, arguments.rounds)
        clip = Clip(name=name, width=excerpt.width, height=excerpt.height, scores=scores)
        results["clips"].append(clip)
        results["core_share"] = core_share(start)
        results["entrants"] = {entrant.key: entry(entrant) for entrant in heats.entrants}
        # After each clip, so that an interrupted run loses only the clip in hand.
        (bench.folder / "results.json").write_text(json.dumps(results, indent=1) + "\n")
    return results


def load(path: Path) -> Results:
    try:
        results: Results = json.loads(path.read_bytes())
        report.markdown(results)
    except (ValueError, LookupError, TypeError) as error:
        raise BenchError(f"{path} is not a results.json of this benchmark") from error
    return results


def main(arguments: argparse.Namespace) -> None:
    if arguments.page:
        report.around_markers(arguments.page)  # Better to refuse it now than after the run.
    folder = arguments.folder
    folder.mkdir(parents=True, exist_ok=True)
    results = load(arguments.results) if arguments.results else measure(arguments)
    markdown, picture = report.markdown(results), plot.svg(results)
    (folder / "results.md").write_text(markdown)
    (folder / report.PLOT).write_text(picture)
    if arguments.page:
        arguments.page.with_name(report.PLOT).write_text(picture)
        report.rewrite(arguments.page, results)
    print(markdown, end="")
    say(f"The results are in {folder}")


if __name__ == "__main__":
    try:
        main(parse_arguments())
    except (BenchError, OSError) as error:
        sys.exit(f"benchmark: {error}")
    except KeyboardInterrupt:
        sys.exit("benchmark: interrupted; --results reports the results.json of the finished clips")
