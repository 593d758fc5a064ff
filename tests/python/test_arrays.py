import ast
import gc
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import mvfield

PAN = (3, -2)


class Foreign:
    """An array of another library, which speaks only DLPack."""

    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


def test_vectors_are_x_and_y_in_pixels_on_the_grid(frames):
    field = mvfield.estimate(frames[1], frames[0], block=(16, 8))
    assert field.vectors.shape == (12, 10, 2)
    assert field.distortion.shape == field.cost.shape == (12, 10)
    assert field.block == field.step == (16, 8)
    assert (field.vectors[1:, :-1] == PAN).all()
    assert not field.distortion[1:, :-1].any()
    assert field.global_motion()[:2] == pytest.approx(PAN, abs=0.05)
    assert field.flow().shape == (90, 150, 2)
    assert (field.flow()[8:, :144] == PAN).all()


def test_the_compensated_frame_has_the_reported_distortion(frames):
    field = mvfield.estimate(frames[5], frames[0] // 2)
    error = np.abs(field.compensated().astype(int) - frames[5])
    assert error.sum() == field.distortion.sum() > 0


def test_chroma_and_other_pixels_are_compensated(frames):
    current, reference = ((luma, 255 - luma, luma // 2) for luma in frames[[1, 0]])
    field = mvfield.estimate(current, reference, chroma=True)
    for predicted, plane in zip(field.compensated(), current, strict=True):
        assert (predicted[16:, :144] == plane[16:, :144]).all()
    assert (field.compensated(reference[1]) == field.compensated()[1])[16:, :144].all()


@pytest.mark.parametrize(
    "view",
    [
        lambda a: np.pad(a, ((0, 0), (3, 8)))[:, 3:-8],
        lambda a: a[::-1].copy()[::-1],
        lambda a: np.repeat(a, 2, axis=0)[::2],
    ],
    ids=["padded", "bottom-up", "alternate rows"],
)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_any_row_stride_is_used_in_place(frames, view, dtype):
    current, reference = frames[[1, 0]].astype(dtype)
    strided = view(reference)
    estimator = mvfield.Estimator(depth=8 * current.itemsize)
    field = estimator.estimate(view(current), strided)
    assert (field.blocks() == estimator.estimate(current, reference).blocks()).all()
    strided[:] = 7
    assert (field.compensated() == 7).all()


@pytest.mark.parametrize("form", [np.asfortranarray, Foreign, lambda a: np.dstack([a, a])[..., 1]])
def test_other_layouts_and_libraries_give_the_same_field(frames, form):
    expected = mvfield.estimate(frames[1], frames[0]).blocks()
    assert (mvfield.estimate(form(frames[1]), form(frames[0])).blocks() == expected).all()


def test_arrays_live_as_long_as_the_field_and_no_longer(frames):
    current = frames[1].copy()
    alive = weakref.ref(current)
    field = mvfield.estimate(current, frames[0])
    del current
    assert alive() is not None
    cost, expected = field.cost, field.cost.copy()
    del field
    gc.collect()
    assert alive() is None
    mvfield.estimate(frames[9], frames[0])
    assert (cost == expected).all()


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        (lambda a: a.astype(np.float32), TypeError, "float32; expected uint8 or uint16"),
        (lambda a: a.astype(">u2"), TypeError, "expected uint8 or uint16"),
        (lambda a: a > 0, TypeError, "expected uint8 or uint16"),
        (lambda a: a.tolist(), TypeError, "list; expected a NumPy array"),
        (lambda a: np.dstack([a] * 2), ValueError, r"\(90, 150, 2\); expected \(height, width\)"),
        (lambda a: a[:0], ValueError, "expected sides of 1"),
        (lambda a: a[:80], ValueError, "150x80 .*; expected 150x90"),
        (lambda a: a.astype(np.uint16), ValueError, "reference is uint16; say how many"),
        (lambda a: (a, a), ValueError, r"expected luma alone, or \(Y, Cb, Cr\)"),
        (lambda a: (a, a[:9], a[:9]), ValueError, "expected that of 4:2:0"),
    ],
)
def test_a_wrong_array_is_told_what_was_expected(frames, change, error, words):
    with pytest.raises(error, match=words):
        mvfield.estimate(frames[1], change(frames[0]))


def test_hints_and_masks_reach_the_search(frames):
    options = {"method": "ds", "subpel": 1}
    far = np.multiply(PAN, 10)
    assert (mvfield.estimate(frames[10], frames[0], **options).vectors[3, 3] != far).any()
    hinted = mvfield.estimate(frames[10], frames[0], hints=np.full((6, 10, 2), far), **options)
    assert (hinted.vectors[3, 3] == far).all()
    masked = mvfield.estimate(frames[1], 255 - frames[0], mask=np.ones((90, 150), bool))
    assert not masked.distortion.any()


def test_batches_sequences_and_threads_equal_single_pairs(frames):
    estimator = mvfield.Estimator(preset="fast", lambda_=2)
    singles = [estimator.estimate(a, b).cost for a, b in zip(frames[1:], frames[:-1], strict=True)]
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(estimator.estimate, frames[1:], frames[:-1], timeout=300))
    batch = estimator.estimate_batch(frames[1:], frames[:-1])
    for fields in (threaded, batch, estimator.estimate_sequence(frames)):
        assert np.array_equal([field.cost for field in fields], singles)
    assert [(field.frame, field.ref) for field in batch] == [(n, n) for n in range(23)]
    with pytest.raises(ValueError, match="expected 3"):
        estimator.estimate_batch(frames[:3], frames[:2])


def test_a_sequence_may_change_size_and_keeps_what_came_before_a_failure(frames):
    def source():
        yield from (frames[0], frames[1], frames[2, :50], frames[3, :50])
        raise OSError("the camera is gone")

    fields = mvfield.Estimator().estimate_sequence(source())
    assert [next(fields).frame, next(fields).frame] == [1, 3]
    with pytest.raises(OSError, match="camera"):
        next(fields)


@pytest.mark.parametrize("count", [1, 2])
def test_a_sequence_refuses_buffers_that_are_filled_again(frames, count):
    def camera():
        buffers = np.empty_like(frames[:count])
        for number, frame in enumerate(frames):
            buffers[number % count] = frame
            yield buffers[number % count]

    estimator = mvfield.Estimator()
    with pytest.raises(ValueError, match=f"frame {count} is in the memory of frame 0"):
        list(estimator.estimate_sequence(camera()))
    # Freed memory may come again.
    fields = estimator.estimate_sequence(frame.copy() for frame in camera())
    assert [tuple(field.vectors[3, 3]) for field in fields] == [PAN] * 23


def test_a_fallback_is_warned_of_once(frames, monkeypatch):
    monkeypatch.setattr(mvfield._native.Result, "warning", "gone")
    estimator = mvfield.Estimator()
    with pytest.warns(RuntimeWarning, match="gone") as caught:
        fields = [estimator.estimate(frames[1], frames[0]) for _ in range(3)]
    assert len(caught) == 1
    assert tuple(fields[-1].vectors[3, 3]) == PAN


def test_other_threads_run_during_a_search(frames):
    """With so long a switch interval, the GIL changes hands only where it is released."""
    estimator = mvfield.Estimator(method="full", range=16, backend="reference", threads=1)
    estimator.estimate(frames[1], frames[0])
    asked, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: asked.wait(300) and ran.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        asked.set()
        searches = (estimator.estimate(frames[1], frames[0]) for _ in range(2000))
        assert any(ran.is_set() for _ in searches)
    finally:
        sys.setswitchinterval(interval)
        other.join(300)


def test_a_drawing_is_rgb_and_a_notebook_gets_it_as_png(frames, ffmpeg, tmp_path):
    field = mvfield.estimate(frames[1], frames[0])
    assert (field.draw(draw="none") == frames[1, ..., np.newaxis]).all()
    picture = field.draw()
    assert (picture[..., 0] != picture[..., 2]).any()
    black = np.zeros_like(picture)
    assert field.draw(black, draw="flow", opacity=1).any()
    assert not black.any()
    (tmp_path / "a.png").write_bytes(field._repr_png_())
    assert ffmpeg("-i", tmp_path / "a.png", "-f", "rawvideo", "-") == picture.tobytes()


def test_the_option_table_gives_valid_keywords():
    names = [option.name for option in mvfield.options() + mvfield.draw_options()]
    assert {"lambda_", "top_8_bits", "backend", "min_length"} <= set(names)
    ast.parse(f"f({', '.join(f'{name}=0' for name in names)})")
    assert any(device.backend == "cpu" and device.available for device in mvfield.devices())


def test_the_wheel_carries_its_own_tbb_and_stubs_that_fit():
    folder = Path(mvfield.__file__).parent
    assert f"{folder}/libtbb.so" in Path("/proc/self/maps").read_text()
    assert (folder / "py.typed").exists()

    def check(node, thing):
        stubs = [child for child in node.body if hasattr(child, "name")]
        public = {name for name in vars(thing) if not name.startswith("_")}
        constants = {name for name in public if name.isupper()}
        assert {stub.name for stub in stubs} - {"__init__"} == public - constants
        for stub in stubs:
            if isinstance(stub, ast.ClassDef):
                check(stub, getattr(thing, stub.name))

    check(ast.parse((folder / "_native.pyi").read_text()), mvfield._native)
