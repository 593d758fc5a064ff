#!/usr/bin/env bash
# usage: tests/systems/check.sh SUITE [COMMAND...]
#
# Makes a minimal Debian of SUITE, such as bookworm, trixie or testing, in build-systems/SUITE, copies
# the project into it, and runs COMMAND there. Without one it runs ./run, me-encode and ./check, which
# proves that they install all that they need. It needs root. Delete the folder to start clean again.
set -euo pipefail

cd "$(dirname "$0")/../.."
source tools/scripts/setup.sh

(($# > 0)) || exec sed -n '2,/^set /s/^# \?//p' tests/systems/check.sh
suite=$1
shift
root=$PWD/build-systems/$suite
(($# > 0)) || set -- bash -ec '
  ./run
  build/bin/me-encode build/cockatoo.mp4 --frames 17 -o build/cockatoo-hevc.mp4
  ./check'

if ! as_root unshare --mount chroot / true; then
  say "Skipped: this machine does not allow a chroot with mounts of its own."
  exit
fi

make_root() {
  install_packages debootstrap
  as_root rm -rf "$root"
  as_root debootstrap --variant=minbase "$suite" "$root" "" sid >/dev/null
  # The root is thrown away, so dpkg need not wait for the disk.
  as_root tee "$root/etc/dpkg/dpkg.cfg.d/throwaway" <<<force-unsafe-io >/dev/null
  as_root mkdir "$root/mvfield"
}

[[ -d $root/mvfield ]] || make_root
git ls-files -z --cached --others --exclude-standard |
  tar -c --null --files-from=- --ignore-failed-read --warning=none | as_root tar -x -C "$root/mvfield" --no-same-owner

# The mounts end with the command, so deleting the folder is always safe.
# shellcheck disable=SC2016 # These are for the inner shell.
as_root unshare --mount bash -ec '
  for folder in dev proc sys; do mount --rbind "/$folder" "$0/$folder"; done
  exec chroot "$0" env -i -C /mvfield HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin "$@"' \
  "$root" "CMAKE_BUILD_PARALLEL_LEVEL=$(build_jobs)" "$@"
