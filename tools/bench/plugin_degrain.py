"""Runs Degrain3 of MVTools or MVUtensils on one core, in a Python that has VapourSynth.

usage: plugin_degrain.py MVTools|MVUtensils IN.y4m OUT.y4m BLOCK OVERLAP THSAD

It prints the seconds that the plugin took, without reading and writing.
"""

import ctypes
import re
import sys
import time
from pathlib import Path

import vapoursynth as vs

NO_CUTS = 2000  # By default, noise this strong is taken for a cut in every frame.


def mvtools(clip: vs.VideoNode, block: int, overlap: int, thsad: int) -> vs.VideoNode:
    prepared = vs.core.mv.Super(clip)
    fields = [
        vs.core.mv.Analyse(prepared, isb=later, delta=delta, blksize=block, overlap=overlap)
        for delta in (1, 2, 3)
        for later in (True, False)
    ]
    return vs.core.mv.Degrain3(clip, prepared, *fields, thsad=thsad, thscd1=NO_CUTS)


def mvutensils(clip: vs.VideoNode, block: int, overlap: int, thsad: int) -> vs.VideoNode:
    prepared = vs.core.mvu.Super(clip, blksize=block, overlap=overlap)
    fields = vs.core.mvu.AnalyseMany(prepared, radius=3)
    return vs.core.mvu.Degrain(clip, prepared, fields, thsad=thsad, thscd1=NO_CUTS)


def load(path: Path) -> tuple[bytes, vs.VideoNode]:
    with path.open("rb") as file:
        header = file.readline()
        width, height = map(int, re.findall(rb" [WH](\d+)", header))
        blank = vs.core.std.BlankClip(format=vs.YUV420P8, width=width, height=height, keep=True)
        frames = []
        while file.readline():
            frames.append(frame := blank.get_frame(0).copy())
            for plane, step in enumerate((1, 2, 2)):
                for row in range(height // step):
                    address = frame.get_write_ptr(plane).value + row * frame.get_stride(plane)
                    ctypes.memmove(address, file.read(width // step), width // step)
    kept = vs.core.std.BlankClip(blank, length=len(frames), keep=True)
    return header, vs.core.std.ModifyFrame(kept, kept, lambda n, f: frames[n])


def main(name: str, source: str, output: str, *settings: str) -> None:
    vs.core.num_threads = 1
    header, clip = load(Path(source))
    result = {"MVTools": mvtools, "MVUtensils": mvutensils}[name](clip, *map(int, settings))
    seconds = 0.0
    with Path(output).open("wb") as file:
        file.write(header)
        for n in range(result.num_frames):
            start = time.perf_counter()
            with result.get_frame(n) as frame:
                seconds += time.perf_counter() - start
                file.write(b"FRAME\n" + b"".join(frame[plane].tobytes() for plane in range(3)))
    print(seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
