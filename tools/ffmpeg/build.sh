#!/usr/bin/env bash
# usage: tools/ffmpeg/build.sh [TREE [CONFIGURE_OPTION...]]
#        tools/ffmpeg/build.sh --patch-only TREE
#
# Builds build/bin/ffmpeg-mvfield: FFmpeg with mvfield's filters. It installs what is missing, and
# fetches Debian's source without a change to the system's apt sources.
#   TREE          Uses this source of FFmpeg 5.1 to 9 instead. The filter is added to it, and it is
#                 built in place. Options for its configure replace the everyday formats.
#   --patch-only  Adds the filter to TREE, prints the options that its configure needs, and stops.
# MVFIELD_BUILD names a finished CMake build of the library to use in place of build/.
# MVFIELD_OPTFLAGS takes the place of FFmpeg's -O3, for a quicker build.
set -euo pipefail

caller=$PWD
cd "$(dirname "$0")/../.."
root=$PWD
source tools/scripts/setup.sh

here=$root/tools/ffmpeg
build=$(cd "$caller" && realpath -m "${MVFIELD_BUILD:-$root/build}")
work=$build/ffmpeg
libraries=(-l:libmvfield.a -ltbb -lstdc++ -lm -ldl -lpthread)

build_library() {
  if [[ -z ${MVFIELD_BUILD-} ]]; then
    install_packages "${build_packages[@]}"
    [[ -e $build/build.ninja ]] || cmake --preset default --log-level=WARNING >/dev/null
  fi
  cmake --build "$build" --target mvfield --parallel "$(build_jobs)" >&2
}

fetch_source() {
  command -v apt-get >/dev/null || die "There is no apt-get to fetch FFmpeg; name its source tree."
  say "Fetching Debian's source of FFmpeg"
  install_packages dpkg-dev
  rm -rf "$1"
  debian_source ffmpeg "$1" ||
    die "apt-get could not fetch FFmpeg's source; download it yourself and name its folder."
}

check_tree() {
  local major
  major=$(sed -sn 's/^#define LIBAVFILTER_VERSION_MAJOR *//p' "$1"/libavfilter/version*.h 2>/dev/null) ||
    die "$1 is not a source tree of FFmpeg; name the folder that holds its configure."
  # 5.1 brought this header.
  [[ -e $1/libavfilter/version_major.h ]] || die "$1 is older than FFmpeg 5.1; use a newer release."
  ((major <= 12)) || say "$1 is newer than FFmpeg 9, so the filter may not compile."
}

# Leaves an unchanged file alone, so that make does not rebuild what includes it.
update_file() { cmp -s "$1" "$2" || cp "$1" "$2"; }

# usage: declare_filter LIBAVFILTER NAME OBJECT
# Copies of mestimate's lines have the right form in every release.
declare_filter() {
  grep -q "ff_vf_$2" "$1/allfilters.c" ||
    sed -i "/ff_vf_mestimate;/{p;s/mestimate/$2/}" "$1/allfilters.c"
  grep -q "CONFIG_${2^^}_FILTER" "$1/Makefile" ||
    sed -i "/CONFIG_MESTIMATE_FILTER/{p;s/MESTIMATE/${2^^}/;s/+=.*/+= $3/}" "$1/Makefile"
  grep -q "ff_vf_$2" "$1/allfilters.c" ||
    die "$1/allfilters.c has no line for mestimate to copy; declare ff_vf_$2 there."
}

patch_tree() {
  local filters=$1/libavfilter file
  cc -I"$root/include" "$here/list_options.c" -L"$build/lib" "${libraries[@]}" -o "$work/list_options"
  "$work/list_options" >"$work/mvfield_options.h"
  for file in "$here"/{vf_mv*.c,mvfield_*.h} "$work/mvfield_options.h"; do
    update_file "$file" "$filters/${file##*/}"
  done
  declare_filter "$filters" mvfield vf_mvfield.o
  declare_filter "$filters" mvdenoise vf_mvtemporal.o
  declare_filter "$filters" mvprefilter vf_mvtemporal.o
}

# Each release of FFmpeg names the releases of NVIDIA's headers that it takes.
has_nvdec_headers() {
  local wanted
  while read -r wanted; do
    pkg-config --exists "$wanted" && return
  done < <(grep -o 'ffnvcodec >= [^"]*' "$1/configure")
  say "Leaving NVDEC out: this FFmpeg needs newer nv-codec-headers than are installed."
  return 1
}

everyday_options() {
  sed '/^#/d' "$here/everyday.txt" | tr ' ' '\n'
  if has_nvdec_headers "$1"; then
    printf '%s\n' --enable-{ffnvcodec,cuda,nvdec} --enable-hwaccel=h264_nvdec,hevc_nvdec
  fi
  [[ -z ${MVFIELD_OPTFLAGS-} ]] || echo "--optflags=$MVFIELD_OPTFLAGS"
  command -v nasm >/dev/null || echo --disable-x86asm
  if command -v ccache >/dev/null; then echo "--cc=ccache gcc"; fi
}

# usage: logged NAME COMMAND...
logged() {
  local log=$work/$1.log
  "${@:2}" >"$log" 2>&1 && return
  tail -n 15 "$log" >&2
  die "FFmpeg's $1 failed; the whole log is $log"
}

# usage: build_tree TREE CONFIGURE_OPTION...
build_tree() {
  cd "$1"
  local stamp=ffbuild/mvfield-options
  if [[ ! -e ffbuild/config.mak || $(cat "$stamp" 2>/dev/null) != "$*" ]]; then
    say "Configuring FFmpeg"
    logged configure ./configure "${@:2}"
    echo "$*" >"$stamp"
  fi
  say "Building FFmpeg, which takes some minutes the first time"
  rm -f ffmpeg_g # make does not know that it depends on the library.
  logged make make -j "$(build_jobs)" ffmpeg
  install -D ffmpeg "$build/bin/ffmpeg-mvfield"
  say "Built $build/bin/ffmpeg-mvfield"
}

patch_only=false
case ${1-} in
  -h | --help) exec sed -n '2,/^set /s/^# \?//p' "$here/build.sh" ;;
  --patch-only)
    (($# == 2)) || die "--patch-only takes one source tree; see --help"
    patch_only=true
    shift
    ;;
  -*) die "'$1' is not a source tree; see --help" ;;
esac

tree=$work/source
if (($# > 0)); then
  tree=$(cd "$caller" && realpath -m "$1")
  shift
  check_tree "$tree"
fi
[[ $root$build$tree != *[[:space:]]* ]] || die "FFmpeg cannot build in a path with a space; move the folder."
build_library
mkdir -p "$work"
$patch_only || install_packages make nasm xz-utils pkg-config
[[ -e $tree/configure || $tree != "$work/source" ]] || fetch_source "$tree"
patch_tree "$tree"

needed=("--enable-filter=mvfield,mvdenoise,mvprefilter" "--extra-cflags=-I$root/include" "--extra-ldflags=-L$build/lib"
  "--extra-libs=${libraries[*]}")
if $patch_only; then
  echo "${needed[@]@Q}"
  exit
fi
if (($# == 0)); then
  install_packages libdav1d-dev libffmpeg-nvenc-dev libopus-dev libvpx-dev libx264-dev zlib1g-dev
  mapfile -t everyday < <(everyday_options "$tree")
  set -- "${everyday[@]}"
fi
build_tree "$tree" "$@" "${needed[@]}"
