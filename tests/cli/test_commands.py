"""The summaries, bench, verify, devices and the help."""

import os
import pty
import re
import subprocess
import time
from pathlib import Path

import pytest
from support import ME_CLI, ROOT, csv, me_cli, pan, refusal, summary, write_y4m

COMMANDS = [
    "estimate",
    "compensate",
    "denoise",
    "prefilter",
    "bench",
    "verify",
    "convert",
    "devices",
]


def test_the_summary_says_what_ran(clip):
    result = summary("estimate", clip)
    assert (result["frames"], result["pairs"], result["blocks"]) == (6, 5, 120)
    assert result["psnr"] > result["psnr_uncompensated"]
    assert min(result["pairs_per_second"], result["candidates_per_block"]) > 0
    assert result["backend_reason"]
    text = me_cli("estimate", clip).stdout.decode()
    for fact in (result["backend"], result["instructions"], "pairs/s", f"{result['psnr']:.2f} dB"):
        assert fact in text


def test_a_sampled_psnr_says_so(clip):
    assert summary("estimate", clip, "--psnr-every", 2)["psnr_frames"] == 3
    assert b"sampled" in me_cli("estimate", clip, "--psnr-every", 2).stdout
    assert summary("estimate", clip, "--psnr-every", 0)["psnr"] is None


@pytest.mark.parametrize(
    ("search", "timing"),
    [
        ("", ""),
        ("--chroma", "--resident"),
        ("--refs=-1,2 --bi --start 2", "--pinned --batch 3"),
        ("--reference clip.y4m --refs=1", "--latency"),
    ],
)
def test_bench_writes_the_field_of_estimate(clip, search, timing):
    result = summary("bench", clip, *search.split(), *timing.split(), "-o", "bench.csv")
    assert Path("bench.csv").read_text() == csv(clip, *search.split())
    assert result["pairs_per_second"] == pytest.approx(result["pairs"] / result["seconds"])
    assert ("latency_ms" in result) == ("--latency" in timing)


@pytest.mark.parametrize("command", ["bench", "verify"])
def test_no_pair_is_no_result(command):
    assert "no pair" in refusal(command, write_y4m("one.y4m", pan(1)), status=1)


def test_verify_covers_every_device_and_the_portable_kernels(clip):
    present = [d["backend"] for d in summary("devices") if d["available"]]
    present.remove("reference")
    result = summary("verify", clip, "--refs=-1,1", "--bi", "--frames", 3)
    assert result["identical"]
    assert [entry["backend"] for entry in result["backends"]] == [*present, "cpu"]
    narrowed = summary("verify", clip, "--backend", "cpu", "--simd", "portable")
    assert len(narrowed["backends"]) == 1


def test_an_absent_back_end_fails_and_says_why(clip):
    devices = summary("devices")
    assert all(device["problem"] for device in devices if not device["available"])
    absent = {"cuda", "hip"} - {device["backend"] for device in devices if device["available"]}
    for backend in absent:
        assert backend in refusal("verify", clip, "--backend", backend, status=1).lower()


def test_the_audit_tells_a_weak_search_from_an_exhaustive_one(footage):
    options = ["verify", footage, "--frames", 2, "--range", 12, "--subpel", 1, "--audit"]
    exact = summary(*options, "--method", "full", "--audit-blocks", 30)["audit"]
    assert 0 < exact["optimal"] == exact["blocks"] <= 30
    weak = summary(*options, "--method", "ds", "--block", 8)["audit"]
    assert weak["cost"] > weak["least_cost"]


def test_a_long_job_shows_progress_on_a_terminal(clip):
    header, frames = clip.read_bytes().split(b"\n", 1)
    ours, theirs = pty.openpty()
    command = [ME_CLI, "estimate", "-", "--frames", "12"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=theirs
    ) as process:
        os.close(theirs)
        os.set_blocking(ours, False)
        process.stdin.write(header + b"\n" + frames)
        process.stdin.flush()
        time.sleep(3)
        process.communicate(frames)
    assert b"/12 frames" in os.read(ours, 4096)
    os.close(ours)
    assert me_cli("estimate", clip).stderr == b""


def help_of(command):
    return me_cli(command, "--help").stdout.decode()


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(command):
    assert f"Examples:\n  me-cli {command}" in help_of(command)
    assert command in me_cli("--help").stdout.decode()


def test_the_manual_lists_exactly_the_options_of_the_help():
    manual = "".join((ROOT / "docs" / page).read_text() for page in ("cli.md", "temporal.md"))
    offered = set(re.findall(r"(?m)^  (?:-o,)?(--[\w-]+)", "".join(map(help_of, COMMANDS))))
    assert set(re.findall(r"(?m)^\| `(?:-o, )?(--[\w-]+)", manual)) == offered - {"--help"}


def test_the_manual_has_the_values_and_defaults_of_the_option_table():
    manual = (ROOT / "docs" / "cli.md").read_text().replace("\\|", "|")
    tables = help_of("estimate").split("\nSearch:")[1].split("\nExamples:")[0]
    entries = re.findall(r"(?ms)^  (--[\w-]+)(.*?)(?=^  --|^\w|\Z)", tables)
    assert len(entries) > 20
    for name, description in entries:
        (row,) = re.findall(rf"(?m)^\| `{name}` \| (.*?) ?\| (.*?) ?\| .*\|$", manual)
        words = " ".join(description.split())
        assert words.startswith(row[0].strip("`")), name
        assert (re.findall(r"\(default: (.*)\)$", words) or ["off"]) == [row[1]], name
