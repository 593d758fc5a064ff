#!/usr/bin/env bash
# usage: tools/python/wheel.sh [-DNAME=VALUE...]
#
# Builds a manylinux wheel into build/wheels, installs it in a new environment, and runs it there.
# It has each GPU back end that builds here. It leaves FFmpeg out, and reads video through PyAV.
# PYTHON names the interpreter. With 3.12 or later, the wheel also serves every later release.
# The wheel's tag says the oldest system that it runs on, which is about that of the compiler.
set -euo pipefail

cd "$(dirname "$0")/../.."
source tools/scripts/setup.sh
install_packages "${build_packages[@]}" patchelf python3-dev python3-venv

python=${PYTHON:-/usr/bin/python3}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$python" -m venv "$scratch/tools"
# Later releases refuse Debian 12's patchelf.
"$scratch/tools/bin/pip" install --quiet --no-compile auditwheel==6.4.2
# With its own copy of the C++ library, the wheel asks the least of a system.
CMAKE_ARGS="-DMVFIELD_FFMPEG=OFF $*" LDFLAGS="${LDFLAGS-} -static-libstdc++" CXX=${CXX:-c++} \
  "$scratch/tools/bin/pip" wheel --quiet --no-deps --wheel-dir "$scratch/built" \
  --config-settings build-dir=build-wheel .
"$scratch/tools/bin/auditwheel" repair --wheel-dir "$scratch/repaired" "$scratch"/built/*.whl

"$python" -m venv "$scratch/clean"
"$scratch/clean/bin/pip" install --quiet --no-compile "$scratch"/repaired/*.whl
env -i "$scratch/clean/bin/python" -I - <<'PYTHON'
import mvfield
import numpy as np

noise = np.random.default_rng(0).integers(0, 256, (96, 160), dtype=np.uint8)
vectors = mvfield.estimate(noise[:, 3:131], noise[:, :128], method="full", range=8).vectors
assert (vectors[:, :-1] == (3, 0)).all(), vectors
PYTHON

mkdir -p build/wheels
cp "$scratch"/repaired/*.whl build/wheels
grep -v MVFIELD_FFMPEG build-wheel/left-out.txt >&2 || true
say "Built build/wheels/$(basename "$scratch"/repaired/*.whl)"
