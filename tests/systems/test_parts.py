"""How the build chooses its optional parts, among stand-ins for compilers and libraries."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

# It takes only g++-13, and is from before Blackwell unless the test says otherwise.
NVCC = """
case "$*" in
  --version) echo stand-in ;;
  --list-gpu-code) printf 'sm_%s\\n' 75 80 86 90 $NEWER ;;
  *g++-13*) ;;
  *) echo unsupported GNU version; exit 1 ;;
esac
"""


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PKG_CONFIG_PATH", str(tmp_path))
    monkeypatch.delenv("CUDAHOSTCXX", raising=False)


def write(name, text, mode=0o644):
    path = Path(name).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


def program(name, body=""):
    return write(name, f"#!/bin/sh\n{body}\n", 0o755)


def configure(*options, status=0):
    """What CMake printed, and what ./run would."""
    off = [f"-DMVFIELD_{part}=OFF" for part in ("FFMPEG", "X265", "FREI0R", "CUDA", "HIP")]
    command = ["cmake", "-G", "Ninja", "-S", ROOT, "-B", "build", *off, *options]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == status, result.stderr
    return " ".join((result.stdout + result.stderr).split()), Path("build/left-out.txt").read_text()


@pytest.fixture
def with_cuda():
    write("include/cuda.h", "")
    return "-DMVFIELD_CUDA=AUTO", f"-DMVFIELD_NVCC={program('bin/nvcc', NVCC)}"


def test_nvcc_gets_a_host_compiler_that_it_accepts(with_cuda, monkeypatch):
    accepted = program("bin/g++-13")
    log, left_out = configure(*with_cuda)
    assert f"CUDA back end: 75;80;90, with {accepted}" in log
    assert "CUDA" not in left_out

    monkeypatch.setenv("NEWER", "100 103 120")
    assert "CUDA back end: 75;80;90;100;120," in configure(*with_cuda)[0]

    program("bin/nvidia-smi", "echo 8.9; echo 12.0")
    log, left_out = configure(*with_cuda, "-DMVFIELD_NATIVE_GPUS=ON")
    assert "CUDA back end: 80;120," in log
    assert "-DMVFIELD_NATIVE_GPUS=OFF" in left_out


def test_an_nvcc_that_accepts_none_is_an_error_only_if_it_was_asked_for(with_cuda, monkeypatch):
    monkeypatch.setenv("CUDAHOSTCXX", "c++")
    assert "Built without the CUDA back end" in configure(*with_cuda)[1]
    assert "unsupported GNU version" in Path("build/trials/CUDA.log").read_text()
    assert "MVFIELD_CUDA is ON, but" in configure(*with_cuda, "-DMVFIELD_CUDA=ON", status=1)[0]


def test_an_older_clang_of_rocm_gets_the_targets_that_it_knows(monkeypatch):
    program("bin/clang++-22", "exit 1")
    clang = program("rocm/llvm/bin/clang++", 'case "$*" in *generic* | *gfx12*) exit 1; esac')
    monkeypatch.setenv("ROCM_PATH", str(clang.parents[2]))
    log, left_out = configure("-DMVFIELD_HIP=AUTO")
    assert f"HIP back end: gfx906;gfx908;gfx90a;gfx942;gfx1010;gfx1030;gfx1100, with {clang}" in log
    assert "gfx12-generic, gfx1201" in left_out


@pytest.mark.parametrize(("header", "libraries"), [("#error changed", ""), ("", "-lmissing")])
def test_a_library_that_does_not_build_is_left_out(header, libraries):
    folder = write("include/x265.h", header).parent
    write(
        "x265.pc", f"Name: x\nDescription: x\nVersion: 4.1\nCflags: -I{folder}\nLibs: {libraries}\n"
    )
    assert "without me-encode: a trial build failed" in configure("-DMVFIELD_X265=AUTO")[1]
    assert ("changed" if header else "-lmissing") in Path("build/trials/X265.log").read_text()
    assert "bin/me-encode" not in Path("build/build.ninja").read_text()
