"""The streams decode to what x265 reconstructed, and depend on our decisions."""

from pathlib import Path

import numpy as np
import pytest
from encoding import decoded, encode, luma_psnr, me_encode, moving, output_of
from support import needs_ffmpeg, texture, write_y4m


def round_trip(line):
    summary = encode(f"{line} -o out.hevc --recon recon.yuv")
    assert decoded("out.hevc") == Path("recon.yuv").read_bytes()
    assert summary["bytes"] == Path("out.hevc").stat().st_size
    return summary


def frame_types():
    listing = output_of("ffprobe -v error -show_entries frame=pict_type -of csv=p=0 out.hevc")
    return "".join(letter for letter in listing.decode() if letter.isalpha())


@needs_ffmpeg
@pytest.mark.parametrize(
    ("options", "types"),
    [
        ("--preset ultrafast --tune psnr --x265-params bframes=3", "IBBBPBBBPBBBP"),
        ("--preset medium", "IBBBBBBBPBBBP"),
        ("--preset veryslow --keyint 6", "IBBBBPIBBBBPI"),
        ("--tune zerolatency", "IPPPPPPPPPPPP"),
        ("--tune grain", "IBBBBBBBPBBBP"),
        ("--keyint 1 --frames 3", "III"),
    ],
)
def test_ffmpeg_decodes_the_reconstruction(options, types):
    frames = moving(13)[: len(types)]
    round_trip(f"{write_y4m('clip.y4m', frames)} --crf 24 {options}")
    assert frame_types() == types
    assert luma_psnr("recon.yuv", frames) > 30


@needs_ffmpeg
@pytest.mark.parametrize(
    ("size", "layout", "samples", "preset"),
    [
        ((34, 50), "yuv420p", 1.5, "ultrafast"),
        ((74, 66), "yuv420p10le", 1.5, "medium"),
        ((66, 67), "yuv422p12le", 2, "ultrafast"),
        ((71, 65), "yuv444p", 3, "medium"),
        ((67, 81), "gray", 1, "medium"),
        ((64, 64), "yuv420p", 1.5, "slow"),
        ((32, 130), "yuv420p", 1.5, "medium"),
        ((130, 46), "yuv420p", 1.5, "ultrafast"),
    ],
)
def test_sizes_depths_and_layouts(size, layout, samples, preset):
    width, height = size
    shift = int(layout[-4:-2]) - 8 if layout.endswith("le") else 0
    kind = np.uint16 if shift else np.uint8
    frames = [np.resize(luma, int(luma.size * samples)) for luma in moving(5, width, height)]
    source = np.concatenate(frames).astype(kind) << shift
    source.tofile("clip.yuv")
    round_trip(f"clip.yuv --size {width}x{height} --pix-fmt {layout} --preset {preset} --crf 18")
    assert np.abs(np.fromfile("recon.yuv", kind) - source.astype(float)).mean() < 5 << shift


@needs_ffmpeg
@pytest.mark.parametrize("step", [(50, 0), (0, 50)])
def test_spoilt_vectors_double_a_fast_pan(step):
    write_y4m("pan.y4m", moving(9, 448, 448, step))
    line = "pan.y4m --preset ultrafast --tune psnr --crf 27 --lookahead 0 --vectors"
    ours = round_trip(f"{line} searched")["bytes"]
    assert round_trip(f"{line} zero")["bytes"] > 2 * ours
    assert round_trip(f"{line} random")["bytes"] > 2 * ours


@needs_ffmpeg
@pytest.mark.parametrize("cut", [5, 6, 7, 8])
def test_a_cut_starts_a_key_frame(cut):
    write_y4m("clip.y4m", moving(cut, 256, 192) + moving(5, 256, 192, seed=7))
    round_trip("clip.y4m --preset ultrafast")
    assert [n for n, kind in enumerate(frame_types()) if kind == "I"] == [0, cut]


@needs_ffmpeg
def test_a_flash_starts_no_key_frame():
    frames = moving(14, 256, 192)
    frames[6] = moving(1, 256, 192, seed=7)[0]
    write_y4m("flash.y4m", frames)
    assert encode("flash.y4m -o a.hevc --preset ultrafast")["key_frames"] == 1


def test_a_fade_is_weighted():
    frames = [(texture(128, 96) * (1 - n / 12)).astype(np.uint8) for n in range(5)]
    summary = round_trip(f"{write_y4m('fade.y4m', frames)} --tune zerolatency --crf 24")
    assert summary["weighted_frames"] == 4
    assert luma_psnr("recon.yuv", frames) > 33


def test_a_change_of_colour_alone_is_not_skipped():
    luma = texture(128, 96).ravel()
    colours = [128, 60, 200, 90, 128]
    frames = [np.append(luma, np.full(luma.size // 2, colour, np.uint8)) for colour in colours]
    np.array(frames).tofile("clip.yuv")
    assert encode("clip.yuv --size 128x96 -o out.hevc --recon recon.yuv")["b_frames"] == 3
    chroma = np.fromfile("recon.yuv", np.uint8).reshape(5, -1)[:, luma.size :]
    assert chroma.mean(axis=1) == pytest.approx(colours, abs=3)


def test_a_frame_that_others_copy_is_coded_more_finely():
    frames = [texture(128, 96)] * 9
    write_y4m("still.y4m", frames)
    quality = {}
    for lookahead in (0, 8):
        encode(f"still.y4m -o out.hevc --recon recon.yuv --lookahead {lookahead}")
        quality[lookahead] = luma_psnr("recon.yuv", frames)
    assert quality[8] > quality[0] + 2


@pytest.mark.parametrize(
    "options",
    ["--preset ultrafast", "--preset slow --bitrate 90 --vbv-maxrate 99 --vbv-bufsize 60"],
)
def test_threads_do_not_change_the_stream(options):
    clip = write_y4m("clip.y4m", moving(21, 160, 96))
    encode(f"{clip} -o two.hevc {options} --threads 2")
    assert me_encode(f"{clip} -o - {options} --threads 4").stdout == Path("two.hevc").read_bytes()


def test_the_back_end_does_not_change_the_stream():
    line = f"{write_y4m('clip.y4m', moving(3, 64, 48))} -o - --preset ultrafast --backend"
    assert me_encode(f"{line} reference").stdout == me_encode(f"{line} cpu").stdout


@needs_ffmpeg
def test_the_prefilter_makes_noisy_video_smaller_and_no_worse():
    noise = np.random.default_rng(0).normal(0, 3, (17, 96, 128))
    frames = (np.array(moving(17, step=(1, 1))) + noise).clip(0, 255).astype(np.uint8)
    line = f"{write_y4m('clip.y4m', frames)} --crf 26 --tune psnr"
    plain = round_trip(f"{line} --prefilter off")
    psnr = luma_psnr("recon.yuv", frames)
    filtered = round_trip(line)
    assert (plain["filtered_frames"], filtered["filtered_frames"]) == (0, 17 - filtered["b_frames"])
    assert filtered["bytes"] < plain["bytes"]
    assert luma_psnr("recon.yuv", frames) > psnr
    for options, filters in (
        ("grain", False),
        ("zerolatency", False),
        ("grain --prefilter on", True),
    ):
        assert (encode(f"{line} -o out.hevc --tune {options}")["filtered_frames"] > 0) == filters


@needs_ffmpeg
@pytest.mark.parametrize(
    "parameters",
    [
        "rect=1:max-merge=5:ref=5:b-intra=1",
        "rect=1:ctu=16:qg-size=16:ref=1:b-pyramid=0:bframes=16",
        "no-sao:deblock=-2,-2:aq-mode=3:psy-rd=1:tskip=1:hash=1:aud=1:repeat-headers=1",
        "aq-mode=1:cutree=0:weightp=0:min-cu-size=16:keyint=-1:constrained-intra=1:nr-inter=100",
    ],
)
def test_the_parameters_that_are_allowed_keep_the_stream_sound(parameters):
    frames = moving(13)
    round_trip(f"{write_y4m('clip.y4m', frames)} --crf 22 --x265-params {parameters}")
    assert luma_psnr("recon.yuv", frames) > 30


def test_a_parameter_that_does_nothing_gets_a_note():
    clip = write_y4m("clip.y4m", moving(2))
    (note,) = encode(f"{clip} -o out.mkv --x265-params me=star:subme=5")["notes"]
    assert note.endswith("ignores x265's me, subme")


@needs_ffmpeg
@pytest.mark.parametrize(("depth", "coded"), [(8, 10), (10, 8)])
def test_the_depth_can_be_chosen(depth, coded):
    frames = np.array(moving(3))
    clip = write_y4m("clip.y4m", frames.astype(np.uint16) << 2 if depth > 8 else frames, depth)
    summary = round_trip(f"{clip} --crf 10 --output-depth {coded}")
    assert f"{depth} bits are encoded as {coded}" in summary["notes"][0]
    luma = np.fromfile("recon.yuv", np.uint16 if coded > 8 else np.uint8)[: frames[0].size]
    assert np.abs(luma / 2 ** (coded - 8) - frames[0].ravel()).mean() < 1.5


@pytest.mark.parametrize(
    ("name", "options"),
    [("a_64x64_422.yuv", ""), ("a_422.yuv", "--size 64x64"), ("a_64x64.yuv", "--pix-fmt yuv422p")],
)
def test_a_raw_name_tells_what_the_options_do_not(name, options):
    Path(name).write_bytes(bytes(3 * 64 * 64 * 2))
    summary = encode(f"{name} {options} -o /dev/null --preset ultrafast --backend cpu")
    assert (summary["frames"], summary["backend"], summary["backend_warning"]) == (3, "cpu", "")
    assert "from the name" in summary["notes"][0]
