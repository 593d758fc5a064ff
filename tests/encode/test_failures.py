"""A failure is one line, and loses nothing."""

import os
from pathlib import Path

import pytest
from encoding import decoded, me_encode, moving
from support import needs_ffmpeg, write_y4m


def refusal(line, status, **options):
    result = me_encode(line, status=status, **options)
    (message,) = result.stderr.decode().splitlines()
    assert message.startswith("me-encode: ")
    assert result.stdout == b""
    return message


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("clip.y4m", 2, "--output"),
        ("clip.y4m -o out.avi", 2, ".hevc"),
        ("clip.y4m -o out.hevc --recon clip.y4m", 2, "both an input"),
        ("clip.y4m -o out.hevc --recon out.hevc.partial", 2, "two outputs"),
        ("clip.y4m -o out.hevc --preset balanced", 2, "ultrafast"),
        ("clip.y4m -o out.hevc --tune film", 2, "psnr"),
        ("clip.y4m -o out.hevc --tune grain --lookahead 9", 2, "--lookahead"),
        ("clip.y4m -o out.hevc --tune zerolatency --lookahead 9", 2, "--lookahead"),
        ("clip.y4m -o out.hevc --crf 52", 2, "--crf"),
        ("clip.y4m -o out.hevc --crf nan", 2, "--crf"),
        ("clip.y4m -o out.hevc --backend abacus", 2, "abacus"),
        ("clip.y4m -o out.hevc --start 9", 1, "--start"),
        ("absent.y4m -o out.hevc", 1, "absent.y4m"),
        ("clip.y4m -o absent/out.hevc", 1, "absent/out.hevc"),
        ("zeros.yuv -o out.hevc --size 65x64", 1, "even sides"),
        ("zeros.yuv -o out.hevc --size 16x48", 1, "18x16 or more"),
        ("clip.y4m -o out.hevc --crf 20 --bitrate 90", 2, "excludes"),
        ("clip.y4m -o out.hevc --vbv-maxrate 90", 2, "give both"),
        ("clip.y4m -o out.hevc --bitrate 99 --vbv-maxrate 90 --vbv-bufsize 90", 2, "above"),
        ("clip.y4m -o out.hevc --output-depth 9", 2, "--output-depth"),
        ("clip.y4m -o out.hevc --prefilter much", 2, "--prefilter"),
        ("clip.y4m -o out.hevc --colorprim blue", 2, "colorprim cannot be 'blue'"),
        ("clip.y4m -o out.hevc --master-display G(1,2)", 2, "WP(x,y)"),
        ("clip.y4m -o out.hevc --x265-params sao=0:colour=1", 2, "no parameter 'colour'"),
        ("clip.y4m -o out.hevc --x265-params temporal-mvp=0", 2, "would break"),
        ("clip.y4m -o out.hevc --x265-params ref=9", 2, "1 to 5"),
        ("zeros.yuv -o out.hevc --size 64x64 --pix-fmt gray16le", 1, "fewer bits"),
        ("zeros.yuv -o out.hevc --size 64x64 --pix-fmt yuv411p", 1, "4:2:2"),
    ],
)
def test_refusals_write_nothing(line, status, words):
    write_y4m("clip.y4m", moving(2))
    Path("zeros.yuv").write_bytes(bytes(8192))
    assert words in refusal(line, status)
    assert sorted(path.name for path in Path().iterdir()) == ["clip.y4m", "zeros.yuv"]


@pytest.mark.parametrize("line", ["- -o a.hevc --recon clip.y4m", "z.hevc.partial -o z.hevc"])
def test_no_output_overwrites_the_input(line):
    clip = write_y4m("clip.y4m", moving(2))
    Path("z.hevc.partial").hardlink_to(clip)
    before = clip.read_bytes()
    with clip.open("rb") as stdin:
        assert "both an input and an output" in refusal(line, 2, stdin=stdin)
    assert clip.read_bytes() == before


def test_a_closed_pipe_is_a_failure_like_any_other():
    def close_the_reader():
        reader, writer = os.pipe()
        os.dup2(writer, 1)
        os.close(reader)

    clip = write_y4m("clip.y4m", moving(2))
    assert "Broken pipe" in refusal(f"{clip} -o -", 1, preexec_fn=close_the_reader)


@needs_ffmpeg
@pytest.mark.parametrize("output", ["out.hevc", "out.mp4"])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_broken_input_leaves_the_old_file_and_a_partial_one_that_plays(output, threads):
    clip = write_y4m("clip.y4m", moving(8))
    clip.write_bytes(clip.read_bytes()[:-100])
    Path(output).write_text("old")
    refusal(f"{clip} -o {output} --preset ultrafast --threads {threads}", 1)
    assert Path(output).read_text() == "old"
    assert len(decoded(f"{output}.partial")) == 7 * 128 * 96 * 3 // 2
