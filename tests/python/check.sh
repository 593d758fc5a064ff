#!/usr/bin/env bash
# usage: tests/python/check.sh [BUILD [PYTEST_OPTION...]]
#
# Builds the wheel, installs it, and tests it from outside the checkout against the me-cli of BUILD,
# a finished build: build-ci by default.
set -euo pipefail

cd "$(dirname "$0")/../.."
source tools/scripts/setup.sh
install_packages "${build_packages[@]}" clang-tidy-22 ffmpeg python3-dev python3-venv

root=$PWD
build=$(realpath "${1:-build-ci}")
venv=$root/build/python-venv
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

[[ -x $venv/bin/pip ]] || /usr/bin/python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --no-compile --requirement tests/python/requirements.txt

# With the compiler's name and the flags of CI's own build, ccache already holds the library.
CXX=${CXX:-c++} "$venv/bin/pip" wheel --quiet --no-deps --no-build-isolation --wheel-dir "$scratch" \
  --config-settings build-dir=build-python \
  --config-settings cmake.args="-DMVFIELD_WERROR=ON;-DMVFIELD_CUDA=OFF;-DMVFIELD_HIP=OFF" .
"$venv/bin/pip" install --quiet --no-deps --force-reinstall "$scratch"/*.whl

# No other build compiles the binding, so ./check does not lint it.
clang-tidy-22 -p build-python --quiet -extra-arg=-Wno-unknown-warning-option -extra-arg=-Wno-error \
  build-python/tools/python/CMakeFiles/_native.dir/Unity/*.cxx

cd "$scratch"
MVFIELD_BUILD=$build "$venv/bin/python" -m pytest -q -rs -p no:cacheprovider --timeout 600 \
  "$root/tests/python" "${@:2}"
