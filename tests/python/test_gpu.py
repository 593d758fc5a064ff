"""Each test skips without a GPU that both mvfield and the array library can use."""

import numpy as np
import pytest

import mvfield

GPUS = sorted({d.backend for d in mvfield.devices() if d.available} & {"cuda", "hip"})

pytestmark = pytest.mark.skipif(not GPUS, reason="there is no GPU")


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    return torch


@pytest.fixture(scope="module")
def expected(frames):
    fields = mvfield.Estimator(backend="cpu").estimate_batch(frames[1:], frames[:-1])
    return [field.blocks() for field in fields]


def test_arrays_on_the_host_are_searched_on_each_gpu(frames, expected):
    for backend in GPUS:
        fields = mvfield.Estimator(backend=backend).estimate_batch(frames[1:], frames[:-1])
        assert fields[0].backend == backend
        assert np.array_equal([field.blocks() for field in fields], expected)


def test_a_batch_of_tensors_is_searched_with_no_copy_to_the_host(torch, frames, expected):
    batch = torch.from_numpy(frames).cuda()
    estimator = mvfield.Estimator(fields_on_device=True)
    activities = [torch.profiler.ProfilerActivity.CUDA]
    with torch.profiler.profile(activities=activities) as search:
        fields = estimator.estimate_batch(batch[1:], batch[:-1])
        vectors = torch.stack([torch.from_dlpack(field.device_vectors) for field in fields])
        torch.cuda.synchronize()
    with torch.profiler.profile(activities=activities) as download:
        pixels = vectors.cpu().numpy() / 4

    def downloads(profile):
        return [event.name for event in profile.events() if "DtoH" in event.name]

    assert downloads(download), "the profiler sees no copies at all"
    assert not downloads(search)
    assert np.array_equal(pixels[..., 0].reshape(23, -1), [rows["mvx"] for rows in expected])
    assert np.array_equal(pixels[..., 1].reshape(23, -1), [rows["mvy"] for rows in expected])


@pytest.mark.parametrize("named", [False, True], ids=["default stream", "named stream"])
def test_the_search_waits_for_the_stream_that_writes_the_pixels(torch, frames, expected, named):
    source = torch.from_numpy(frames).cuda()
    batch = torch.zeros((24, 90, 157), dtype=torch.uint8, device="cuda")[..., 3:153]
    writer, searcher = torch.cuda.Stream(), torch.cuda.Stream()
    estimator = mvfield.Estimator(stream=searcher if named else None)
    # Once warm it allocates nothing, which might wait for the whole device.
    estimator.estimate_batch(batch[1:], batch[:-1])
    batch.copy_(batch.clone())
    torch.cuda.synchronize()
    with torch.cuda.stream(writer):
        torch.cuda._sleep(500_000_000)
        batch.copy_(source)
        fields = estimator.estimate_batch(batch[1:], batch[:-1])
    assert np.array_equal([field.blocks() for field in fields], expected)


def test_cupy_arrays_are_searched_on_their_device(frames, expected):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        pair = cupy.asarray(frames[1]), cupy.asarray(frames[0])
        field = mvfield.estimate(*pair)
        assert np.array_equal(mvfield.estimate(*pair, stream=stream).vectors, field.vectors)
        vectors = cupy.from_dlpack(field.device_vectors).get()
    assert field.backend in ("cuda", "hip")
    for column in ("mvx", "mvy", "cost"):
        assert np.array_equal(field.blocks()[column], expected[0][column])
    assert np.array_equal(vectors / 4, field.vectors)
    assert field.draw().any()
    assert np.array_equal(
        field.compensated(frames[0]), mvfield.estimate(*frames[[1, 0]]).compensated()
    )


def test_wrong_tensors_are_refused(torch, frames):
    tensor = torch.from_numpy(frames[0]).cuda()
    with pytest.raises(TypeError, match="expected uint8"):
        mvfield.estimate(tensor.float(), tensor.float())
    with pytest.raises(ValueError, match="gaps within its rows"):
        mvfield.estimate(tensor.T, tensor.T)
    with pytest.raises(ValueError, match="back end is cpu"):
        mvfield.estimate(tensor, tensor, backend="cpu")
    with pytest.raises(ValueError, match="as its frame is"):
        mvfield.estimate(tensor, frames[0])
