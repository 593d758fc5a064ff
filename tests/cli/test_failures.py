"""A failure gives one line and the right status, and loses nothing."""

import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from support import ME_CLI, csv, me_cli, pairs_of, refusal, table


@pytest.fixture
def old_file():
    """A file that must be as it was when the test ends."""
    path = Path("out.csv")
    path.write_text("old")
    yield path
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--block 3", "block"),
        ("--range 99999", "range"),
        ("--subpel 3", "subpel"),
        ("--preset quick", "fast|balanced"),
        ("--lambda -1", "lambda"),
        ("--edge-value 3", "edge"),
        ("--refs=0", "itself"),
        ("--refs=-1,-1", "twice"),
        ("--refs=back", "offset"),
        ("--refs=1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17", "at most 16"),
        ("--bi", "two references"),
        ("--start -1", "--start"),
        ("--frames 0", "--frames"),
        ("--size 12", "WxH"),
        ("--size 8x8 --pix-fmt yuv421p", "not a raw pixel format"),
        ("--resume", ".mvf"),
        ("--size 8x8", "does not scale"),
        ("--pix-fmt gray", "--size"),
        ("second.png", "--reference"),
        ("--colour", "--colour"),
        ("--mask - --hints -", "standard input"),
        ("-o vectors.txt", ".csv"),
        ("-o ./out.csv", "two outputs"),
        ("-o f%d.flo -o f1.flo", "two outputs"),
        ("-o f%d.flo -o ./f%03d.flo", "two outputs"),
        ("-o - --stats /dev/stdout", "two outputs"),
        ("--stats clip.y4m", "both an input and an output"),
    ],
)
def test_a_wrong_command_line(clip, old_file, words, cause):
    assert cause in refusal("estimate", clip, "-o", old_file, *words.split(), status=2)
    assert not list(Path().glob("*.partial"))


def test_audit_blocks_need_an_audit(clip):
    assert "requires --audit" in refusal("verify", clip, "--audit-blocks", 3, status=2)


@pytest.mark.parametrize("words", ["", "guess clip.y4m", "estimate", "compensate clip.y4m"])
def test_an_incomplete_command_line(words):
    assert "--help" in refusal(*words.split(), status=2)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("missing.y4m", "No such file"),
        (".", "folder"),
        ("notes.bin", "notes.bin"),
        ("header.y4m", "no frames"),
        ("clip.y4m --start 6", "last frame is 5"),
        ("clip.y4m --start 60", "last frame is 5"),
        ("clip.y4m --reference missing.y4m", "missing.y4m"),
        ("clip.y4m --hints notes.bin", "no header"),
        ("clip.y4m --mask missing.pgm", "missing.pgm"),
        ("clip.y4m --backend hip --device 200", "hip"),
    ],
)
@pytest.mark.usefixtures("clip")
def test_bad_input(old_file, words, cause):
    Path("notes.bin").write_text("not a video\n")
    Path("header.y4m").write_text("YUV4MPEG2 W8 H8\n")
    line = refusal("estimate", *words.split(), "-o", old_file, status=1)
    assert cause.lower() in line.lower()
    assert not list(Path().glob("*.partial"))


@pytest.mark.parametrize("batch", [1, 3, 50])
def test_a_truncated_input_leaves_its_whole_frames_in_the_partial_files(clip, old_file, batch):
    expected = csv(clip, "--frames", 5)
    clip.write_bytes(clip.read_bytes()[:-10])
    line = refusal("estimate", clip, "--batch", batch, "-o", old_file, "-o", "out.npy", status=1)
    assert "truncated inside frame 5" in line
    assert Path("out.csv.partial").read_text() == expected
    assert np.load("out.npy.partial").tolist() == table(expected).tolist()
    assert not Path("out.npy").exists()
    assert csv(clip, "--frames", 5) == expected


def test_a_failed_write_leaves_whole_frames(clip, old_file):
    expected = csv(clip, "--frames", 3)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(expected) + 100,) * 2)

    line = refusal("estimate", clip, "-o", old_file, status=1, preexec_fn=limit_file_size)
    assert "cannot write" in line
    assert Path("out.csv.partial").read_text() == expected


def test_one_bad_output_keeps_all_old_files(clip, old_file):
    assert "cannot create" in refusal("estimate", clip, "-o", old_file, "-o", "no/a.npy", status=1)
    assert "%d" in refusal("estimate", clip, "-o", old_file, "-o", "a.flo", status=2)
    line = refusal("estimate", clip, "--frames", 1, "-o", old_file, "-o", "a.flo", status=1)
    assert "no pair" in line


def test_a_signal_stops_a_stalled_pipe_and_leaves_whole_frames(clip, old_file):
    command = [ME_CLI, "estimate", "-", "--backend", "cpu", "--threads", "1", "--batch", "1"]
    expected = csv(clip)
    partial = Path("out.csv.partial")
    with subprocess.Popen([*command, "-o", old_file], stdin=subprocess.PIPE) as process:
        process.stdin.write(clip.read_bytes())
        process.stdin.flush()
        deadline = time.monotonic() + 120
        while not (partial.exists() and partial.read_text() == expected):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert pairs_of(table(partial.read_text()))[-1] == (5, 4)


def test_a_field_may_replace_its_own_hints(clip):
    me_cli("estimate", clip, "-o", "a.csv")
    me_cli("estimate", clip, "--hints", "a.csv", "--frames", 2, "-o", "a.csv")
    assert pairs_of(table(Path("a.csv").read_text())) == [(1, 0)]
