"""The native filter, in the ffmpeg that tools/ffmpeg/build.sh builds."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from drawings import MOVES, check_arrows, lumas, moving_square, probe, run
from filtering import LIKE_MESTIMATE, feed, ffmpeg_mvfield, prediction_psnr, refusal_of
from support import BUILD, PAN, ROOT, ffmpeg, me_cli, pan, rows, write_pgm, write_y4m

Y4M = "-strict -1 -f yuv4mpegpipe -"


def filtered(clip, graph):
    return ffmpeg_mvfield(f"-i {clip} -vf {graph} {Y4M}").stdout


def checksums(line):
    return ffmpeg_mvfield(f"{line} -f framemd5 -").stdout.decode().split("hash\n")[-1].splitlines()


def check_equal(vectors, expected):
    assert len(expected) > 0
    same = np.testing.assert_array_equal
    same(vectors["frame"], expected["frame"])
    same(vectors["source"], expected["ref"] - expected["frame"])
    same(vectors["motion_scale"], 4)
    same(vectors["flags"], 0)
    for axis, side in ("xw", "yh"):
        same(vectors[side], expected[side])
        same(vectors[f"dst_{axis}"], expected[axis] + expected[side] // 2)
        same(vectors[f"motion_{axis}"] / 4, expected[f"mv{axis}"])
        same(vectors[f"src_{axis}"] - vectors[f"dst_{axis}"], np.trunc(expected[f"mv{axis}"]))


def drifting(count=5, width=88, height=56):
    """A pan of one and a half pixels."""
    return [frame[::2, ::2].copy() for frame in pan(count, 2 * width, 2 * height)]


@pytest.mark.parametrize("count", [1, 2, 5])
@pytest.mark.parametrize("refs", ["-1", "-1|1", "3|-2"])
def test_every_frame_comes_out_with_its_time(count, refs):
    clip = write_y4m("clip.y4m", pan(count))
    untouched = checksums(f"-i {clip}")
    assert len(untouched) == count
    assert checksums(f"-i {clip} -vf mvfield=draw=none:refs={refs}") == untouched


@pytest.mark.parametrize(
    "pixel_format",
    [
        "yuv420p",
        "yuvj422p",
        "yuv411p",
        "yuv444p12le",
        "yuva420p",
        "nv12",
        "nv21",
        "p010le",
        "gray",
        "gray16le",
        "rgb24",
        "bgra",
        "rgb48le",
        "gbrp10le",
    ],
)
def test_the_pixel_format_is_kept(pixel_format):
    raw = f"-f rawvideo -pix_fmt {pixel_format}"
    ffmpeg(f"{raw} in.raw", write_y4m("clip.y4m", pan(3)))
    source = f"-noauto_conversion_filters {raw} -s 88x56 -i in.raw"
    untouched = checksums(source)
    assert checksums(f"{source} -vf mvfield=draw=none") == untouched
    arrows = checksums(f"{source} -vf mvfield")
    assert [a == b for a, b in zip(arrows, untouched, strict=True)] == [True, False, False]
    # The content moves left and down, which is green.
    flow = "mvfield=draw=flow:opacity=1:scale=32"
    ffmpeg_mvfield(f"{source} -vf {flow} {raw} out.raw")
    ffmpeg(f"{raw} -s 88x56 -i out.raw -f rawvideo -pix_fmt rgb24 out.rgb")
    colour = np.fromfile("out.rgb", np.uint8).reshape(3, 56, 88, 3)[1, 24, 40]
    assert np.abs(colour - np.array(0 if "gray" in pixel_format else (0, 255, 84))).max() < 16


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("refs=-1|1", "--refs=-1,1"),
        ("refs=2|-3:preset=best:metric=satd", "--refs=2,-3 --preset best --metric satd"),
        ("partitions=1:threads=2", "--partitions"),
        ("batch=3:threads=2:refs=-1|2", "--refs=-1,2"),
        ("preset=smooth:limit_x=-1|0.5:top_8_bits=1", "--preset smooth --limit-x=-1:0.5"),
        ("method=esa:mb_size=8:search_param=5", "--method full --block 8 --range 5"),
        ("epzs:32:9", "--method epzs --block 32 --range 9"),
    ],
)
def test_the_side_data_equals_the_command_lines_vectors(options, words):
    frames = drifting()
    vectors, count = feed(f"mvfield={options}", frames)
    assert count == len(frames)
    check_equal(vectors, rows(write_pgm("clip.pgm", frames), *words.split()))
    assert np.any(vectors["motion_x"] % 4 != 0)


def test_the_size_may_change():
    frames = drifting(3) + drifting(1, 40, 40) + drifting(3, 120, 72)
    vectors, count = feed("mvfield=refs=-1|1", frames)
    assert count == len(frames)
    check_equal(vectors, rows(write_pgm("clip.pgm", frames), "--refs=-1,1"))


@pytest.mark.parametrize(
    ("before", "graph"), [("", "mvfield"), ("-reinit_filter 0", "mvfield=refs=-1|1,scale=88:56")]
)
def test_ffmpeg_keeps_every_frame_through_a_change_of_size(before, graph):
    ffmpeg("small.h264", write_y4m("small.y4m", pan(4)))
    ffmpeg("large.h264", write_y4m("large.y4m", pan(4, 128, 96)))
    Path("both.h264").write_bytes(Path("small.h264").read_bytes() + Path("large.h264").read_bytes())
    assert len(checksums(f"{before} -i both.h264 -vf {graph} -fps_mode passthrough")) == 8


def test_the_bottom_rows_of_1080p_have_vectors():
    vectors, _ = feed("mvfield=preset=fast:draw=none", pan(2, 1920, 1080))
    bottom = vectors[vectors["dst_y"] == 1076]
    assert list(bottom["h"]) == [8] * 120
    assert np.median(bottom["motion_x"]) == 12


@pytest.mark.parametrize("mode", ["arrows", "flow", "cost", "blocks", "residual"])
def test_ten_bit_drawings_equal_the_command_lines(mode):
    clip = write_y4m("deep.y4m", [frame.astype(np.uint16) * 4 + 1 for frame in drifting()], 10)
    header, _, frames = filtered(clip, f"mvfield=draw={mode}:refs=-1|1").partition(b"\n")
    assert b"C420p10" in header
    ours = me_cli("draw", clip, "--draw", mode, "--refs=-1,1", "-o", "-").stdout
    assert frames == ours.partition(b"\n")[2]


@pytest.mark.parametrize("move", MOVES)
def test_the_arrow_lies_on_a_moving_square_and_points_its_way(move):
    frames = moving_square(move)
    check_arrows(frames[1], lumas(filtered(write_y4m("square.y4m", frames), "mvfield"))[1], move)


def test_codecview_draws_the_vectors():
    frames = moving_square((8, 0))
    graph = "mvfield=draw=none,codecview=mv_type=fp"
    after = lumas(filtered(write_y4m("square.y4m", frames), graph))[1]
    assert (after != frames[1])[72, 81:88].all()  # Up to the centre of the block at (80, 64).


def test_the_timeline_switches_it_off():
    frames = pan(4)
    after = lumas(filtered(write_y4m("clip.y4m", frames), "mvfield=refs=1:enable='eq(n,1)'"))
    same = [np.array_equal(a, b) for a, b in zip(after, frames, strict=True)]
    assert same == [True, False, True, True]


def metadata(clip, options):
    """The values of each key, frame by frame."""
    filtered(clip, f"mvfield=draw=none:{options},metadata=print:file=metadata.txt")
    values = {}
    for key, value in re.findall(r"lavfi\.mvfield\.(\w+)=(.*)", Path("metadata.txt").read_text()):
        values.setdefault(key, []).append(float(value))
    return values


@pytest.fixture
def two_shots():
    return write_y4m("cut.y4m", pan(3, 320, 192) + pan(3, 320, 192, seed=1))


@pytest.mark.parametrize("refs", ["-1", "2"])
def test_metadata_gives_cuts_and_global_motion(two_shots, refs):
    values = metadata(two_shots, f"refs={refs}")
    assert values["scene_cut"] == [0, 0, 0, 1, 0, 0]
    for frame in (1, 2, 4, 5):
        motion = [values[key][frame] for key in ("pan_x", "pan_y", "zoom", "rotation")]
        assert motion == pytest.approx([*PAN, 1, 0], abs=0.05)
    assert metadata(two_shots, "stats=none") == {}


def test_a_flash_is_no_cut_unless_no_frame_may_wait():
    frames = pan(6, 320, 192)
    frames[2] = pan(1, 320, 192, seed=2)[0]
    clip = write_y4m("flash.y4m", frames)
    assert metadata(clip, "stats=quick")["scene_cut"] == [0] * 6
    assert metadata(clip, "batch=1")["scene_cut"] == [0, 0, 1, 0, 0, 0]


def test_full_metadata_equals_the_command_lines_stats(two_shots):
    values = metadata(two_shots, "stats=full:preset=fast")
    me_cli("estimate", two_shots, "--stats", "stats.jsonl")
    stats = [json.loads(line) for line in Path("stats.jsonl").read_text().splitlines()]
    for key in stats[0].keys() - {"frame", "weight", "offset"}:
        assert values[key] == pytest.approx([float(frame[key]) for frame in stats], abs=1e-3)


def test_it_has_every_option_of_the_tables():
    usage = me_cli("draw", "--help").stdout.decode()
    tables = re.findall(r"^  --([\w-]+)", usage[usage.index("Drawing:") :], re.MULTILINE)
    assert {"draw", "limit-x", "backend"} < set(tables)
    listed = ffmpeg_mvfield("-h filter=mvfield").stdout.decode()
    missing = {name for name in tables if f" {name.replace('-', '_')} " not in listed}
    assert missing <= {"bi", "threads"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("draw=lines", "arrows|flow"),
        ("mb_size=256", "4..64"),
        ("refs=0", "refs takes"),
        ("refs=-1|-1", "refs takes"),
        ("refs=1|", "refs takes"),
        ("refs=-65", "refs takes"),
        ("qp=20:lambda=9", "lambda"),
    ],
)
def test_a_wrong_option_is_refused(options, cause):
    clip = write_y4m("clip.y4m", pan(2))
    log = refusal_of(f"-i {clip} -vf mvfield={options} -f null -")
    assert cause in log.splitlines()[0]


@pytest.mark.parametrize(
    ("name", "codecs"), [("mp4", "h264 aac"), ("mkv", "h264 ac3"), ("webm", "vp9 opus")]
)
def test_everyday_files_go_in_and_out(name, codecs):
    ffmpeg(f"-f lavfi -i sine=d=0.24 in.{name}", write_y4m("clip.y4m", pan()))
    ffmpeg_mvfield(f"-i in.{name} -vf mvfield -fps_mode passthrough out.{name}")
    assert probe(f"out.{name}", "stream=codec_name") == codecs.split()
    assert probe(f"out.{name}", "frame=width").count("88") == 6


def test_it_predicts_better_than_mestimate():
    clip = BUILD / "cockatoo.mp4"
    if not clip.exists():
        pytest.skip("needs the cockatoo.mp4 that check.sh extracts")
    frames = lumas(ffmpeg_mvfield(f"-i {clip} -frames:v 4 -pix_fmt gray {Y4M}").stdout)
    theirs = prediction_psnr("mestimate=epzs:search_param=32", frames)
    assert prediction_psnr(LIKE_MESTIMATE, frames) > theirs


def test_patching_a_tree_twice_adds_the_filter_once():
    filters = Path("tree/libavfilter")
    filters.mkdir(parents=True)
    script = ROOT / "tools" / "ffmpeg" / "build.sh"
    assert b"not a source tree" in run(script, "--patch-only", "tree", status=1).stderr
    for name in ["version_major.h", "allfilters.c", "Makefile"]:
        lines = (BUILD / "ffmpeg/source/libavfilter" / name).read_text().splitlines(keepends=True)
        (filters / name).write_text("".join(line for line in lines if "mvfield" not in line))
    for _ in range(2):
        assert b"--enable-filter=mvfield" in run(script, "--patch-only", "tree").stdout
    assert (filters / "allfilters.c").read_text().count("ff_vf_mvfield") == 1
    assert (filters / "Makefile").read_text().count("vf_mvfield.o") == 1
    assert (filters / "vf_mvfield.c").exists()
