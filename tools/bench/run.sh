#!/usr/bin/env bash
# Runs mvfield beside its peers, installing what is missing. See --help, and for whole jobs,
# --job denoise --help.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
# shellcheck source=tools/scripts/setup.sh
source "$here/../scripts/setup.sh"

install_packages ffmpeg python3-matplotlib python3-numpy
[[ ${1-} == --job* ]] && script=jobs.py || script=benchmark.py
exec /usr/bin/python3 -B "$here/$script" "$@"
