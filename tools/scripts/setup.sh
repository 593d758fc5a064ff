# shellcheck shell=bash
# What ./run and ./check share. Source it from the project's root.

# shellcheck disable=SC2034 # For the scripts that source this one.
build_packages=(ca-certificates ccache cmake g++ ninja-build pkg-config
  libcli11-dev libfmt-dev libtbb-dev nlohmann-json3-dev
  libavcodec-dev libavformat-dev libswscale-dev frei0r-plugins-dev libx265-dev)

cmake_options=() # For build_preset.

say() { printf '%s\n' "$*" >&2; }

die() {
  say "$*"
  exit 1
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

apt_get() {
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=300 "$@" >&2
}

is_installed() {
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

# Installs those of the named packages that are missing. If it cannot, the build still goes ahead:
# they may be optional or installed some other way, and CMake names any that it needs.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "There is no apt-get, so nothing is installed. Debian's names for what is used: $*"
    return
  fi
  local package missing=()
  for package in "$@"; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]} > 0)) || return 0
  say "Installing ${missing[*]}"
  (
    flock 9 # apt gives up if another is updating its lists.
    apt_get update || true # One dead source need not stop the others.
    apt_get install --no-install-recommends "${missing[@]}"
  ) 9</var/lib/dpkg ||
    say "Could not install them. If the build fails, run as root: apt-get install ${missing[*]}"
}

build_jobs() { echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"; }

# Configures and builds a CMake preset. Standard output is left to the program that runs next.
build_preset() {
  cmake --preset "$1" --log-level=WARNING "${cmake_options[@]}" >/dev/null
  cmake --build --preset "$1" --parallel "$(build_jobs)" >&2
}

# Puts cockatoo.mp4 (BSD-2-Clause) into a folder. It comes from Debian 12's python3-imageio, as later
# releases of that package lack it, by way of the system's own mirror.
extract_cockatoo() {
  local clip=$1/cockatoo.mp4 scratch mirror
  local package=pool/main/p/python-imageio/python3-imageio_2.4.1-5_all.deb
  local sum=SHA256:4467164fe9fc96f24ef2a50133ef71734294116845c3fc28ca5b102e1d6041e8
  [[ -s $clip ]] && return
  command -v apt-get >/dev/null || return 1
  mkdir -p "$1"
  scratch=$(mktemp -d)
  # shellcheck disable=SC2016 # This is apt's variable.
  for mirror in $(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -i debian | sort -u); do
    /usr/lib/apt/apt-helper download-file "$mirror$package" "$scratch/deb" $sum >/dev/null 2>&1 || continue
    dpkg-deb --fsys-tarfile "$scratch/deb" | tar -xO --wildcards '*/cockatoo.mp4' >"$scratch/clip" &&
      mv "$scratch/clip" "$clip"
    break
  done
  rm -rf "$scratch"
  [[ -s $clip ]]
}

# usage: debian_source PACKAGE FOLDER
# Unpacks the source of PACKAGE, in the installed version if there is one, as FOLDER. It keeps apt
# lists of its own, so it needs no root and leaves the system's sources alone. Needs dpkg-dev.
debian_source() {
  [[ -d $2 ]] && return
  local scratch status=0
  mkdir -p "$(dirname "$2")"
  scratch=$(mktemp -d "$(realpath "$2").XXXXXX")
  mkdir -p "$scratch"/{lists/partial,parts,download}
  # shellcheck disable=SC2016 # These are apt's variables.
  apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
    'Created-By: Packages' | grep -iE 'debian|ubuntu' | sort -u >"$scratch/sources.list"
  local apt=(apt-get -qq -o{Dir::Etc::SourceList="$scratch/sources.list",Acquire::Retries=3}
    -o{Dir::Etc::SourceParts="$scratch/parts",Dir::State::Lists="$scratch/lists"}
    -o{Dir::Cache::pkgcache=,Dir::Cache::srcpkgcache=,APT::Sandbox::User="$(id -un)"})
  (
    cd "$scratch/download" || exit
    "${apt[@]}" update || true # One dead source need not stop the others.
    "${apt[@]}" source "$(dpkg-query -W -f '${source:Package}=${source:Version}' "$1" 2>/dev/null)" ||
      "${apt[@]}" source "$1"
  ) >/dev/null && mv "$scratch"/download/*/ "$2" || status=1
  rm -rf "$scratch"
  return $status
}
