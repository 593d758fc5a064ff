"""Options and other arguments: their types, and what a wrong one is told."""

import typing
from types import SimpleNamespace

import numpy as np
import pytest

import mvfield
from mvfield import InvalidArgument


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"blok": 8}, InvalidArgument, "no option 'blok'; did you mean 'block'"),
        ({"blok": None}, InvalidArgument, "no option 'blok'"),
        ({"preset___": "fast"}, InvalidArgument, "no option 'preset___'"),
        ({"min_len": 2}, InvalidArgument, r"no option 'min_len'; see mvfield\.options"),
        ({"range": -1}, InvalidArgument, r"0\.\.2048"),
        ({"top_8_bits": 3}, InvalidArgument, "^top_8_bits cannot be '3'"),
        ({"lambda_": 2.5}, InvalidArgument, "^lambda_ cannot be"),
        ({"edge_value": 3}, InvalidArgument, "^edge_value has no effect"),
        ({"edge": "constant", "edge_value": 300}, InvalidArgument, "^edge_value 300"),
        ({"depth": 10}, InvalidArgument, "uint8, but depth is 10"),
        ({"depth": 17}, InvalidArgument, "depth is 17; expected 8 to 16"),
        ({"depth": "8"}, TypeError, "depth is '8'; expected an integer"),
        ({"stream": object()}, TypeError, "expected a handle, or a stream"),
        ({"expected_pairs": -1}, InvalidArgument, "expected_pairs is -1"),
        ({"hints": np.zeros((2, 2, 2))}, InvalidArgument, r"expected \(6, 10, 2\)"),
        ({"hints": np.full((6, 10, 2), np.nan)}, InvalidArgument, "a hint is nan"),
        ({"mask": np.zeros((4, 4), bool)}, InvalidArgument, r"expected \(90, 150\)"),
    ],
)
def test_a_wrong_option_is_named(frames, options, error, words):
    with pytest.raises(error, match=words):
        mvfield.estimate(frames[1], frames[0], **options)


def test_a_wrong_style_is_named(frames):
    field = mvfield.estimate(frames[1], frames[0])
    with pytest.raises(InvalidArgument, match="'min_len'; did you mean 'min_length'"):
        field.draw(min_len=1)
    with pytest.raises(InvalidArgument, match=r"^min_length cannot be '-1'"):
        field.draw(min_length=-1)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"refs": (0,)}, InvalidArgument, "distinct offsets other than 0"),
        ({"refs": range(-17, 0)}, InvalidArgument, "expected 1 to 16"),
        ({"refs": -1}, TypeError, r"such as \(-1,\)"),
        ({"refs": (-1.5,)}, TypeError, r"refs is -1\.5; expected an integer"),
        ({"size": (-4, 64)}, InvalidArgument, "size is -4; expected 1 to 32768"),
        ({"size": "96x64"}, TypeError, r"expected \(width, height\)"),
        ({"pix_fmt": 12}, TypeError, "pix_fmt is 12"),
        ({"start": -1}, InvalidArgument, "start is -1"),
        ({"frames": 2.0}, TypeError, r"frames is 2\.0"),
    ],
)
def test_a_wrong_argument_of_a_video_is_named_at_once(y4m, options, error, words):
    with pytest.raises(error, match=words):
        mvfield.estimate_video(y4m, **options)


def test_numpy_values_serve_as_options(frames, y4m):
    field = mvfield.estimate(frames[1], frames[0], block=np.array([16, 8]), intra=np.True_)
    assert field.block == (16, 8)
    fields = mvfield.estimate_video(y4m, start=np.int64(20), frames=1, refs=np.arange(-16, 0))
    assert [field.ref for field in fields] == list(range(4, 20))


@pytest.mark.parametrize("stream", [7, SimpleNamespace(cuda_stream=7), SimpleNamespace(ptr=7)])
def test_a_producer_is_given_the_handle_of_the_stream(stream):
    def refuse(*, stream):
        raise BufferError(f"stream {stream}")

    tensor = SimpleNamespace(__dlpack__=refuse, __dlpack_device__=lambda: (2, 0))
    with pytest.raises(BufferError, match="stream 7"):
        mvfield.Estimator(stream=stream).estimate(tensor, tensor)


def test_deep_samples_need_their_depth(frames):
    deep = frames[[1, 0]].astype(np.uint16) * 4
    with pytest.raises(InvalidArgument, match="current is uint16; say how many"):
        mvfield.estimate(*deep)
    with pytest.raises(InvalidArgument, match=r"has the sample \d+, but depth is 10"):
        mvfield.estimate(*(deep << 6), depth=10)
    # An exact match at its predictor costs 2 bits, at 4 times the lambda of 8-bit samples.
    assert mvfield.estimate(*deep, depth=10).cost[3, 3] == 2 * 4 * 4


def annotation_for(option):
    if option.values == "0|1":
        return bool
    if "|" in option.values:
        choices = (int(word) if word.isdigit() else word for word in option.values.split("|"))
        return typing.Literal[*choices]
    if "WxH" in option.values:
        return int | tuple[int, int]
    if "MIN:MAX" in option.values:
        return float | tuple[float, float]
    return float if option.name in ("scale", "min_length", "opacity") else int


@pytest.mark.parametrize(
    ("keywords", "table"),
    [(mvfield.SearchOptions, mvfield.options), (mvfield.DrawOptions, mvfield.draw_options)],
)
def test_the_typed_keywords_are_those_of_the_option_table(keywords, table):
    expected = {option.name: annotation_for(option) | None for option in table()}
    assert typing.get_type_hints(keywords) == expected
