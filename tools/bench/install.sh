#!/usr/bin/env bash
# usage: install.sh mvfield|sample|x264|x265|mestimate|vapoursynth|opencv FOLDER
#
# Installs one thing that the benchmark needs, in FOLDER unless it is a package of Debian's.
# If it cannot, the last line on standard error says why.
set -euo pipefail

mkdir -p "$2"
work=$(realpath "$2")
cd "$(dirname "$0")/../.."
source tools/scripts/setup.sh

plugins=(vapoursynth==81 vapoursynth-mvtools==29 vapoursynth-mvutensils==10)

# The driver calls the search inside Debian's libx264.a, which takes x264's private headers.
install_x264() {
  local driver=$work/x264_search headers=$work/x264
  [[ $driver -nt tools/bench/x264_search.c ]] && return
  install_packages dpkg-dev gcc libx264-dev nasm
  debian_source libx264-dev "$headers" || die "could not download Debian's source of x264"
  # This only writes config.h: x264 itself is not built.
  [[ -e $headers/config.mak ]] || (cd "$headers" && ./configure) >/dev/null ||
    die "x264's configure script failed; see $headers/config.log"
  gcc -O2 -w -I"$headers" -DHIGH_BIT_DEPTH=0 -DBIT_DEPTH=8 tools/bench/x264_search.c \
    -l:libx264.a -lm -lpthread -ldl -o "$driver" || die "could not compile the x264 driver"
}

# VapourSynth needs Python 3.12, which Debian 12 does not have.
new_python() {
  local program
  for program in python3 python3.{12..15}; do
    "$program" -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null &&
      "$program" -m venv "$1" && return
  done
  for program in micromamba mamba conda; do
    command -v "$program" >/dev/null && rm -rf "$1" &&
      "$program" create -q -y -p "$1" --override-channels -c conda-forge python=3.13 pip && return
  done
  return 1
}

install_vapoursynth() {
  local home=$work/vapoursynth
  [[ -e $home/installed && $(<"$home/installed") == "${plugins[*]}" ]] && return
  rm -rf "$home"
  new_python "$home" || die "needs Python 3.12 or later, or micromamba or conda to install it"
  "$home/bin/python" -m pip install --quiet --only-binary :all: "${plugins[@]}" ||
    die "pip could not install ${plugins[*]}"
  echo "${plugins[*]}" >"$home/installed"
}

case $1 in
  mvfield)
    install_packages "${build_packages[@]}"
    build_preset default
    ;;
  sample) extract_cockatoo "$work" || die "the sample clip is not available; name a video" ;;
  x264) install_x264 ;;
  x265) install_packages x265 ;;
  mestimate) install_packages python3-av ;;
  vapoursynth) install_vapoursynth ;;
  opencv) install_packages python3-opencv ;;
  *) die "install.sh does not know '$1'" ;;
esac
