#!/usr/bin/env bash
# usage: tests/ffmpeg/check.sh [BUILD]
#
# Builds FFmpeg with the filter, as a user would, and tests it. BUILD is a finished CMake build,
# and build/ without it.
set -euo pipefail

cd "$(dirname "$0")/../.."
source tools/scripts/setup.sh

if (($# > 0)); then export MVFIELD_BUILD=$1; fi
install_packages ffmpeg python3-numpy python3-pytest
MVFIELD_OPTFLAGS=-O1 tools/ffmpeg/build.sh

build=$(realpath "${1:-build}")
tree=$build/ffmpeg/source
cmake --build "$build" --target me-cli --parallel "$(build_jobs)" >&2
extract_cockatoo "$build" || say "cockatoo.mp4 is not available, so the tests that use it will skip."
# FFmpeg's own makefile knows what its libraries need.
# shellcheck disable=SC2016
make -s -C "$tree" feed SOURCE="$PWD/tests/ffmpeg/feed.c" \
  --eval='feed: ; cc -O1 -Wall -Wextra -Werror -isystem . $(SOURCE) $(LDFLAGS) $(FF_EXTRALIBS) -o ../feed'
MVFIELD_BUILD=$build /usr/bin/python3 -B -m pytest -q -rs -p no:cacheprovider tests/ffmpeg
