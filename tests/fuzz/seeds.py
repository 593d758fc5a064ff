"""Writes the inputs from which each fuzzer starts, into the folder that is given."""

import struct
import sys
from pathlib import Path

DATA = Path(__file__).resolve().parents[1] / "io" / "data"
# The byte with which fuzz_mvf_frame() picks the layout of each file.
LAYOUTS = {"version1_ranks": 0b0111110, "version1_split": 0b000001, "version1_trees": 0b100001}


def y4m(tags, size):
    return f"YUV4MPEG2 W3 H2 {tags}\n".encode() + 2 * (b"FRAME Ip\n" + bytes(size))


def frame_bodies(data):
    start = 8
    while start < len(data):
        kind, length = struct.unpack_from("<4sI", data, start)
        if kind == b"FRAM":
            yield data[start + 8 : start + 8 + length]
        start += 12 + length


def seeds():
    files = {name: (DATA / f"{name}.mvf").read_bytes() for name in LAYOUTS}
    hints = "frame,ref,x,y,w,h,mvx,mvy\n1,0,0,0,16,16,-1.25,2\n"
    return {
        "y4m": [
            y4m("F25:1 It A0:0 C420mpeg2 XCOLORRANGE=FULL", 10),
            y4m("C420p10", 20),
            y4m("C422p12", 24),
            y4m("C444alpha", 24),
            y4m("Cmono16", 12),
        ],
        "pgm": [b"P5\n# a comment\n2 1\n255\nabP5 1 1 1000\n\3\xfe"],
        "raw": [
            b"clip_4x2_50fps_420_10bit.yuv\n" + bytes(48),
            b"a%03d 3X3.YV12\n" + bytes(20),
            "видео_qcif_p010le.yuv\n".encode(),
        ],
        "hints": [
            hints.encode(),
            hints.encode("utf-16"),
            '\ufeffA title\r\nMVY;"mvx";width;height;x;y\r\n;;\r\n\u22121,5;+2;1;1e3;0;0'.encode(),
        ],
        "mvf": list(files.values()),
        "mvf-frame": [
            bytes([LAYOUTS[name]]) + body for name in files for body in frame_bodies(files[name])
        ],
        "options": [
            b"preset=smooth\nblock=8x16\noverlap=4\nlimit-x=-1.25:3\nqp=30\nchroma=true\n",
            b"edge=constant\nedge-value=+16\nrefs=-1, 2\nsize=1920X1080\npix-fmt=p010le\n",
            b"draw=flow\nbackend=cpu\nsize=720p50\npartitions=1\ncandidates=2\n",
        ],
    }


for parser, inputs in seeds().items():
    folder = Path(sys.argv[1], parser)
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(inputs):
        (folder / f"seed{number}").write_bytes(seed)
