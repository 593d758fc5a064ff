"""The options that add rows, columns and files."""

import json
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


@pytest.mark.parametrize(
    ("options", "columns"),
    [
        ("--candidates 2", ",rank,margin"),
        ("--refs=-1,1 --bi", ",bi"),
        ("--intra --consistency", ",intra,consistent"),
        ("--fades", ",weight,offset"),
        ("--partitions", ""),
        ("--all-partitions", ",chosen"),
    ],
)
def test_a_feature_adds_only_its_own_columns(clip, options, columns):
    assert csv(clip, "--frames", 2, *options.split()).splitlines()[0] == HEADER + columns


def test_ranks_follow_their_block_in_order_of_cost(clip):
    field = rows(
        clip, "--frames", 2, "--method", "full", "--range", 4, "--subpel", 1, "--candidates", 3
    )
    blocks = field.reshape(-1, 3)
    assert (blocks["rank"] == [0, 1, 2]).all()
    assert (np.diff(blocks["cost"]) >= 0).all()
    assert (blocks["cost"][:, 1] - blocks["cost"][:, 0] == blocks["margin"].T).all()


def test_unfilled_ranks_have_no_rows(clip):
    field = rows(clip, "--frames", 2, "--range", 0, "--candidates", 3)
    assert field[["rank", "margin"]].tolist() == [(0, -1)] * 24


def test_joint_rows_follow_where_two_references_exist(clip):
    field = rows(clip, "--refs=-1,1", "--bi", "--frames", 2)
    assert pairs_of(field) == [(0, 1), (1, 0), (1, 2), (1, 0), (1, 2)]
    assert field["bi"].tolist() == [0] * 72 + [1] * 48
    assert np.array_equal(field["cost"][72:96], field["cost"][96:])


def z_order(x, y):
    return sum((x >> bit & 1) << 2 * bit | (y >> bit & 1) << 2 * bit + 1 for bit in range(6))


def test_partitions_tile_the_picture_in_z_order(footage):
    options = [footage, "--frames", 2, "--preset", "fast"]
    split, everything = rows(*options, "--partitions"), rows(*options, "--all-partitions")
    areas = [tuple(map(int, area)) for area in split[["x", "y", "w", "h"]].tolist()]
    cover = np.zeros((142, 250), int)
    for x, y, w, h in areas:
        cover[y : y + h, x : x + w] += 1
    assert (cover == 1).all()
    assert areas == sorted(areas, key=lambda a: (a[1] // 64, a[0] // 64, z_order(a[0], a[1])))
    assert everything[everything["chosen"] == 1][HEADER.split(",")].tolist() == split.tolist()
    assert (everything["w"] * everything["h"]).sum() == 10 * cover.size


def test_a_hint_finds_what_the_search_misses():
    noise = np.random.default_rng(1).integers(0, 256, (32, 160), np.uint8)
    options = [write_pgm("jump.pgm", [noise, np.roll(noise, -70, 1)]), "--method", "ds"]
    assert rows(*options)["distortion"][0] > 0
    Path("hints.csv").write_text("frame,ref,x,y,w,h,mvx,mvy\n1,0,0,0,16,16,70,0\n")
    assert rows(*options, "--hints", "hints.csv")[["mvx", "distortion"]][0].tolist() == (70, 0)
    result = summary("estimate", *options, "--hints", "hints.csv", "--range", 8)
    assert result["skipped_hints"] == 1


def test_masked_samples_count_for_nothing():
    frames, mask = pan(2), np.zeros((56, 88), np.uint8)
    mask[20:28, 20:44] = 255
    frames[1] = np.where(mask, 0, frames[1]).astype(np.uint8)
    video = write_y4m("logo.y4m", frames)
    assert inner(rows(video))["distortion"].any()
    text = csv(video, "--mask", write_pgm("mask.pgm", [mask]))
    assert set(inner(table(text))[["mvx", "mvy", "distortion"]].tolist()) == {(*PAN, 0)}
    me_cli("bench", video, "--mask", "mask.pgm", "--resident", "-o", "bench.csv")
    assert Path("bench.csv").read_text() == text


def test_flo_has_a_vector_for_each_pixel(clip):
    me_cli("estimate", clip, "--frames", 2, "-o", "one.flo", "-o", "f%02d.flo")
    data = Path("one.flo").read_bytes()
    assert data == Path("f01.flo").read_bytes()
    assert data[:12] == b"PIEH" + np.array([88, 56], "<i4").tobytes()
    assert (np.frombuffer(data[12:], "<f4").reshape(56, 88, 2)[16:48, 16:80] == PAN).all()
    me_cli("estimate", clip, "--frames", 2, "--refs=-1,1", "-o", "r%d.flo")
    assert sorted(path.stem for path in Path().glob("r*.flo")) == ["r0_1", "r1_0", "r1_2"]


def test_a_part_sees_the_frames_that_show_a_flash_to_be_no_cut():
    frames = pan(8, 320, 192) + pan(2, 320, 192, seed=1)
    frames[3] = pan(1, 320, 192, seed=2)[0]
    clip = write_y4m("flash.y4m", frames)
    assert summary("estimate", clip, "--stats", "all.jsonl")["scene_cuts"] == 1
    lines = Path("all.jsonl").read_text().splitlines()
    assert [json.loads(line)["time"] for line in lines] == pytest.approx(np.arange(10) / 25)
    for start in (3, 4, 8):
        part = me_cli("estimate", clip, "--start", start, "--frames", 1, "--stats", "-")
        assert part.stdout.decode().splitlines() == [lines[start]]


def test_stats_have_a_line_for_each_frame():
    video = write_y4m("cut.y4m", pan(3, 320, 192) + pan(2, 320, 192, seed=5))
    options = ["estimate", video, "--preset", "fast", "--refs=1"]
    me_cli(*options, "--stats", "all.jsonl")
    lines = Path("all.jsonl").read_text().splitlines()
    stats = [json.loads(line) for line in lines]
    assert [(s["frame"], s["scene_cut"]) for s in stats] == [(n, n == 3) for n in range(5)]
    assert stats[1]["novelty"] < 0.71 < stats[3]["novelty"]
    assert (stats[1]["pan_x"], stats[1]["pan_y"]) == pytest.approx(PAN, abs=0.1)
    assert me_cli(*options, "--start", 3, "--stats", "-").stdout.decode().splitlines() == lines[3:]


def test_the_summary_notes_a_setting_that_misses_the_tuned_kernels(clip):
    deep = write_y4m("deep.y4m", [frame.astype("<u2") << 8 for frame in pan(2)], 16)
    (note,) = summary("estimate", deep, "--backend=cpu", "--metric=ssd")["notes"]
    assert "generic scorer" in note
    usual = "--partitions", "--filter=hevc", "--metric=satd", "--chroma"
    assert summary("estimate", clip, "--backend=cpu", *usual)["notes"] == []
