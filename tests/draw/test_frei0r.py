"""The frei0r plugin, in the system's own ffmpeg."""

import os
import shutil

import numpy as np
import pytest
from drawings import MOVES, check_arrows, lumas, moving_square, run
from support import BUILD, SANITIZED, pan, write_y4m

PLUGINS = BUILD / "lib" / "frei0r-1"


@pytest.fixture(autouse=True, scope="module")
def _needs_the_plugin():
    if SANITIZED:
        pytest.skip("a stock ffmpeg cannot load a plugin that is built with sanitizers")
    if not ((PLUGINS / "mvfield.so").exists() and shutil.which("ffmpeg")):
        pytest.skip("needs frei0r.h and ffmpeg")
    if b" frei0r " not in run("ffmpeg", "-filters").stdout:
        pytest.skip("this ffmpeg has no frei0r")


def filtered(frames, graph):
    clip = write_y4m("in.y4m", frames)
    words = f"ffmpeg -v error -nostdin -i {clip} -vf {graph} -pix_fmt yuv420p -f yuv4mpegpipe -"
    result = run(*words.split(), env={**os.environ, "FREI0R_PATH": str(PLUGINS)})
    return lumas(result.stdout), result.stderr.decode()


def plugin(options):
    return f"frei0r=filter_name=mvfield:filter_params='{options}'"


@pytest.mark.parametrize("move", MOVES)
def test_the_arrow_lies_on_a_moving_square_and_points_its_way(move):
    frames = moving_square(move)
    before, _ = filtered(frames, "format=rgba")
    check_arrows(before[1], filtered(frames, "frei0r=mvfield")[0][1], move)


def test_padding_works_round_the_stride_fault():
    frames = moving_square(MOVES[0], width=202)
    before, _ = filtered(frames, "format=rgba")
    after, _ = filtered(frames, "pad=ceil(iw/16)*16:ih,frei0r=mvfield,crop=202:ih:0:0")
    check_arrows(before[1], after[1], MOVES[0])


@pytest.mark.parametrize("count", [1, 4])
def test_none_gives_every_frame_back(count):
    frames = pan(count, 96)
    after, log = filtered(frames, plugin("draw=none,preset=fast,min_length=1,fades"))
    assert np.array_equal(after, filtered(frames, "format=rgba")[0])
    assert log == ""


@pytest.mark.parametrize("options", ["draw=lines", "chroma"])
def test_a_wrong_option_is_reported_once_and_loses_no_frame(options):
    frames = pan(4, 96)
    after, log = filtered(frames, plugin(options))
    assert np.array_equal(after, filtered(frames, "format=rgba")[0])
    (line,) = log.splitlines()
    assert line.startswith("mvfield: ")
    assert options.partition("=")[0] in line
