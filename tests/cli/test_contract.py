"""Which rows are written, in what order, and where."""

from pathlib import Path

import numpy as np
import pytest
from support import (
    HEADER,
    PAN,
    csv,
    inner,
    me_cli,
    pairs_of,
    pan,
    rows,
    summary,
    table,
    write_pgm,
    write_y4m,
)


def test_a_pan_is_found_on_a_grid_that_covers_the_picture(clip):
    text = csv(clip)
    assert text.splitlines()[0] == HEADER
    field = table(text)
    assert pairs_of(field) == [(n, n - 1) for n in range(1, 6)]
    grid = [
        (x, y, min(16, 88 - x), min(16, 56 - y)) for y in range(0, 56, 16) for x in range(0, 88, 16)
    ]
    assert field[["x", "y", "w", "h"]].tolist() == grid * 5
    assert set(inner(field)[["mvx", "mvy", "distortion"]].tolist()) == {(*PAN, 0)}


def test_rows_follow_the_references_as_asked_and_skip_those_that_do_not_exist(clip):
    expected = [(n, n + d) for n in range(6) for d in (2, -1, 1) if 0 <= n + d < 6]
    field = rows(clip, "--refs=2,-1,1")
    assert pairs_of(field) == expected
    field = inner(field)
    assert np.array_equal(field["mvx"], PAN[0] * (field["frame"] - field["ref"]))


def test_sixteen_references():
    offsets = ",".join(str(d) for d in range(-8, 9) if d)
    video = write_y4m("tiny.y4m", pan(17, 16, 16))
    assert len(rows(video, "--refs", offsets, "--start", 8, "--frames", 1)) == 16


@pytest.mark.parametrize("refs", ["-1", "-2,1", "3"])
@pytest.mark.parametrize(("start", "count"), [(0, 1), (1, 2), (3, 1), (5, 9)])
def test_a_slice_has_exactly_the_rows_of_the_whole_run(clip, refs, start, count):
    options = [clip, "--preset", "fast", f"--refs={refs}"]
    whole = csv(*options).splitlines()[1:]
    expected = [line for line in whole if start <= int(line.split(",")[0]) < start + count]
    assert csv(*options, "--start", start, "--frames", count).splitlines()[1:] == expected


@pytest.mark.parametrize("preset", ["fast", "balanced", "best", "smooth"])
def test_the_machine_does_not_change_the_field(footage, preset):
    options = [footage, "--preset", preset, "--frames", 3]
    expected = csv(*options, "--backend", "reference")
    for machine in ("--threads 1", "--threads 3 --batch 5", "--simd portable --batch 1"):
        assert csv(*options, "--backend", "cpu", *machine.split()) == expected, machine


def test_a_second_input_is_matched_frame_for_frame(clip):
    ahead = write_y4m("ahead.y4m", pan()[1:5])
    field = rows(ahead, "--reference", clip)
    assert pairs_of(field) == [(n, n) for n in range(4)]
    assert np.array_equal(field["cost"], rows(clip, "--frames", 5)["cost"])
    assert pairs_of(rows(clip, "--reference", ahead, "--refs=0,-2", "--start", 3)) == [
        (3, 3),
        (3, 1),
        (4, 2),
        (5, 3),
    ]


def test_a_pair_of_two_sizes_has_no_rows():
    video = write_pgm("sizes.pgm", pan(2) + pan(3, 40, 24) + pan(2))
    assert pairs_of(rows(video)) == [(1, 0), (3, 2), (4, 3), (6, 5)]
    result = summary("estimate", video)
    assert (result["frames"], result["pairs"], result["pairs_of_another_size"]) == (7, 4, 2)


@pytest.mark.parametrize("size", [(1, 1), (3, 70), (70, 3)])
def test_pictures_smaller_than_a_block(size):
    field = rows(write_pgm("small.pgm", [frame[: size[1], : size[0]] for frame in pan(2, 80, 80)]))
    assert (field["w"] * field["h"]).sum() == size[0] * size[1]


def test_a_single_frame_gives_files_with_no_rows():
    me_cli("estimate", write_y4m("one.y4m", pan(1)), "-o", "a.csv", "-o", "a.npy")
    assert Path("a.csv").read_text() == HEADER + "\n"
    assert np.load("a.npy").shape == (0,)


@pytest.mark.parametrize(
    "features",
    ["", "--candidates 3 --intra --consistency --fades", "--refs=-1,1 --bi", "--all-partitions"],
)
def test_npy_holds_the_rows_of_the_csv(clip, features):
    Path("a.npy").write_text("old")
    me_cli("estimate", clip, "--frames", 2, *features.split(), "-o", "a.csv", "-o", "a.npy")
    array, text = np.load("a.npy"), table(Path("a.csv").read_text())
    assert array.dtype.names == text.dtype.names
    assert array.tolist() == text.tolist()
    assert not list(Path().glob("*.partial"))


def test_an_option_overrides_the_preset_in_either_order(clip):
    for options in ("--subpel 2 --preset fast", "--preset fast --subpel 4 --subpel 2"):
        assert summary("estimate", clip, *options.split())["settings"]["subpel"] == 2
