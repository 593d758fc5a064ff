#!/usr/bin/env bash
# usage: tests/package/check.sh [BUILD]
#
# Uses mvfield from outside the checkout in each way that the guide to integration offers. BUILD is
# a finished build: build-ci by default.
set -euo pipefail

cd "$(dirname "$0")/../.."
source tools/scripts/setup.sh
install_packages "${build_packages[@]}" dpkg-dev ffmpeg file git

root=$PWD
build=$(realpath "${1:-build-ci}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Shows a command's output only if it fails.
quietly() {
  timeout 900 "$@" >log 2>&1 || die "$(cat log; echo "Failed: $*")"
}

# usage: build_project SOURCE FOLDER [OPTION...]
build_project() {
  quietly cmake -G Ninja -S "$1" -B "$2" "${@:3}"
  quietly cmake --build "$2" --parallel "$(build_jobs)"
}

# usage: check_programs PREFIX
check_programs() {
  quietly "$1/bin/me-cli" estimate clip.y4m -o plain.csv
  quietly "$1/bin/me-cli" estimate clip.mkv -o compressed.csv
  quietly cmp plain.csv compressed.csv
}

check_cmake() {
  cp -r "$root/samples" samples
  quietly cmake -G Ninja -S samples -B samples/build -DCMAKE_PREFIX_PATH="$1"
  quietly cmake --build samples/build --target two_frames
  quietly samples/build/two_frames
  for static in OFF ON; do
    build_project "$root/tests/package/installed" "static-$static" -DCMAKE_PREFIX_PATH="$1" \
      -DSAMPLES="$scratch/samples" -DSTATIC=$static
    quietly "static-$static/sample"
  done
}

# This removes the shared library, so that the linker takes the static one.
check_pkg_config() {
  local folder flags
  folder=$(dirname "$(find "$1" -name libmvfield.a)")
  export PKG_CONFIG_PATH=$folder/pkgconfig
  read -ra flags < <(pkg-config --cflags --libs mvfield)
  quietly cc samples/candidates.c "${flags[@]}" -lm -o with-shared
  quietly env LD_LIBRARY_PATH="$folder" ./with-shared
  rm "$folder"/libmvfield.so*
  read -ra flags < <(pkg-config --static --cflags --libs mvfield)
  quietly cc samples/candidates.c "${flags[@]}" -o with-static
  quietly ./with-static
}

check_installed_tree() {
  quietly cmake --install "$build" --prefix "$scratch/first place"
  mv "first place" moved
  check_programs moved
  check_cmake "$scratch/moved"
  check_pkg_config "$scratch/moved"
}

check_debian_packages() {
  quietly cpack --config "$build/CPackConfig.cmake" -B "$scratch/packages"
  local needs
  needs=$(dpkg-deb --field packages/mvfield_*.deb Depends)
  [[ $needs == *libtbb* && $needs != *libav* && $needs != *x265* ]] || die "mvfield needs $needs"
  for package in packages/*.deb; do dpkg-deb --extract "$package" system; done
  check_programs system/usr
  check_pkg_config "$scratch/system/usr"
}

# The repository holds the working tree, so that changes count before they are committed.
check_fetch_content() {
  local git=(git -C "$root" --git-dir="$scratch/repository" --work-tree="$root")
  quietly git init --bare --initial-branch=main repository
  quietly "${git[@]}" add --all
  quietly "${git[@]}" -c user.name=test -c user.email=test commit --no-gpg-sign --message=Test
  # Without optimisation it builds several times as fast.
  build_project "$root/tests/package/fetched" fetched -DURL="file://$scratch/repository" \
    -DMVFIELD_{ALL_SIMD,CUDA,HIP}=OFF -DCMAKE_BUILD_TYPE=None
  quietly fetched/sample_c
  quietly fetched/sample_cpp
}

quietly ffmpeg -f lavfi -i testsrc2=size=176x144 -frames:v 3 -pix_fmt yuv420p clip.y4m
quietly ffmpeg -i clip.y4m -c:v ffv1 clip.mkv
for check in check_installed_tree check_debian_packages check_fetch_content; do
  $check
  say "$check passed at $SECONDS s"
done
