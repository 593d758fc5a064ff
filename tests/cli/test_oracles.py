"""Programs that share no code with the engine agree with it."""

import platform
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import BUILD, ME_CLI, SANITIZED, csv, ffmpeg, me_cli, rows, summary, table

from judge import judge, read_y4m  # isort: skip


@pytest.mark.parametrize(
    "options",
    [
        "--preset fast",
        "--preset balanced",
        "--preset best",
        "--preset smooth --overlap 0",
        "--method full --range 8",
        "--block 32x8 --refs=-2,1",
    ],
)
def test_the_judge_finds_no_wrong_distortion(footage, options):
    me_cli("estimate", footage, *options.split(), "-o", "a.csv")
    assert judge(footage, Path("a.csv"))["wrong"] == 0


def test_the_judge_notices_a_wrong_distortion(footage):
    field = rows(footage, "--preset", "fast")
    field["distortion"][7] += 1
    np.savetxt("a.csv", field, delimiter=",", header=",".join(field.dtype.names), comments="")
    assert judge(footage, Path("a.csv"))["wrong"] == 1


def test_the_summary_has_the_judges_psnr(footage):
    result = summary("estimate", footage, "--psnr-every", 1, "-o", "a.csv")
    me_cli("estimate", footage, "--range", 0, "-o", "still.csv")
    for key, vectors in (("psnr", "a.csv"), ("psnr_uncompensated", "still.csv")):
        assert result[key] == pytest.approx(judge(footage, Path(vectors))["psnr"], abs=1e-3)


def sad(frames, block, vector):
    n, x, y, mvx, mvy = map(int, vector)
    match = frames[n - 1][y + mvy : y + mvy + block, x + mvx : x + mvx + block]
    return np.abs(frames[n][y : y + block, x : x + block].astype(int) - match).sum()


@pytest.mark.parametrize(("block", "reach"), [(8, 7), (16, 16), (32, 9)])
def test_full_finds_the_sad_of_ffmpegs_esa(footage, block, reach):
    oracle = BUILD / "tests" / "mestimate_oracle"
    if not oracle.exists():
        pytest.skip("needs libavfilter's headers")
    # mestimate ignores partial blocks, and drops its last frame.
    ffmpeg("-vf crop=224:128 whole.y4m", footage)
    search = f"mestimate=esa:mb_size={block}:search_param={reach}"
    graph = f"movie=whole.y4m,tpad=stop=1:stop_mode=clone,copy,{search},buffersink@out"
    theirs = table(subprocess.check_output([oracle, graph], text=True))
    options = f"--method full --edge inside --subpel 1 --lambda 0 --block {block} --range {reach}"
    ours = rows("whole.y4m", *options.split())
    frames, _ = read_y4m(Path("whole.y4m"))
    assert ours[["frame", "x", "y"]].tolist() == theirs[["frame", "x", "y"]].tolist()
    assert ours["distortion"].tolist() == [sad(frames, block, vector) for vector in theirs]


@pytest.mark.skipif(
    SANITIZED or platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"),
    reason="needs qemu-user on x86-64, and a build without sanitizers",
)
@pytest.mark.parametrize(
    "options", ["", "--preset best --metric satd", "--method full --range 8", "--preset smooth"]
)
@pytest.mark.parametrize(
    ("processor", "instructions"), [("Penryn", b"sse41"), ("core2duo", b"portable")]
)
def test_an_old_processor_gives_the_same_field(clip, options, processor, instructions):
    old = ["qemu-x86_64", "-cpu", processor, ME_CLI]
    words = [clip, "--frames", 3, "--backend", "cpu", *options.split()]
    assert csv(*words, program=old) == csv(*words)
    assert instructions in me_cli("estimate", *words, program=old).stdout
