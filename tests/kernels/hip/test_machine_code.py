"""What the compiler made of the kernels, for each target that the library embeds."""

import functools
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

TARGETS = os.environ["MVFIELD_HIP_TARGETS"].split()
CLANG = os.environ["MVFIELD_HIP_CLANG"]
KERNELS = Path(__file__).parents[3] / "kernels"
LISTED = re.findall(
    r"^MVFIELD_KERNEL\((\w+), +(\w+), (.*)\)$",
    (KERNELS / "gpu/kernels.inc").read_text(),
    re.MULTILINE,
)

pytestmark = [
    pytest.mark.parametrize("target", TARGETS),
    pytest.mark.skipif(
        not (shutil.which("llvm-objdump-22") and CLANG.endswith("-22")),
        reason="needs llvm-22, and a build with clang-22",
    ),
]


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@functools.cache
def inspect(target):
    """Each kernel's instructions, and its metadata."""
    code = Path(os.environ["MVFIELD_BUILD"], f"kernels/hip/{target}.co")
    listing = output_of("llvm-objdump-22", "-d", code)
    notes = output_of("llvm-readelf-22", "--notes", code)
    parts = re.split(r"^\w+ <mvfield_(\w+)>:$", listing, flags=re.MULTILINE)
    instructions = {
        name: set(re.findall(r"^\t(\w+)", text, re.MULTILINE))
        for name, text in zip(parts[1::2], parts[2::2], strict=True)
    }
    entries = [dict(re.findall(r"\.(\w+): +(\S+)", text)) for text in notes.split("\n  - ")]
    return instructions, {e["name"].removeprefix("mvfield_"): e for e in entries if "symbol" in e}


def intended(body):
    """The SAD instructions that a kernel must hold."""
    scorer = re.match(r"(\w+)<PackedScorer<Isa, (\w+), (\d+), Metrics::(\w+)", body)
    if not scorer:
        return set()
    stage, sample, side, metrics = scorer.groups()
    if sample == "Deep":
        return {"v_sad_u16"}
    if metrics == "any":
        return {"v_sad_u8"}
    windows = {"v_qsad_pk_u16_u8", "v_mqsad_u32_u8" if side == "64" else "v_mqsad_pk_u16_u8"}
    if stage == "Scan":
        return windows
    if body.endswith("true>"):  # A lean kernel scans no window.
        windows = set()
    return windows | {"v_sad_u8", "v_msad_u8"} | ({"v_sad_hi_u8"} if side == "16" else set())


def test_kernels_hold_the_intended_instructions(target):
    instructions, _ = inspect(target)
    assert len(set().union(*(intended(body) for _, _, body in LISTED))) == 7
    missing = {name: intended(body) - instructions[name] for name, _, body in LISTED}
    assert not any(missing.values()), missing


def test_no_kernel_has_scratch_memory_or_spills_to_memory(target):
    instructions, metadata = inspect(target)
    for name, _, _ in LISTED:
        for key in ("private_segment_fixed_size", "vgpr_spill_count"):
            assert metadata[name][key] == "0", (name, key)
        assert metadata[name]["uses_dynamic_stack"] == "false", name
        assert not any(word.startswith("scratch_") for word in instructions[name]), name


def test_few_scalars_are_spilled_to_lanes(target):
    """A mask of 64 lanes takes two scalar registers, and the loops of a search need many masks."""
    _, metadata = inspect(target)
    for name, _, body in LISTED:
        most = 32 if target.startswith("gfx9") and body.startswith(("Steps<", "Scan<")) else 0
        assert int(metadata[name]["sgpr_spill_count"]) <= most, name


def test_waves_and_workgroups_are_what_the_host_launches(target):
    _, metadata = inspect(target)
    wave = "64" if target.startswith("gfx9") else "32"
    for name, threads, _ in LISTED:
        assert metadata[name]["wavefront_size"] == wave
        size = wave if threads == "kOneWave" else "256"
        assert metadata[name]["max_flat_workgroup_size"] == size
        assert metadata[name]["value_kind"] == "by_value", "it has hidden arguments"


def test_members_have_the_header_that_clang_gives_them(target, tmp_path):
    table = (KERNELS / "hip/targets.cpp").read_text()
    members = re.findall(rf'"(\w+)", "{target}", (0x\w+)', table)
    assert bool(members) == target.endswith("generic")
    for member, flags in members:
        options = (
            "-x hip --cuda-device-only --no-gpu-bundle-output -nogpuinc -nogpulib -c /dev/null"
        )
        code = tmp_path / member
        output_of(
            CLANG,
            f"--offload-arch={member}",
            "-mcode-object-version=5",
            *options.split(),
            "-o",
            code,
        )
        header = code.read_bytes()
        assert (header[8], int.from_bytes(header[48:52], "little")) == (3, int(flags, 16)), member
