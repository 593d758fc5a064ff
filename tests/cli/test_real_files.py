"""Files as other programs write them, under the names that people give them."""

import json
import os
import shutil
import subprocess
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from support import (
    HEADER,
    csv,
    ffmpeg,
    ffmpeg_release,
    me_cli,
    needs_ffmpeg,
    pairs_of,
    pan,
    planes,
    refusal,
    rows,
    summary,
    write_pgm,
    write_y4m,
)


def write_raw(name, frames):
    Path(name).write_bytes(b"".join(map(planes, frames)))
    return name


def notes_on(*words):
    return " ".join(summary("estimate", *words)["notes"])


@pytest.mark.parametrize(
    "header",
    [
        "C420jpeg A0:0 H19 F30000:1001 W19",
        "W19 H19",
        "W19 H19 " + " ".join(f"XVENDOR{n}=W8,H8,C444" for n in range(40)),
    ],
    ids=["any order", "no C", "long"],
)
def test_y4m_headers(header):
    frames = pan(3, 19, 19)
    stored = [frame.tobytes() + bytes(200) for frame in frames]
    assert len(stored[0]) == 561
    start = f"YUV4MPEG2 {header}\n".encode()
    Path("a.y4m").write_bytes(b"FRAME Ip XNOTE=FRAME\n".join([start, *stored]))
    assert csv("a.y4m") == csv(write_pgm("a.pgm", frames))
    assert notes_on("a.y4m") == ""


@pytest.mark.parametrize("tag", [b"It", b"Ib", b"Im"])
def test_interlaced_frames_are_searched_whole_with_a_note(clip, tag):
    Path("fields.y4m").write_bytes(clip.read_bytes().replace(b"Ip", tag, 1))
    assert csv("fields.y4m") == csv(clip)
    assert b"interlaced; frames are searched whole" in me_cli("estimate", "fields.y4m").stdout


def test_twelve_bits_are_never_read_as_eight(clip):
    deep = write_y4m("deep.y4m", [frame.astype("<u2") << 4 for frame in pan()], 12)
    assert summary("estimate", deep)["depth"] == 12
    still = ["--range", 0, "--subpel", 1]
    assert (rows(deep, *still)["distortion"] == 16 * rows(clip, *still)["distortion"]).all()


@pytest.mark.parametrize(
    ("name", "size", "depth", "taken"),
    [
        ("clip_88x56_50.yuv", (88, 56), 8, "--size 88x56"),
        ("CLIP88X56.YUV", (88, 56), 8, "--size 88x56"),
        ("foreman_qcif.yuv", (176, 144), 8, "--size 176x144"),
        ("a 88x56 10bit.yuv", (88, 56), 10, "--size 88x56 --pix-fmt yuv420p10le"),
        ("cif-crop.88x56.i420", (88, 56), 8, "--size 88x56 --pix-fmt yuv420p"),
    ],
)
def test_a_raw_file_is_described_by_its_name(name, size, depth, taken):
    frames = [frame.astype("u1" if depth == 8 else "<u2") for frame in pan(2, *size)]
    assert csv(write_raw(name, frames)) == csv(write_y4m("a.y4m", frames, depth))
    assert f"took {taken} from the name" in notes_on(name)


def test_an_assumed_pixel_format_is_noted():
    assert "assumed --pix-fmt yuv420p" in notes_on(write_raw("a_88x56.yuv", pan(2)))
    assert "assumed" not in notes_on("a_88x56.yuv", "--pix-fmt", "yuv420p")


@pytest.mark.parametrize("name", ["mask.gray", "mask_y8.yuv", "mask.yuv", "mask.pgm"])
def test_a_mask_is_raw_only_if_its_name_says_so(clip, name):
    mask = 255 * (pan(1)[0] > 128).astype("u1")
    expected = csv(clip, "--mask", write_pgm("mask.pgm", [mask]))
    if name != "mask.pgm":
        Path(name).write_bytes(planes(mask) if name == "mask.yuv" else mask.tobytes())
    raw = [write_raw("a.yuv", pan()), "--size", "88x56", "--pix-fmt", "yuv420p"]
    assert csv(*raw, "--mask", name) == expected != csv(clip)


def test_options_outrank_the_name_which_also_gives_the_rate(clip):
    name = write_raw("clip_176x112_50.yuv", pan())
    assert csv(name, "--size", "88X56") == csv(clip)
    video = me_cli("compensate", name, "--size", "88x56", "-o", "-").stdout
    assert video.startswith(b"YUV4MPEG2 W88 H56 F50:1")
    assert "--size" in refusal("estimate", write_raw("88x56_from_176x112.yuv", pan()), status=2)


def test_a_length_that_does_not_fit_names_what_would():
    name = write_raw("clip.yuv", pan(5, 176, 144))
    assert "fits --size 176x144" in refusal("estimate", name, status=2)
    assert "--size 176x144" in refusal("estimate", name, "--size", "352x288", status=1)
    wrong = [name, "--size", "qcif", "--pix-fmt", "yuv444p"]
    assert "fits --pix-fmt yuv420p" in refusal("estimate", *wrong, status=1)
    assert "not hold a whole number" in notes_on(*wrong, "--frames", 2)


def test_yv12_has_cr_first(clip):
    stored = (f.tobytes() + f[1::2, 1::2].tobytes() + f[::2, ::2].tobytes() for f in pan())
    Path("a.yuv").write_bytes(b"".join(stored))
    me_cli("compensate", "a.yuv", "--size", "88x56", "--pix-fmt", "YV12", "-o", "b.yuv")
    me_cli("compensate", clip, "-o", "c.yuv")
    assert Path("b.yuv").read_bytes() == Path("c.yuv").read_bytes()


@needs_ffmpeg
@pytest.mark.parametrize(
    ("written", "named"),
    [("nv21", "NV21"), ("yuyv422", "YUY2"), ("yuv420p10be", "yuv420p10be"), ("rgb24", "rgb24")],
)
def test_other_raw_layouts_come_through_ffmpeg(clip, written, named):
    ffmpeg(f"-f rawvideo -pix_fmt {written} a_88x56.yuv", clip)
    ffmpeg(f"-f rawvideo -pix_fmt {written} -s 88x56 -i a_88x56.yuv -c:v rawvideo a.nut")
    words = ["a_88x56.yuv", "--pix-fmt", named, "--chroma"]
    assert csv(*words) == csv("a.nut", "--chroma")
    assert csv(shutil.copy("a_88x56.yuv", f"a_88x56_{named}.raw"), "--chroma") == csv(*words)
    os.truncate("a_88x56.yuv", Path("a_88x56.yuv").stat().st_size - 1)
    assert "at frame 5" in refusal("estimate", *words, status=1)


@pytest.mark.parametrize("pixels", ["gray10le", pytest.param("yuva444p10le", marks=needs_ffmpeg)])
def test_samples_above_the_depth_are_an_error(pixels):
    Path("a_8x8.yuv").write_bytes(b"\0\4" * 256)
    assert "more than 10 bits" in refusal("estimate", "a_8x8.yuv", "--pix-fmt", pixels, status=1)


@needs_ffmpeg
@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_audio_and_cover_art_may_come_first(clip, name):
    ffmpeg("-f lavfi -i testsrc=320x240 -frames:v 1 cover.png")
    inputs = f"-f lavfi -i sine=d=0.2 -i cover.png -i {clip} -map 0 -map 1 -map 2"
    ffmpeg(f"{inputs} -c:v:0 copy -disposition:v:0 attached_pic+default -qp 0 {name}")
    assert csv(name) == csv(clip)


@needs_ffmpeg
def test_a_palette_is_searched_by_its_colours():
    ffmpeg(f"-f pgm_pipe -i {write_pgm('grey.pgm', pan(3))} -pix_fmt pal8 p%d.png")
    ffmpeg("-i p%d.png -pix_fmt rgb24 r%d.png")
    assert csv("p%d.png") == csv("r%d.png")


@needs_ffmpeg
def test_a_stream_may_change_size(clip):
    small = write_y4m("small.y4m", pan(3, 48, 32))
    ffmpeg("-qp 0 a.264", clip)
    ffmpeg("-qp 0 b.264", small)
    Path("ab.264").write_bytes(Path("a.264").read_bytes() + Path("b.264").read_bytes())
    field = rows("ab.264")
    assert [frame for frame, _ in pairs_of(field)] == [1, 2, 3, 4, 5, 7, 8]
    assert (field[field["frame"] > 6]["cost"] == rows(small)["cost"]).all()
    assert summary("estimate", "ab.264")["pairs_of_another_size"] == 1


@needs_ffmpeg
def test_numbered_images_start_anywhere_but_skip_nothing():
    grey = write_pgm("grey.pgm", pan(4))
    ffmpeg(f"-f pgm_pipe -i {grey} -start_number 98 50%%_%03d.png")
    assert csv("50%_%03d.png") == csv(grey)
    Path("50%_100.png").unlink()
    assert "from 50%_099.png to 50%_101.png" in refusal("estimate", "50%_%03d.png", status=1)
    assert "no file matches" in refusal("estimate", "50%_%04d.png", status=1)


@needs_ffmpeg
@pytest.mark.parametrize("name", ["a.mkv", "a.ts", "a.nut"])
def test_a_hole_in_a_container_is_reported_and_no_frame_slips(name):
    clip = write_y4m("clip.y4m", pan(30))
    ffmpeg(f"-c:v libx264 -g 1 -qp 0 -cluster_size_limit 1 {name}", clip)
    data = bytearray(Path(name).read_bytes())
    data[len(data) // 2 : len(data) * 3 // 4] = bytes(len(data) * 3 // 4 - len(data) // 2)
    Path(name).write_bytes(data)
    assert "damaged" in refusal("estimate", name, "-o", "a.csv", "--threads", 1, status=1)
    assert Path("a.csv.partial").read_text().startswith(csv(clip, "--frames", 10))


@needs_ffmpeg
@pytest.mark.parametrize("threads", [1, 4])
def test_a_bad_checksum_is_reported_at_its_frame(threads):
    clip = write_y4m("clip.y4m", pan(9))
    ffmpeg("-c:v ffv1 -level 3 -g 1 a.mkv", clip)
    data = bytearray(Path("a.mkv").read_bytes())
    data[len(data) // 2] ^= 0xFF
    Path("a.mkv").write_bytes(data)
    words = ["a.mkv", "--threads", threads]
    assert "at frame 4 (slice CRC" in refusal("estimate", *words, "-o", "a.csv", status=1)
    assert Path("a.csv.partial").read_text() == csv(*words, "--frames", 4)


@needs_ffmpeg
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.gif"])
def test_damage_that_is_only_logged_is_an_error(clip, name):
    ffmpeg(f"-frames:v 1 {name}", clip)
    me_cli("estimate", name)
    data = bytearray(Path(name).read_bytes())
    at = len(data) * 3 // 5
    if name == "a.jpg":
        del data[at:]
    else:
        data[at : at + 16] = b"\xff" * 16
    Path(name).write_bytes(data)
    assert "damaged" in refusal("estimate", name, status=1)


@needs_ffmpeg
@pytest.mark.parametrize("codec", ["x264", "x265"])
def test_a_stream_may_start_with_an_open_gop(codec):
    options = f"-{codec}-params open-gop=1:keyint=8:b-adapt=0:bframes=3:scenecut=0"
    ffmpeg(f"-c:v lib{codec} {options} whole.mkv", write_y4m("clip.y4m", pan(24, 96, 64)))
    ffmpeg("-ss 0.04 -c copy rest.mkv", "whole.mkv")
    assert summary("estimate", "rest.mkv", "--start", 2)["frames"] == 14


@needs_ffmpeg
def test_a_harmless_message_is_no_damage(clip):
    ffmpeg("-s qcif -c:v h261 a.avi", clip)
    assert summary("estimate", "a.avi")["frames"] == 6
    ffmpeg("-frames:v 1 a.jpg", clip)
    data = Path("a.jpg").read_bytes()
    Path("b.jpg").write_bytes(data[:2] + b"\xff\xe1\0\4ab" + data[2:])
    assert csv("b.jpg", "--reference", "a.jpg") == csv("a.jpg", "--reference", "a.jpg")


NAMES = ["my clip", "a:b", "http:clip", "100%", "my%20data", "f%d", "видео 動画", "a\x1b[2J\nb"]


@pytest.mark.parametrize("stem", NAMES)
def test_any_name_is_a_local_file(clip, stem):
    shutil.copy(clip, stem + ".y4m")
    result = summary("estimate", stem + ".y4m", "-o", stem + ".csv", "-o", stem + ".mvf")
    assert result["input"] == stem + ".y4m"
    assert Path(stem + ".csv").read_text() == csv(clip)
    assert me_cli("convert", stem + ".mvf", "-o", "-").stdout.decode() == csv(clip)


@needs_ffmpeg
@pytest.mark.parametrize("stem", NAMES)
def test_any_name_is_a_local_file_for_ffmpeg_too(clip, stem):
    ffmpeg("-frames:v 2 f%d.png", clip)
    shutil.copy("f2.png", stem + ".png")
    assert csv(stem + ".png", "--reference", "f1.png") == csv("f2.png", "--reference", "f1.png")


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("50%dark.flo", "50%dark.flo"),
        ("100%done/a.flo", "100%done/a.flo"),
        ("100%done/%d.flo", "100%done/1.flo"),
        ("50%%d_%d%%.flo", "50%d_1%.flo"),
        ("%02dL.flo", "01L.flo"),
    ],
)
def test_a_percent_sign_may_be_text_in_an_output(clip, name, written):
    Path("100%done").mkdir()
    me_cli("estimate", clip, "--frames", 2, "-o", name)
    assert list(Path().rglob("*.flo")) == [Path(written)]


def test_names_stay_text(clip):
    name = os.fsdecode(b"\xff\x1b[2J\n\xc2\x9b" + "動画".encode())
    shown = "\\xff\\x1b[2J\\x0a\\xc2\\x9b動画"
    assert shown in refusal("estimate", name, status=1)
    assert shown in me_cli("estimate", clip, "-o", name + ".csv").stdout.decode()
    printed = me_cli("estimate", shutil.copy(clip, name), "--json").stdout.decode()
    assert json.loads(printed)["input"] == "\ufffd\x1b[2J\n\x9b動画"


@pytest.fixture
def server(monkeypatch):
    """Serves the test's folder on loopback. Gives its address, and a list of its callers."""
    callers = []

    class Server(HTTPServer):
        def verify_request(self, _request, caller):
            callers.append(caller)
            return True

    for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(variable)
    handler = partial(SimpleHTTPRequestHandler, directory=Path.cwd())
    with Server(("127.0.0.1", 0), handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{listener.server_port}", callers
        listener.shutdown()


def write_playlist(*segments):
    entries = "".join(f"#EXTINF:1,\n{segment}\n" for segment in segments)
    Path("list.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n{entries}#EXT-X-ENDLIST\n")
    return "list.m3u8"


@needs_ffmpeg
def test_the_network_is_used_only_when_the_user_asks(clip, server):
    address, callers = server
    ffmpeg("-c:v libx264 -qp 0 -g 3 -hls_time 0.1 part.m3u8", clip)
    assert csv(write_playlist("part0.ts", "part1.ts")) == csv(clip)
    assert "--allow-network" in refusal("estimate", f"{address}/part0.ts", status=1)
    for first in (f"{address}/part0.ts", "part0.ts"):
        playlist = write_playlist(first, f"{address}/part1.ts")
        assert "--allow-network" in refusal("estimate", playlist, status=1)
    Path("list.txt").write_text(f"ffconcat version 1.0\nfile {address}/part0.ts\n")
    refusal("estimate", "list.txt", status=1)
    assert not callers
    assert csv(playlist, "--allow-network") == csv(clip)
    assert csv(f"{address}/part0.ts", "--allow-network") == csv(clip, "--frames", 3)
    assert callers
    mask = ["--mask", f"{address}/part0.ts", "--frames", 2]
    assert csv(clip, *mask, "--allow-network") == csv(clip, "--mask", "part0.ts", "--frames", 2)


@needs_ffmpeg
def test_a_playlist_with_a_missing_segment_is_refused(clip):
    ffmpeg("-c:v libx264 -g 3 -hls_time 0.1 part.m3u8", clip)
    playlist = write_playlist("part0.ts", "part1.ts", "lost.ts")
    assert "segment" in refusal("estimate", playlist, status=1)


@needs_ffmpeg
@pytest.mark.parametrize(
    "words",
    [
        "draw part.m3u8 -o part0.ts",
        "compensate list.txt --residual -o part0.ts",
        "compensate clip.y4m --reference list.txt -o part%d.ts",
        "estimate clip.y4m --mask part.m3u8 --stats part0.ts",
    ],
)
def test_no_output_overwrites_what_a_playlist_names(clip, words):
    ffmpeg("-c:v libx264 part.m3u8", clip)
    Path("list.txt").write_text("ffconcat version 1.0\nfile part0.ts\n")
    before = Path("part0.ts").read_bytes()
    assert "playlist" in refusal(*words.split(), status=2)
    assert Path("part0.ts").read_bytes() == before
    Path("old.jsonl").touch()
    me_cli("compensate", "list.txt", "-o", "new.y4m", "--stats", "old.jsonl")


def test_a_range_larger_than_the_picture_and_a_hint_of_32767():
    clip = write_y4m("small.y4m", pan(2, 20, 12))
    Path("far.csv").write_text("mvx,mvy\n32767,-32767\n")
    assert summary("estimate", clip, "--hints", "far.csv")["skipped_hints"] == 1
    assert csv(clip, "--hints", "far.csv") == csv(clip)
    wide = csv(clip, "--method", "full", "--range", 1024, "--subpel", 1, "--edge", "inside")
    assert wide == csv(clip, "--method", "full", "--range", 20, "--subpel", 1, "--edge", "inside")
    assert wide != HEADER + "\n"


@pytest.mark.skipif(not shutil.which("avifenc"), reason="needs libavif-bin")
@pytest.mark.parametrize("layout", ["420", "444"])
@needs_ffmpeg
def test_a_tiled_image_is_read_whole_or_refused(layout):
    source = f"testsrc2=size=200x136,format=yuv{layout}p"
    ffmpeg(f"-f lavfi -i {source} -frames:v 1 whole.y4m")
    encode = "avifenc --speed 10 --min 0 --max 0 --grid 2x2 whole.y4m tiled.avif"
    subprocess.run(encode.split(), check=True, capture_output=True)
    if ffmpeg_release() < 7:
        assert "grid of tiles" in refusal("estimate", "tiled.avif", status=1)
        return
    copies = [me_cli("compensate", name, "-o", "-").stdout for name in ("whole.y4m", "tiled.avif")]
    assert copies[0].partition(b"\n")[2] == copies[1].partition(b"\n")[2]
    Path("cut.avif").write_bytes(Path("tiled.avif").read_bytes()[:-900])
    assert "truncated" in refusal("estimate", "cut.avif", status=1)
