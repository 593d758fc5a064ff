#!/usr/bin/env bash
# usage: tests/bench/check.sh [BUILD_FOLDER]
#
# Tests the benchmark with that build's me-cli and the two peers that are quick to install.
# The other peers are tested too if tools/bench/run.sh has installed them.
set -euo pipefail

cd "$(dirname "$0")/../.."
source tools/scripts/setup.sh

export MVFIELD_BUILD=${1-build}
install_packages dpkg-dev ffmpeg libx264-dev nasm python3-av python3-matplotlib python3-numpy \
  python3-pytest
tools/bench/install.sh x264 build/bench || say "The tests that need x264 will skip."
timeout 600 /usr/bin/python3 -B -m pytest -q -rs -p no:cacheprovider tests/bench
