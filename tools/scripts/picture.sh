#!/usr/bin/env bash
# Makes docs/drawings.jpg from the sample clip. Run ./run first.
set -euo pipefail

cd "$(dirname "$0")/../.."
source tools/scripts/setup.sh

install_packages ffmpeg
extract_cockatoo build || die "cockatoo.mp4 is not available; check that apt-get works."
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

ffmpeg -v error -i build/cockatoo.mp4 -an -vf "trim=start_frame=200,scale=640:360" -frames:v 2 \
  -fps_mode passthrough "$scratch/pair.y4m"
panel=0
for words in "arrows --preset smooth --spacing 24" "flow --preset smooth" "cost --block 8" \
  "blocks --partitions --lambda 16"; do
  read -ra options <<<"$words"
  build/bin/me-cli draw "$scratch/pair.y4m" --start 1 --draw "${options[@]}" \
    -o "$scratch/$((panel += 1)).png" >/dev/null
done
ffmpeg -v error -y -i "$scratch/%d.png" -vf tile=2x2:padding=4:color=white -q:v 5 -pix_fmt yuvj444p \
  docs/drawings.jpg
