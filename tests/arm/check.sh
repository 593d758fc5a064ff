#!/usr/bin/env bash
# Cross-compiles the tests of the CPU kernels for 64-bit Arm, and runs them under QEMU.
set -euo pipefail

cd "$(dirname "$0")/../.."
source tools/scripts/setup.sh

if [[ $(uname -m) == aarch64 ]]; then
  say "Skipped: on Arm, the usual tests cover NEON."
  exit
fi
install_packages "${build_packages[@]}" g++-aarch64-linux-gnu qemu-user

build=$PWD/build-arm
sysroot=$build/sysroot

# Unpacks Debian's arm64 libraries, without adding that architecture to the system.
make_sysroot() {
  local downloads=$build/downloads
  mkdir -p "$downloads/lists/partial"
  local apt=(apt-get -qq -o{APT::Architecture=arm64,APT::Architectures=arm64,Acquire::Retries=3}
    -o{Dir::State::Lists="$downloads/lists",APT::Sandbox::User=root}
    -o{Dir::Cache::pkgcache=,Dir::Cache::srcpkgcache=,Dir::State::status=/dev/null})
  (
    cd "$downloads"
    "${apt[@]}" update || true # One dead source need not stop the others.
    "${apt[@]}" download libfmt-dev '?exact-name(libfmt9)' '?exact-name(libfmt10)' libgmock-dev libgtest-dev libtbb-dev libtbb12 \
      libtbbbind-2-5 libtbbmalloc2
    for package in ./*.deb; do dpkg-deb -x "$package" unpacked; done
  )
  mv "$downloads/unpacked" "$sysroot"
  rm -rf "$downloads"
}

# usage: run_on PROCESSOR FILTER
run_on() {
  local shards shard
  shards=$(build_jobs)
  for ((shard = 0; shard < shards; ++shard)); do echo "GTEST_SHARD_INDEX=$shard"; done |
    xargs -P "$shards" -I{} env {} GTEST_TOTAL_SHARDS="$shards" timeout 900 \
      qemu-aarch64 -cpu "$1" -L /usr/aarch64-linux-gnu \
      -E LD_LIBRARY_PATH="$sysroot/usr/lib/aarch64-linux-gnu" \
      "$build/tests/cpu_kernels_test" --gtest_brief=1 --gtest_filter="$2" | tee "$build/log"
  grep -q 'PASSED  \] [1-9]' "$build/log" || die "No test ran on $1."
}

[[ -d $sysroot ]] || make_sysroot
cmake -G Ninja -S tests/arm -B "$build" --log-level=WARNING -DCMAKE_CXX_FLAGS_DEBUG=-O1 \
  -DCMAKE_BUILD_TYPE=Debug -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
  -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_PREFIX_PATH="$sysroot/usr" \
  -DMVFIELD_CUDA=OFF -DMVFIELD_HIP=OFF -DMVFIELD_WERROR=ON >/dev/null
cmake --build "$build" --parallel "$(build_jobs)" --target cpu_kernels_test

export MVFIELD_SEEDS=${MVFIELD_SEEDS:-20} # The emulated reference is slow.
run_on neoverse-n1 '*/neon:SetChoice.*'
run_on cortex-a53 'SetChoice.*' # It has no dot products.
