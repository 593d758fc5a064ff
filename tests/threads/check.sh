#!/usr/bin/env bash
# Runs the library's threading tests and me-cli's pipeline under ThreadSanitizer, with nothing
# suppressed. Debian's libtbb hides its synchronisation from the sanitizer, so it is rebuilt.
set -euo pipefail

cd "$(dirname "$0")/../.."
source tools/scripts/setup.sh

build=$PWD/build-threads
launcher=()
race_status=66

sanitized() {
  LD_LIBRARY_PATH=$build/tbb/lib TSAN_OPTIONS="halt_on_error=1 exitcode=$race_status" \
    timeout 600 "${launcher[@]}" "$@"
}

# usage: expect STATUS COMMAND...
expect() {
  local status=0
  sanitized "${@:2}" >"$build/output" 2>&1 || status=$?
  ((status == $1)) || die "$(<"$build/output")"$'\n'"Status $status instead of $1 from: ${*:2}"
}

# Where the kernel randomises more than 28 bits of an address, GCC 12's sanitizer starts only by
# luck. So randomisation is turned off if that is allowed, and luck is ruled out by repetition.
make_sure_it_starts() {
  if setarch -R true 2>/dev/null; then launcher=(setarch -R); fi
  g++ -fsanitize=thread -x c++ - -o "$build/empty" <<<'int main() {}'
  for _ in {1..50}; do
    sanitized "$build/empty" || die "ThreadSanitizer cannot start; try sysctl vm.mmap_rnd_bits=28"
  done
}

# Without ITT, its hooks for Intel's profilers, whose start-up has a race that oneTBB knows of.
build_tbb() {
  debian_source libtbb-dev "$build/tbb/source" || die "Debian's oneTBB source is out of reach."
  cmake -S "$build/tbb/source" -B "$build/tbb/build" -G Ninja --log-level=ERROR \
    -DTBB_SANITIZE=thread -DTBB_{TEST,STRICT,ENABLE_IPO}=OFF -DTBBMALLOC_BUILD=OFF \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE="-O1 -g1 -w -U__TBB_USE_ITT_NOTIFY" \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -DCMAKE_LIBRARY_OUTPUT_DIRECTORY_RELEASE="$build/tbb/lib" >/dev/null
  cmake --build "$build/tbb/build" --parallel "$(build_jobs)" --target tbb
}

build_ours() {
  cmake --preset tests -B "$build" --log-level=WARNING -DMVFIELD_{ALL_SIMD,CUDA,FFMPEG,HIP}=OFF \
    -DCMAKE_BUILD_TYPE=Debug \
    -DCMAKE_CXX_FLAGS_DEBUG="-Og -g1 -fsanitize=thread -Wno-tsan" >/dev/null
  cmake --build "$build" --parallel "$(build_jobs)" \
    --target planted_race engine_test threads_test me-cli
}

test_library() {
  local group
  for group in Threads Submit Handles Rows TileStream; do
    expect 0 "$build/tests/engine_test" --gtest_filter="$group.*"
    grep -E 'PASSED +\] [1-9]' "$build/output" || die "engine_test has no group $group"
  done
  expect 0 "$build/tests/threads_test"
}

# One thread reads, several search and one writes. The last two runs fail at either end.
test_pipeline() {
  local clip=$build/pan.y4m me_cli=$build/bin/me-cli
  LC_ALL=C awk -f tools/scripts/pan.awk >"$clip"
  local search=("$clip" --frames 4 --threads 4)
  expect 0 "$me_cli" estimate "${search[@]}" --refs=-1,1 -o "$build/a.csv" --stats "$build/a.jsonl"
  expect 0 "$me_cli" estimate "${search[@]}" --method full --range 4 -o "$build/a.npy"
  expect 0 "$me_cli" compensate "${search[@]}" --refs=-1,1 --bi -o "$build/a.y4m"
  expect 0 "$me_cli" draw "${search[@]}" --preset fast -o "$build/a.y4m"
  expect 0 "$me_cli" bench "${search[@]}" --preset fast --latency
  head -c $(($(wc -c <"$clip") / 5)) "$clip" >"$build/cut.y4m"
  expect 1 "$me_cli" estimate - --threads 4 --preset fast -o "$build/a.csv" <"$build/cut.y4m"
  expect 1 sh -c 'exec "$@" >/dev/full' sh "$me_cli" estimate "${search[@]}" --preset fast -o -
}

install_packages "${build_packages[@]}" dpkg-dev libboost-context-dev libgmock-dev libgtest-dev
mkdir -p "$build"
make_sure_it_starts
build_tbb
build_ours
expect $race_status "$build/tests/planted_race"
grep -q "data race" "$build/output" || die "The planted race went unreported: $(<"$build/output")"
test_library
test_pipeline
say "ThreadSanitizer found the planted race, and no other."
