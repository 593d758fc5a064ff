"""Runs the search of MVTools or MVUtensils, in a Python that has VapourSynth.

usage: plugin_search.py MVTools|MVUtensils [LUMA WIDTH HEIGHT FRAMES RUNS VECTORS pel=N NAME=N...]

The arguments and outputs are those of x264_search.c, and each NAME is an option of Analyse.
Given only the plugin, it prints its version.
"""

import ctypes
import struct
import sys
import time
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import vapoursynth as vs

BLOCK = 16
Vectors = Iterator[tuple[int, ...]]


def mvtools_search(clip: vs.VideoNode, pel: int, **options: int) -> vs.VideoNode:
    prepared = vs.core.mv.Super(clip, pel=pel, chroma=False)
    return vs.core.mv.Analyse(prepared, blksize=BLOCK, isb=False, chroma=False, **options)


def mvtools_vectors(frame: vs.VideoFrame, blocks: int) -> Vectors:
    """The finest level comes last. A block has a 32-bit x and y, and a 64-bit SAD."""
    return struct.iter_unpack("ii8x", frame.props["MVTools_vectors"][-16 * blocks :])


def mvutensils_search(clip: vs.VideoNode, pel: int, **options: int) -> vs.VideoNode:
    prepared = vs.core.mvu.Super(clip, pel=pel, blksize=BLOCK, overlap=0)
    return vs.core.mvu.Analyse(prepared, delta=-1, chroma=False, **options)


def mvutensils_vectors(frame: vs.VideoFrame, blocks: int) -> Vectors:
    """A block has one integer, with x in its low half."""
    packed = frame.props["MVUtensilsAnalysisVectors"]
    return struct.iter_unpack(
        "<ii", struct.pack(f"<{blocks}q", *packed if blocks > 1 else [packed])
    )


@dataclass(frozen=True)
class Plugin:
    namespace: str
    search: Callable[..., vs.VideoNode]
    vectors: Callable[[vs.VideoFrame, int], Vectors]


PLUGINS = {
    "MVTools": Plugin("mv", mvtools_search, mvtools_vectors),
    "MVUtensils": Plugin("mvu", mvutensils_search, mvutensils_vectors),
}


def load(luma: Path, width: int, height: int, count: int) -> vs.VideoNode:
    """A clip whose frames are already in VapourSynth's memory."""
    blank = vs.core.std.BlankClip(format=vs.GRAY8, width=width, height=height, length=count)
    frames = [blank.get_frame(0).copy() for _ in range(count)]
    with luma.open("rb") as file:
        for frame in frames:
            for row in range(height):
                address = frame.get_write_ptr(0).value + row * frame.get_stride(0)
                ctypes.memmove(address, file.read(width), width)
    # A blank that is not kept would be filled anew for each request, on the plugin's time.
    kept = vs.core.std.BlankClip(blank, keep=True)
    return vs.core.std.ModifyFrame(kept, kept, lambda n, f: frames[n])


def timed_run(plugin: Plugin, clip: vs.VideoNode, options: dict[str, int]) -> tuple[float, bytes]:
    fields = plugin.search(clip, **options)  # A new graph has nothing in its caches.
    blocks, scale = clip.width * clip.height // BLOCK**2, 4 // options["pel"]
    seconds, found = 0.0, array("h")
    for n in range(1, clip.num_frames):
        start = time.perf_counter()
        with fields.get_frame(n) as frame:
            seconds += time.perf_counter() - start
            found.extend(scale * part for xy in plugin.vectors(frame, blocks) for part in xy)
    return seconds, found.tobytes()


def main(name: str, *words: str) -> None:
    plugin = PLUGINS[name]
    if not words:
        print(getattr(vs.core, plugin.namespace).version.major)
        return
    vs.core.num_threads = 1
    width, height, frames, runs = map(int, words[1:5])
    options = {key: int(value) for key, value in (word.split("=") for word in words[6:])}
    clip = load(Path(words[0]), width, height, frames)
    seconds, found = min(timed_run(plugin, clip, options) for _ in range(runs))
    Path(words[5]).write_bytes(found)
    print(seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
