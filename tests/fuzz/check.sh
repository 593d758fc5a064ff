#!/usr/bin/env bash
# usage: tests/fuzz/check.sh [SECONDS]
#
# Fuzzes each of our parsers with libFuzzer, ASan and UBSan, all at the same time: for a short,
# seeded run, or for SECONDS. Logs, corpora and findings go to build-fuzz.
set -euo pipefail

cd "$(dirname "$0")/../.."
source tools/scripts/setup.sh

build="build-fuzz"
parsers=(y4m pgm raw hints mvf mvf-frame options)
length=(-seed=1 -runs=20000)
[[ -z ${1-} ]] || length=("-max_total_time=$1")

install_packages ccache clang-22 cmake libclang-rt-22-dev libfmt-dev lld-22 ninja-build python3
cmake -S tests/fuzz -B $build -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++-22 \
  -DCMAKE_CXX_COMPILER_LAUNCHER=ccache >/dev/null
cmake --build $build --parallel "$(build_jobs)"
[[ -n ${1-} ]] || rm -rf $build/corpus
/usr/bin/python3 -B tests/fuzz/seeds.py $build/corpus

# No input is longer than a pipe holds, and none may cause a large allocation.
fuzz() {
  local log=$build/$1.log TIMEFORMAT='%U+%S s of processor time'
  if { time $build/fuzz-parsers "--parser=$1" "${length[@]}" -max_len=4096 -malloc_limit_mb=32 \
    -timeout=120 "-artifact_prefix=$build/$1-" "$build/corpus/$1"; } 2>"$log"; then
    say "$1: $(tail -n 2 "$log" | paste -s -d ,)"
  else
    tail -n 60 "$log" >&2
    die "$1: a finding; see $log"
  fi
}

runs=()
for parser in "${parsers[@]}"; do
  fuzz "$parser" &
  runs+=($!)
done
status=0
for run in "${runs[@]}"; do wait "$run" || status=1; done
exit $status
