"""Decoding in spans, and from a key frame that a seek found, gives what a serial run does."""

import json
from pathlib import Path

import numpy as np
import pytest
import streams
from support import SANITIZED, me_cli, needs_ffmpeg, refusal, summary

pytestmark = needs_ffmpeg
QUICK = "--preset", "fast", "--range", 2, "--backend", "cpu"


def times_in(flv):
    """Those of its video tags, in milliseconds."""
    times, at = [], 13
    while at < len(flv):
        if flv[at] == 9:
            times.append(int.from_bytes(flv[at + 4 : at + 7]))
        at += 15 + int.from_bytes(flv[at + 1 : at + 4])
    return times


def played(name, *words):
    """The frames as me-cli passes them on, their times, and the summary."""
    outputs = Path("played.yuv"), Path("played.flv")
    told = summary("draw", name, "--refs=999", "-o", outputs[0], "-o", outputs[1], *words)
    frames, flv = (output.read_bytes() for output in outputs)
    for output in outputs:
        output.unlink()
    return frames, times_in(flv), told


@pytest.mark.parametrize("name", streams.NAMES)
def test_spans_and_seeks_give_the_frames_of_a_serial_run(name):
    streams.make(name)
    frames, times, told = played(name, "--threads", 1)
    assert len(times) >= 120
    assert (told["decoder"], told["decoding"]) == ("cpu", "serially, since there is one thread")
    *split, told_again = played(name, "--threads", 3)
    assert split == [frames, times]
    assert told_again["decoding"].startswith("in spans")
    assert told_again["notes"] == told["notes"]
    for start, threads in [(71, 2), (107, 1)][: 1 if SANITIZED else 2]:
        part, part_times, told = played(name, "--start", start, "--threads", threads)
        assert frames.endswith(part)
        assert part_times == [time - times[start] for time in times[start:]]
        assert "from the key frame at" in told["decoding"]


@pytest.mark.parametrize(
    ("name", "options", "reason"),
    [
        ("a.avi", "-c:v mpeg4 -g 10", "mpeg4 cannot be split safely"),
        ("a.mkv", f"{streams.X264}:intra-refresh=1", "no key frame at which to split"),
    ],
)
def test_a_stream_that_cannot_be_split_is_decoded_serially_and_says_why(name, options, reason):
    streams.encode(name, options)
    frames, _, _ = played(name, "--threads", 1)
    part, _, told = played(name, "--threads", 4, "--start", 100)
    assert part == frames[len(frames) * 100 // 150 :]
    assert told["decoding"].startswith("serially")
    assert reason in told["decoding"]
    assert "from the key frame" not in told["decoding"]


def test_a_pipe_and_concealment_are_serial():
    data = streams.make("h264-open.ts").read_bytes()
    piped = me_cli("estimate", "-", *QUICK, "--threads", 4, "--json", input=data)
    assert json.loads(piped.stdout)["decoding"] == "serially, since the input is a stream"
    concealed = me_cli("estimate", "h264-open.ts", *QUICK, "--threads", 4, "--damage", "conceal")
    assert b"cpu, serially, since concealment" in concealed.stdout


@pytest.mark.parametrize("name", ["h264.264", "h264-open.ts", "hevc.mkv", "hevc-open.ts"])
def test_damage_ends_spans_where_it_ends_a_serial_run(name):
    data = streams.make(name).read_bytes()
    kept = set()
    for percent in range(24, 90, 13):
        at = len(data) * percent // 100
        spoilt = Path(f"spoilt{Path(name).suffix}")
        spoilt.write_bytes(data[:at] + b"\xff" * 150 + data[at + 150 :])
        runs = [
            summary("estimate", spoilt, *QUICK, "--damage=stop", "--threads", n, "-o", f"{n}.mvf")
            for n in (1, 4)
        ]
        assert runs[0]["frames"] == runs[1]["frames"]
        assert Path("1.mvf").read_bytes() == Path("4.mvf").read_bytes()
        kept.add(runs[0]["frames"])
    assert len(kept) > 2


def test_every_output_is_the_same_for_any_number_of_threads():
    clip = streams.make("h264-two-sizes.ts")
    for threads in (1, 5):
        folder = Path(str(threads))
        folder.mkdir()
        words = clip, "--refs=-1,1", "--frames", 90, "--threads", threads
        outputs = [word for kind in ("mvf", "npy", "csv") for word in ("-o", folder / f"a.{kind}")]
        me_cli("estimate", *words, *outputs, "-o", folder / "%d.flo", "--stats", folder / "a.jsonl")
        me_cli("draw", *words, "-o", folder / "%d.png")
        told = summary("compensate", *words, "--bi", "-o", folder / "a.yuv")
        (folder / "psnr").write_text(str(told["psnr"]))
    files = [{path.name: path.read_bytes() for path in Path(n).iterdir()} for n in "15"]
    assert files[0] == files[1]
    assert len(np.unique(np.load("5/a.npy")["frame"])) == 90


def test_resume_seeks_and_checks_both_ends():
    clip = streams.make("h264-open.mp4")
    me_cli("estimate", clip, *QUICK, "-o", "whole.mvf", "-o", "whole.csv")
    me_cli("estimate", clip, *QUICK, "-o", "a.mvf", "--frames", 120)
    first_part = Path("a.mvf").read_bytes()
    told = summary("estimate", clip, *QUICK, "-o", "a.mvf", "-o", "a.csv", "--resume")
    assert (told["resumed_frames"], told["frames"]) == (120, 30)
    assert "from the key frame at 108" in told["decoding"]
    assert "only 0 and 119 were compared" in " ".join(told["notes"])
    for kind in ("mvf", "csv"):
        assert Path(f"a.{kind}").read_bytes() == Path(f"whole.{kind}").read_bytes()

    Path("a.mvf").write_bytes(first_part)
    streams.encode(clip, f"-vf negate=enable=gt(n\\,100) {streams.OPEN_H264}")
    line = refusal("estimate", clip, *QUICK, "-o", "a.mvf", "--resume", status=1)
    assert "as frame 119 shows" in line
    assert Path("a.mvf").read_bytes() == first_part


def test_nvdec_that_is_named_runs_or_fails():
    assert "auto|cpu|nvdec" in refusal("estimate", "a.mp4", "--decoder", "gpu", status=2)
    line = refusal("estimate", streams.make("mpeg2.ts"), "--decoder", "nvdec", status=1)
    assert "NVDEC cannot decode mpeg2.ts: only 4:2:0 H.264" in line
    for name in ("grey.mp4", "grey.ts"):
        streams.encode(name, f"-pix_fmt gray {streams.X264}", frames=3)
        assert "only 4:2:0 H.264" in refusal("estimate", name, "--decoder", "nvdec", status=1)
    assert summary("estimate", "mpeg2.ts", *QUICK, "--decoder", "auto")["decoder"] == "cpu"
