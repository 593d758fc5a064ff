#!/usr/bin/env bash
# usage: exports.sh HEADERS SHARED STATIC
#
# The shared library exports every public function, and nothing that the headers do not name.
set -euo pipefail
export LC_ALL=C
headers=$1 shared=$2 static=$3

fail_if_any() {
  [[ -z $2 ]] && return
  printf '%s:\n%s\n' "$1" "$2"
  exit 1
}

exported=$(nm -DC --defined-only --without-symbol-versions "$shared" | cut -d' ' -f3- | sort -u |
  grep -v '^MVFIELD_')
# What is left of each is a function or a class of ours, if it is public.
names=$(sed -E 's/^(void|vtable for|typeinfo( name)? for) //; s/^mvfield:://; s/[^A-Za-z0-9_].*//' \
  <<<"$exported" | sort -u)
declared=$(sed -E 's|//.*||' "$headers"/* | grep -oE '(class|struct)( alignas\(\w+\))? \w+|\w+\(' |
  sed -E 's/.* //; s/\($//' | sort -u)
fail_if_any "Exported, but in no public header" "$(comm -23 <(echo "$names") <(echo "$declared"))"

# Internal functions are in nested namespaces, whose names are in lower case.
public=$(nm -C --defined-only "$static" | grep ' T ' | cut -d' ' -f3- |
  grep -E '^mvfield(_\w+$|::([A-Z]|\w+[([]))' | sort -u)
fail_if_any "Public, but not in cmake/exports.map" "$(comm -23 <(echo "$public") <(echo "$exported"))"

promised=$(sed -E 's|//.*||' "$headers"/*.h | grep -oE '\bmvfield_\w+\(' | tr -d '(' | sort -u)
fail_if_any "Declared, but not exported" "$(comm -23 <(echo "$promised") <(echo "$exported"))"

needed=$(readelf -d "$shared" | grep NEEDED | grep -E 'libav|libsw|x265|fmt|cuda|hip' || true)
fail_if_any "The library must not need" "$needed"
