"""The benchmark runs, reads every program's vectors rightly, and reports what it measured."""

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
ME_CLI = Path(os.environ.get("MVFIELD_BUILD", ROOT / "build")).resolve() / "bin" / "me-cli"
PAN = (3, -2)
sys.path.append(str(ROOT / "tools" / "bench"))

import plot  # noqa: E402
import report  # noqa: E402
from entrants import BY_KEY, ENTRANTS  # noqa: E402
from heats import Heats  # noqa: E402
from judge import Pair  # noqa: E402
from programs import X264, Mvfield, Turn  # noqa: E402
from standings import divisions  # noqa: E402
from workbench import BenchError, Excerpt, Workbench  # noqa: E402

BENCH = Workbench(ME_CLI, may_install=False)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """Four frames of smooth noise that pan, with partial blocks on two sides."""
    noise = np.random.default_rng(0).normal(size=(256, 256))
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(256)] * 2))
    cloud = np.fft.ifft2(np.fft.fft2(noise) / (frequency + 0.02) ** 2).real
    scene = (16 + 219 * (cloud - cloud.min()) / np.ptp(cloud)).astype(np.uint8)
    frames = [np.roll(scene, (-n * PAN[1], -n * PAN[0]), (0, 1))[:150, :200] for n in range(4)]
    path = tmp_path_factory.mktemp("clips") / "a pan: 100%.y4m"
    header = b"YUV4MPEG2 W200 H150 F25:1 Cmono\n"
    path.write_bytes(b"FRAME\n".join([header, *(frame.tobytes() for frame in frames)]))
    return path


def benchmark(folder, *words, status=0):
    command = [ROOT / "tools/bench/run.sh", "--no-install", "--me-cli", ME_CLI, "--folder", folder]
    done = subprocess.run([*command, *words], capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stderr
    return done


@pytest.mark.parametrize("entrant", ENTRANTS, ids=lambda entrant: entrant.key)
def test_each_entrant_finds_a_pan(clip, entrant):
    program = entrant.program(BENCH)
    try:
        assert program.set_up()
    except BenchError as error:
        if entrant.program is Mvfield:
            raise
        pytest.skip(f"{program.name}: {error}")
    turn = program.turn(Excerpt("pan", clip), entrant.settings)
    assert turn.fields.shape == (3, 10, 13, 2)
    assert np.abs(np.median(turn.fields, axis=(1, 2)) / 4 - PAN).max() <= 0.5
    assert turn.seconds > 0


def test_one_command_writes_everything_and_names_a_missing_peer(clip, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"before\n{report.BEGIN}\nold figures\n{report.END}\nafter\n")
    words = clip, "--start", "1", "--rounds", "1", "--peers", "mvtools", "--page", page
    printed = benchmark(tmp_path / "out", *words).stdout
    assert "Skipped MVTools: VapourSynth is not installed." in printed.replace("\n", " ")
    assert page.read_text() == f"before\n{report.BEGIN}\n\n{printed}\n{report.END}\nafter\n"
    assert "mvfield balanced" in ElementTree.parse(tmp_path / report.PLOT).getroot().itertext()
    results = tmp_path / "out" / "results.json"
    (scores,) = (entry["scores"] for entry in json.loads(results.read_text())["clips"])
    assert [score["pairs"] for score in scores.values()] == [2] * 4
    assert benchmark(tmp_path / "again", "--results", results).stdout == printed


def test_bad_input_is_refused_with_its_cause(clip, tmp_path):
    for words, status, cause in [
        ([clip], 1, "no pair of frames from frame 8 on; lower --start"),
        ([tmp_path / "absent.mp4"], 1, "absent.mp4 is not a file"),
        ([clip, "--page", ROOT / "LICENSE"], 1, f"needs a line {report.BEGIN}"),
        (["--results", ROOT / "LICENSE"], 1, "is not a results.json"),
        (["--peers", "x265"], 2, "there is no peer 'x265'"),
    ]:
        assert cause in benchmark(tmp_path, *words, status=status).stderr.splitlines()[-1]


def test_a_peer_that_fails_is_skipped(clip, monkeypatch):
    def crash(*_):
        raise BenchError("out of memory")

    monkeypatch.setattr(X264, "set_up", lambda _: "1")
    monkeypatch.setattr(X264, "turn", crash)
    heats = Heats(BENCH, [BY_KEY["x264-umh-1"], BY_KEY["mvfield-fast-1"]])
    assert list(heats.run(Excerpt("pan", clip), 1)) == ["mvfield-fast-1"]
    assert heats.skipped == {"x264": "failed on pan: out of memory"}


def test_a_wrong_distortion_stops_the_run(clip, monkeypatch):
    lie = Turn(1, np.zeros((3, 10, 13, 2)), np.zeros((3, 10, 13)))
    monkeypatch.setattr(Mvfield, "turn", lambda *_: lie)
    with pytest.raises(BenchError, match="390 wrong distortions"):
        Heats(BENCH, [BY_KEY["mvfield-fast-1"]]).run(Excerpt("pan", clip))


@pytest.mark.parametrize("step", [4, 1], ids=["whole", "quarter"])
def test_the_judge_repeats_the_edge_however_far_a_vector_goes(step):
    random = np.random.default_rng(0)
    frame, reference = random.integers(0, 1024, (2, 24, 40), np.uint16)
    field = step * random.integers(-240 // step, 240 // step, (6, 5, 2))
    large = (np.pad(picture, 80, "edge") for picture in (frame, reference))
    inside = Pair(*large, 10, (4, 8)).errors(np.pad(field, ((20, 20), (10, 10), (0, 0))))
    assert np.array_equal(Pair(frame, reference, 10, (4, 8)).errors(field), inside[80:-80, 80:-80])


def results_with(peer_cost, core_share=1.0):
    """On two clips, the peer is 2 and 8 times as fast as x264."""
    names = {"x264-umh-1": ("x264", "umh"), "peer": ("A&B", "hex")}
    scores = [
        {
            "x264-umh-1": {"pairs_per_second": 10, "cost": 100},
            "peer": {"pairs_per_second": speed, "cost": peer_cost},
        }
        for speed in (20, 80)
    ]
    return {
        "machine": "a <machine>",
        "core_share": core_share,
        "versions": {},
        "skipped": {},
        "entrants": {k: {"program": p, "label": m, "subpel": 1} for k, (p, m) in names.items()},
        "clips": [{"width": 1000, "height": 1000, "scores": score} for score in scores],
    }


def test_the_report_has_geometric_means_and_says_who_beats_x264():
    text = report.markdown(results_with(99))
    assert "| A&B hex | 4.00x | 2.00 to 8.00 | 0.990x | 40 |" in text
    assert "A&B hex beats x264 umh at whole pixel." in text
    assert "No other peer is faster" in report.markdown(results_with(101))


def test_the_report_warns_of_a_busy_machine():
    assert "Other work took 40% of the core" in report.markdown(results_with(99, 0.6))
    assert "Other work" not in report.markdown(results_with(99))


def panel_of(results):
    (axes,) = plot.figure(divisions(results), results["machine"]).axes
    return axes


def test_the_plot_puts_the_better_program_up_and_to_the_right():
    axes = panel_of(results_with(90))
    points = axes.collections[-1].get_offsets()
    assert np.allclose(points, [(4, 0.9), (1, 1)])
    peer, x264 = axes.transData.transform(points)
    assert (peer > x264).all()
    assert np.allclose([label.xy for label in axes.texts], points)
    assert [label.get_text() for label in axes.texts] == ["A&B hex", "x264 umh"]


def test_the_labels_of_close_points_do_not_overlap():
    results = results_with(100)
    for clip in results["clips"]:
        clip["scores"]["peer"]["pairs_per_second"] = 10.1
    first, second = (label.get_window_extent() for label in panel_of(results).texts)
    assert not first.overlaps(second)


def test_the_plot_keeps_names_as_text_and_repeats_exactly():
    results = results_with(90) | {"machine": "a <machine> for $5 or $6"}
    picture = plot.svg(results)
    assert {"A&B hex", results["machine"]} <= set(ElementTree.fromstring(picture).itertext())
    assert plot.svg(results) == picture
