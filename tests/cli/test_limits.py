"""What is too large is refused in little memory, and no output harms an input."""

import fcntl
import json
import os
import resource
import struct
import subprocess
import time
import zlib
from pathlib import Path

import numpy as np
import pytest
from support import (
    ME_CLI,
    SANITIZED,
    csv,
    me_cli,
    needs_ffmpeg,
    pan,
    refusal,
    rows,
    texture,
    write_pgm,
    write_y4m,
)

needs_plain_memory = pytest.mark.skipif(SANITIZED, reason="ASan reserves terabytes of addresses")


def cap_memory():
    """Far less than one of the pictures that the files below promise."""
    resource.setrlimit(resource.RLIMIT_DATA, (128 << 20,) * 2)
    resource.setrlimit(
        resource.RLIMIT_STACK, (8 << 20, resource.getrlimit(resource.RLIMIT_STACK)[1])
    )


@needs_plain_memory
@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize(
    ("start", "words", "cause"),
    [
        (b"YUV4MPEG2 W32768 H32768 C444p16\nFRAME\n", "", "truncated inside frame 0"),
        (b"YUV4MPEG2 W32767 H32767 C420p10\nFRAME\n", "", "truncated inside frame 0"),
        (b"YUV4MPEG2 W32769 H16\nFRAME\n", "", "from 1 to 32768"),
        (b"YUV4MPEG2 W4294967312 H16\nFRAME\n", "", "from 1 to 32768"),
        (b"P5 32768 32768 65535\n", "", "truncated inside frame 0"),
        (b"", "--size 32768x32768", "ends inside frame 0"),
        pytest.param(b"", "--size 16000x16000 --pix-fmt yuyv422", "frame 0", marks=needs_ffmpeg),
    ],
)
def test_a_promise_of_huge_pictures_allocates_nothing(start, words, cause, piped):
    data = start + bytes(100_000)
    Path("huge").write_bytes(data)
    source = "-" if piped else "huge"
    line = refusal("estimate", source, *words.split(), status=1, input=data, preexec_fn=cap_memory)
    assert cause in line


@needs_plain_memory
@pytest.mark.parametrize("field", ["length", "rows", "frames"])
def test_a_promise_of_many_vectors_allocates_nothing(clip, field):
    me_cli("estimate", clip, "--start", 5, "-o", "a.mvf")
    data = bytearray(Path("a.mvf").read_bytes())
    record = data.index(b"TAIL" if field == "frames" else b"FRAM")
    end = record + 8 + struct.unpack_from("<I", data, record + 4)[0]
    struct.pack_into("<I", data, record + {"length": 4, "rows": 34, "frames": 12}[field], 2**31 - 1)
    struct.pack_into("<I", data, end, zlib.crc32(data[record:end]))
    Path("a.mvf").write_bytes(data)
    assert "damaged" in refusal("convert", "a.mvf", status=1, preexec_fn=cap_memory)


@needs_plain_memory
def test_a_frame_holds_no_more_rows_than_its_picture(clip):
    me_cli("estimate", clip, "--start", 5, "-o", "a.mvf")
    data = Path("a.mvf").read_bytes()
    start = data.index(b"FRAM")
    body = data[start + 8 : start + 34] + struct.pack("<I", 8_000_000) + bytes(1_000_100)
    record = b"FRAM" + struct.pack("<I", len(body)) + body
    Path("a.mvf.partial").write_bytes(data[:start] + record + struct.pack("<I", zlib.crc32(record)))
    assert "damaged" in refusal("convert", "a.mvf.partial", status=1, preexec_fn=cap_memory)


@pytest.mark.skipif(SANITIZED, reason="takes minutes under the sanitizers")
def test_a_picture_of_16384_squared_is_searched_to_its_last_block():
    side, corner = 16384, texture(128, 128)
    video = np.memmap("sparse.gray", np.uint8, "w+", shape=(2, side, side))
    video[0, -128:, -128:] = corner
    video[1, -128:, -128:] = np.roll(corner, (2, 3), (0, 1))
    video.flush()
    me_cli("estimate", "sparse.gray", "--size", f"{side}x{side}", "--preset", "fast", "-o", "a.npy")
    field = np.load("a.npy", mmap_mode="r")
    assert len(field) == (side // 16) ** 2
    last = field[["x", "y", "mvx", "mvy", "distortion"]][-1].tolist()
    assert last == (side - 16, side - 16, -3, -2, 0)


@pytest.mark.parametrize("axis", ["x", "y"])
def test_the_longest_side_and_the_widest_range_work(axis):
    strip = np.random.default_rng(0).integers(0, 256, (16, 32768), np.uint8)
    frames = [strip, np.roll(strip, -2048, 1)]
    clip = write_pgm("strip.pgm", frames if axis == "x" else [frame.T for frame in frames])
    Path("hint.csv").write_text(f"mv{axis},mv{'y' if axis == 'x' else 'x'}\n2048,0\n")
    me_cli("estimate", clip, "--range", 2048, "--hints", "hint.csv", "-o", "a.mvf")
    field = rows(clip, "--range", 2048, "--hints", "a.mvf")
    assert field[axis][-1] == 32752
    assert set(field[field[axis] < 32768 - 2048][["mv" + axis, "distortion"]].tolist()) == {
        (2048, 0)
    }
    assert "2048" in refusal("estimate", clip, "--range", 2049, status=2)


@pytest.mark.parametrize(
    "words",
    [
        "compensate clip.y4m -o ./clip.y4m",
        "compensate clip.y4m -o soft.y4m",
        "compensate soft.y4m -o hard.y4m",
        "compensate linked.y4m.partial -o linked.y4m",
        "compensate clip.y4m -o linked.y4m",
        "compensate - -o clip.y4m",
        "compensate f1.pgm -o f%d.pgm",
        "compensate f%d.pgm --frames 1 -o f1.pgm",
        "compensate clip.y4m --mask f1.pgm -o f%01d.pgm",
        "estimate clip.y4m --hints hints.csv --stats hints.csv",
        "convert a.mvf -o a.mvf",
        "convert b.mvf.partial -o b.mvf",
        "estimate clip.y4m --hints b.mvf.partial -o b.mvf",
    ],
)
def test_no_output_overwrites_an_input(clip, words):
    Path("soft.y4m").symlink_to(clip)
    Path("linked.y4m.partial").symlink_to(clip)
    os.link(clip, "hard.y4m")
    write_pgm("f1.pgm", pan(1))
    for name in ("hints.csv", "a.mvf", "b.mvf.partial"):
        Path(name).write_text("mvx,mvy\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with clip.open("rb") as stdin:
        assert "both an input and an output" in refusal(*words.split(), status=2, stdin=stdin)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def run_with_stdout(stdout, *words):
    command = [str(word) for word in (ME_CLI, *words)]
    result = subprocess.run(
        command, stdout=stdout, stderr=subprocess.PIPE, timeout=600, check=False
    )
    return result.returncode, result.stderr.decode()


def test_standard_output_cannot_be_the_input(clip):
    with clip.open("ab") as same:
        assert run_with_stdout(same, "compensate", clip, "-o", "-")[0] == 2
    assert clip.read_bytes() == write_y4m("fresh.y4m", pan()).read_bytes()


def test_a_descriptor_is_written_in_place(clip):
    with Path("stats").open("w") as stats:
        me_cli("estimate", clip, "--stats", f"/dev/fd/{stats.fileno()}", pass_fds=[stats.fileno()])
    assert len(Path("stats").read_text().splitlines()) == 6


def test_a_device_gets_what_a_dash_would(clip):
    assert me_cli("estimate", clip, "-o", "/dev/stdout").stdout.decode() == csv(clip)
    copied = me_cli("compensate", clip, "--refs=9", "-o", "/dev/stdout", "--stats", "/dev/null")
    assert copied.stdout == clip.read_bytes()
    lines = me_cli("estimate", clip, "-o", "/dev/null", "--stats", "/dev/stdout").stdout
    assert [json.loads(line)["frame"] for line in lines.splitlines()] == list(range(6))


def test_a_closed_pipe_fails_and_completes_no_file(clip):
    reader, writer = os.pipe()
    os.close(reader)
    status, message = run_with_stdout(writer, "estimate", clip, "-o", "a.mvf", "-o", "-")
    os.close(writer)
    assert (status, "Broken pipe" in message) == (1, True)
    assert not Path("a.mvf").exists()


def test_a_full_device_fails_and_completes_no_file(clip):
    if not Path("/dev/full").is_char_device():
        pytest.skip("needs /dev/full")
    with Path("/dev/full").open("wb") as full:
        status, message = run_with_stdout(full, "estimate", clip, "-o", "a.csv", "--stats", "-")
    assert (status, "No space left" in message) == (1, True)
    assert not Path("a.csv").exists()


def test_two_runs_cannot_write_one_file(clip):
    with Path("a.csv.partial").open("w") as other_run:
        fcntl.flock(other_run, fcntl.LOCK_EX)
        print("its rows", file=other_run, flush=True)
        assert "another run" in refusal("estimate", clip, "-o", "a.csv", status=1)
    assert Path("a.csv.partial").read_text() == "its rows\n"
    me_cli("estimate", clip, "-o", "a.csv")
    assert Path("a.csv").read_text() == csv(clip)


def test_two_runs_cannot_mix_numbered_files_but_may_share_them_out(clip):
    words = ["estimate", "-", "--threads", "1", "--batch", "1", "-o", "f%d.flo"]
    with subprocess.Popen([ME_CLI, *words], stdin=subprocess.PIPE) as first:
        first.stdin.write(write_y4m("start.y4m", pan(3)).read_bytes())
        first.stdin.flush()
        while not Path("f2.flo.partial").exists():
            assert first.poll() is None
            time.sleep(0.01)
        assert "another run" in refusal("estimate", clip, "-o", "./f%01d.flo", status=1)
        me_cli("estimate", clip, "--start", 3, "-o", "f%d.flo")
    assert first.returncode == 0
    assert len(list(Path().glob("f?.flo"))) == 5


def test_a_header_past_the_limit_is_named():
    Path("a.y4m").write_bytes(b"YUV4MPEG2 W8 H8 X" + b"a" * 65000 + b"\nFRAME\n" + bytes(96))
    me_cli("estimate", "a.y4m")
    Path("a.y4m").write_bytes(b"YUV4MPEG2 W8 H8 X" + b"a" * 66000 + b"\nFRAME\n" + bytes(96))
    assert "limit of 65536 bytes" in refusal("estimate", "a.y4m", status=1)


@needs_plain_memory
def test_a_thread_that_cannot_start_is_one_line(clip):
    words = ["estimate", clip, "--backend", "cpu", "--threads", 1000]
    assert "cannot start thread" in refusal(*words, status=1, preexec_fn=cap_memory)
