#!/usr/bin/env bash
# usage: tests/python/check.sh [BUILD [PYTEST_OPTION...]]
#        tests/python/check.sh --gpu [PYTEST_OPTION...]
#
# Builds the wheel, installs it, and tests it from outside the checkout against the me-cli of BUILD,
# a finished build: build-ci by default.
# With --gpu the wheel has each GPU back end that compiles here, and only their tests run. Those for
# PyTorch and CuPy skip unless you have installed them in build/python-venv.
set -euo pipefail

cd "$(dirname "$0")/../.."
source tools/scripts/setup.sh
install_packages "${build_packages[@]}" python3-dev python3-venv

root=$PWD
venv=$root/build/python-venv
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# usage: install_wheel FOLDER CMAKE_ARGUMENTS
# With the compiler's name and the flags of the main build, ccache already holds the library.
install_wheel() {
  CXX=${CXX:-c++} "$venv/bin/pip" wheel --quiet --no-deps --no-build-isolation \
    --wheel-dir "$scratch" --config-settings build-dir="$1" --config-settings cmake.args="$2" .
  "$venv/bin/pip" install --quiet --no-deps --force-reinstall "$scratch"/*.whl
}

run_pytest() {
  (cd "$scratch" && "$venv/bin/python" -m pytest -q -rs -p no:cacheprovider --timeout 600 "$@")
}

[[ -x $venv/bin/pip ]] || /usr/bin/python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --no-compile --requirement tests/python/requirements.txt

if [[ ${1-} == --gpu ]]; then
  install_wheel build-python-gpu "-DMVFIELD_CUDA=AUTO;-DMVFIELD_HIP=AUTO"
  run_pytest "$root/tests/python/test_gpu.py" "${@:2}"
  exit
fi

install_packages clang-tidy-22 ffmpeg
install_wheel build-python "-DMVFIELD_WERROR=ON;-DMVFIELD_CUDA=OFF;-DMVFIELD_HIP=OFF"

# No other build compiles the binding, so ./check does not lint it.
clang-tidy-22 -p build-python --quiet -extra-arg=-Wno-unknown-warning-option -extra-arg=-Wno-error \
  build-python/tools/python/CMakeFiles/_native.dir/Unity/*.cxx

MVFIELD_BUILD=$(realpath "${1:-build-ci}") run_pytest "$root/tests/python" "${@:2}"
