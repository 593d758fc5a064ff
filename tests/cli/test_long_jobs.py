"""Vector files that are resumed, joined and exported have the bytes of a single run."""

import json
import random
import resource
import shutil
import signal
import struct
import subprocess
import time
import zlib
from pathlib import Path

import numpy as np
import pytest
from support import ME_CLI, csv, me_cli, pan, refusal, summary, write_pgm, write_y4m

FEATURES = [
    "",
    "--preset smooth",
    "--partitions --intra --consistency",
    "--all-partitions --preset fast",
    "--partitions --block 16",
    "--all-partitions --block 32",
    "--refs=-2,1 --bi --candidates 3 --fades --intra --consistency",
    "--candidates 8 --range 1 --subpel 1 --metric ssd --block 12x20",
]


def contents(*names):
    return [Path(name).read_bytes() for name in names]


def records(name):
    """(type, start, end) of each record, whose checksum must be zlib's."""
    data = Path(name).read_bytes()
    start = 8
    while start < len(data):
        kind, length = struct.unpack_from("<4sI", data, start)
        end = start + 12 + length
        assert struct.unpack_from("<I", data, end - 4) == (zlib.crc32(data[start : end - 4]),)
        yield kind, start, end
        start = end


def part(clip, name, start, count, *words):
    me_cli("estimate", clip, "--start", start, "--frames", count, "-o", name, *words)
    return name


@pytest.mark.parametrize("options", FEATURES)
def test_convert_exports_what_estimate_writes(clip, options):
    def outputs(stem):
        return [f"--output={stem}{end}" for end in (".mvf", ".csv", ".npy", "%d.flo")]

    me_cli("estimate", clip, *options.split(), *outputs("a"))
    me_cli("convert", "a.mvf", *outputs("b"))
    assert len(list(Path().glob("a*"))) == len(list(Path().glob("b*"))) >= 8
    for direct in Path().glob("a*"):
        assert direct.read_bytes() == Path("b" + direct.name[1:]).read_bytes(), direct


def test_the_header_states_the_job(clip):
    me_cli("estimate", clip.resolve(), "--range", 9, "--start", 2, "-o", "a.MVF")
    assert [kind for kind, _, _ in records("a.MVF")] == [b"HEAD", *[b"FRAM"] * 4, b"TAIL"]
    result = summary("convert", "a.MVF")
    assert (result["start"], result["frames"]) == (2, 4)
    stated = {"version": "1", "units": "quarter pixels", "source": "clip.y4m", "range": "9"}
    assert stated.items() <= result["header"].items()
    assert "x + mvx" in result["header"]["sign"]


def test_bench_and_other_machines_write_the_same_bytes(clip):
    me_cli("estimate", clip, "-o", "a.mvf")
    me_cli("estimate", clip, "-o", "b.mvf", "--backend", "reference", "--batch", 4)
    me_cli("bench", clip, "-o", "c.mvf", "--resident")
    assert contents("b.mvf", "c.mvf") == contents("a.mvf", "a.mvf")


def test_parts_join_across_a_change_of_size_in_any_order():
    clip = write_pgm("clip.pgm", pan(3) + pan(4, 40, 24))
    options = ["--refs=-1,1", "--bi"]
    me_cli("estimate", clip, *options, "-o", "whole.mvf", "-o", "whole.csv")
    spans = [(5, 9), (0, 1), (3, 3), (1, 2), (4, 1)]
    parts = [part(clip, f"{start}.mvf", start, count, *options) for start, count in spans]
    me_cli("convert", *parts, "-o", "joined.mvf", "-o", "joined.csv")
    assert contents("joined.mvf", "joined.csv") == contents("whole.mvf", "whole.csv")


def test_each_gap_is_named(clip):
    parts = [part(clip, f"{start}.mvf", start, 1) for start in (0, 3, 5)]
    line = refusal("convert", *parts, "-o", "all.mvf", status=1)
    assert "frames 1 to 2, frame 4 missing" in line
    assert "--start 1 --frames 2" in line
    assert not list(Path().glob("all*"))


@pytest.mark.parametrize("start", [2, 3])
def test_parts_of_other_jobs_are_refused(clip, start):
    part(clip, "a.mvf", 0, 3)
    part(clip, "b.mvf", start, 3, "--range", 7)
    assert "range=7, not range=256" in refusal("convert", "a.mvf", "b.mvf", status=1)
    part(write_y4m(clip, pan(seed=1)), "b.mvf", start, 3)
    assert "another source" in refusal("convert", "a.mvf", "b.mvf", "-o", "c.mvf", status=1)
    assert not Path("c.mvf").exists()


@pytest.mark.parametrize("words", ["--refs=-3", "--refs=0,1 --reference clip.y4m"])
def test_a_picture_that_two_parts_read_must_be_the_same(clip, words):
    parts = [part(clip, f"{start}.mvf", start, 1, *words.split()) for start in range(4)]
    me_cli("convert", *parts)
    part(write_y4m(clip, pan(seed=1)), "3.mvf", 3, 1, *words.split())
    assert "3.mvf was made from another source" in refusal("convert", *parts, status=1)


def test_damage_is_named_and_the_frames_before_it_can_be_had(clip):
    me_cli("estimate", clip, "-o", "a.mvf")
    _, start, _ = list(records("a.mvf"))[4]
    data = bytearray(Path("a.mvf").read_bytes())
    Path("cut.mvf").write_bytes(data[: start + 20])
    assert "truncated after frame 2" in refusal("convert", "cut.mvf", status=1)
    data[start + 50] ^= 4
    Path("a.mvf").write_bytes(data)
    assert "damaged at frame 3" in refusal("convert", "a.mvf", "-o", "a.csv", status=1)
    Path("a.mvf").rename("a.mvf.partial")
    result = me_cli("convert", "a.mvf.partial", "-o", "-")
    assert result.stdout.decode() == csv(clip, "--frames", 3)
    assert b"unfinished" in result.stderr
    assert "not an .mvf" in refusal("convert", clip, status=1)


def test_hints_are_the_same_from_mvf_and_csv(clip):
    search = ["--refs=-1,2", "--method", "ds", "--subpel", 1]
    me_cli("estimate", clip, "--refs=2,-1", "--frames", 4, "-o", "h.mvf", "-o", "h.csv")
    hinted = csv(clip, *search, "--hints", "h.mvf")
    assert hinted == csv(clip, *search, "--hints", "h.csv") != csv(clip, *search)
    me_cli("estimate", clip, *search, "--hints", "h.mvf", "-o", "h.mvf")
    assert me_cli("convert", "h.mvf", "-o", "-").stdout.decode() == hinted


def test_resuming_from_any_kind_of_cut_rebuilds_every_output(clip):
    names = ["a.mvf", "a.csv", "a.npy", "a.jsonl"]
    command = ["estimate", clip, "--refs=-1,1", "--start", 1, "--stats", names[3]]
    command += [f"--output={name}" for name in names[:3]]
    me_cli(*command)
    expected = contents(*names)
    ends = [end for _, _, end in records("a.mvf")]
    cuts = [(0, 0), (30, 0), (ends[0], 0), (ends[2] - 1, 1), (ends[2], 2), (ends[5] + 9, 5)]
    for length, frames in [*cuts, (ends[6], 5)]:
        for name in names:
            Path(name).unlink()
        Path("a.mvf.partial").write_bytes(expected[0][:length])
        assert summary(*command, "--resume")["resumed_frames"] == frames
        assert contents(*names) == expected
        assert not list(Path().glob("*.partial"))


def test_resuming_starts_extends_or_confirms_a_finished_file(clip):
    me_cli("estimate", clip, "-o", "whole.mvf")
    for words, done in [(["--frames", 2], 0), ([], 2), ([], 6)]:
        result = summary("estimate", clip, "-o", "a.mvf", "--resume", *words)
        assert result["resumed_frames"] == done
    assert contents("a.mvf") == contents("whole.mvf")


def test_resuming_after_a_full_disk_and_after_a_cut_off_input(clip):
    me_cli("estimate", clip, "-o", "whole.mvf")
    ends = [end for _, _, end in records("whole.mvf")]

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (ends[2] + 5,) * 2)

    command = ["estimate", clip, "-o", "a.mvf", "--resume"]
    assert "cannot write" in refusal(*command, status=1, preexec_fn=limit_file_size)
    assert Path("a.mvf.partial").stat().st_size == ends[2]
    whole = clip.read_bytes()
    clip.write_bytes(whole[:-9])
    assert "frame 5" in refusal(*command, status=1)
    clip.write_bytes(whole)
    assert summary(*command)["resumed_frames"] == 5
    assert contents("a.mvf") == contents("whole.mvf")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("clip.y4m --lambda 5", "lambda=4, not lambda=5"),
        ("clip.y4m --refs=-2", "refs=-1, not refs=-2"),
        ("clip.y4m --start 1", "--start 0, not 1"),
        ("clip.y4m --frames 2", "holds 4 frames"),
        ("renamed.y4m", "source=clip.y4m, not source=renamed.y4m"),
        ("retouched/clip.y4m", "as frame 1 shows"),
        ("short/clip.y4m", "had a frame 3"),
        ("clip.y4m --hints short/hints.csv", "as frame 1 shows"),
    ],
)
def test_resuming_refuses_another_job(clip, words, cause):
    for folder in ("retouched", "short"):
        Path(folder).mkdir()
    frames = pan()
    write_y4m("short/clip.y4m", frames[:3])
    frames[1][55, 87] ^= 1
    write_y4m("retouched/clip.y4m", frames)
    shutil.copy(clip, "renamed.y4m")
    Path("hints.csv").write_text("mvx,mvy\n1,1\n")
    Path("short/hints.csv").write_text("mvx,mvy\n1,2\n")
    Path(part(clip, "a.mvf", 0, 4, "--hints", "hints.csv")).rename("a.mvf.partial")
    before = contents("a.mvf.partial")
    command = ["estimate", "--hints", "hints.csv", *words.split(), "-o", "a.mvf", "--resume"]
    assert cause in refusal(*command, status=1)
    assert contents("a.mvf.partial") == before


def test_resuming_on_another_video_leaves_every_partial_file(clip):
    command = ["estimate", clip, "-o", "a.mvf", "-o", "a.csv", "--stats", "a.jsonl", "--resume"]
    clip.write_bytes(clip.read_bytes()[:-9])
    refusal(*command, status=1)
    partials = sorted(Path().glob("*.partial"))
    before = contents(*partials)
    write_y4m(clip, pan(seed=1))
    assert "as frame 0 shows" in refusal(*command, status=1)
    assert (len(partials), contents(*partials)) == (3, before)


def kill_past(command, data, partial, length):
    """Kills a run as soon as its file has grown to `length`. Its input stays open, so it cannot
    finish first."""
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        try:
            process.stdin.write(data)
            process.stdin.flush()
            deadline = time.monotonic() + 300
            while not (partial.exists() and partial.stat().st_size >= length):
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.0005)
        finally:
            process.kill()
    assert process.returncode == -signal.SIGKILL


def test_fifty_kills_each_resume_to_the_same_bytes():
    data = write_pgm("clip.pgm", pan(70, 32, 24)).read_bytes()
    words = ["estimate", "-", "--backend", "cpu", "--batch", "1", "--block", "4", "--resume"]
    me_cli(*words, "-o", "whole.mvf", "-o", "whole.csv", input=data)
    words += ["-o", "a.mvf", "-o", "a.csv"]
    surely_written = list(records("whole.mvf"))[-4][2]
    moments = random.Random(1)
    for _ in range(50):
        length = moments.randrange(surely_written)
        kill_past([ME_CLI, *words], data, Path("a.mvf.partial"), length)
        assert not Path("a.mvf").exists()
        result = json.loads(me_cli(*words, "--json", input=data).stdout)
        assert result["resumed_frames"] + result["frames"] == 70
        assert contents("a.mvf", "a.csv") == contents("whole.mvf", "whole.csv")
        Path("a.mvf").unlink()


def test_a_file_is_sought_through_its_index():
    frames = list(np.random.default_rng(0).integers(0, 256, (200, 8, 8), np.uint8))
    clip = write_pgm("clip.pgm", frames)
    me_cli("estimate", clip, "--method", "full", "--range", 8, "-o", "h.mvf", "-o", "h.csv")
    for start in (63, 64, 150):
        words = [clip, "--method", "ds", "--start", start, "--frames", 5]
        assert csv(*words, "--hints", "h.mvf") == csv(*words, "--hints", "h.csv")


@pytest.mark.parametrize("wrong", ["-o no/a.csv", "--stats no/a.jsonl", "-o a.flo"])
def test_a_command_that_fails_at_its_start_leaves_the_partial_file(clip, wrong):
    Path(part(clip, "a.mvf", 0, 5)).rename("a.mvf.partial")
    before = contents("a.mvf.partial")
    refusal("estimate", clip, "-o", "a.mvf", *wrong.split(), status=2 if "flo" in wrong else 1)
    assert contents("a.mvf.partial") == before
    me_cli("estimate", clip, "--frames", 2, "-o", "a.mvf")
    assert summary("convert", "a.mvf")["frames"] == 2
