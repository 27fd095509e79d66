# The steps that the scripts share. Each does nothing when its work is already done.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

install_packages() {
  # On other systems, CMake names whatever is missing.
  command -v apt-get >/dev/null || return 0
  local package missing=() sudo=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || sudo=(sudo)
  if ! "${sudo[@]}" apt-get update -qq ||
    ! "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -qq --no-install-recommends "${missing[@]}"; then
    echo "Could not install ${missing[*]}. docs/install.md says how to build without root." >&2
    exit 1
  fi
}

make_venv() {
  cmp -s scripts/requirements.txt build/venv/requirements.txt && return
  echo "Making build/venv"
  python3 -m venv build/venv
  build/venv/bin/pip install --quiet -r scripts/requirements.txt
  cp scripts/requirements.txt build/venv/requirements.txt
}

# fetch_source NAME VERSION SHA256 unpacks a source package as build/deps/NAME-VERSION.
fetch_source() {
  local name=$1 version=$2 hash=$3 download=build/deps/download
  [[ -d build/deps/$name-$version ]] && return
  echo "Fetching $name $version"
  rm -rf $download
  mkdir -p $download
  echo "$name==$version --hash=sha256:$hash" >$download/requirement.txt
  build/venv/bin/pip download --quiet --require-hashes --no-deps --no-binary "$name" \
    -r $download/requirement.txt --dest $download
  tar -xf $download/*.tar.gz --no-same-owner -C $download
  mv "$download/$name-$version" build/deps/
  rm -rf $download
}

configure() {
  install_packages ca-certificates cmake g++ libfmt-dev libgmock-dev libgtest-dev \
    libutf8proc-dev libxxhash-dev ninja-build python3-venv
  make_venv
  fetch_source tree-sitter 0.25.2 fe43c158555da46723b28b52e058ad444195afd1db3ca7720c59a254544e9c20
  fetch_source tree_sitter_python 0.25.0 b13e090f725f5b9c86aa455a268553c65cadf325471ad5b65cd29cac8a1a68ac
  fetch_source tree_sitter_python 0.23.6 354bfa0a2f9217431764a631516f85173e9711af2c13dbd796a8815acfe505d9
  if [[ -z ${Kokkos_ROOT:-} ]] && ! grep -qs '^Kokkos_ROOT:.*=.' build/CMakeCache.txt; then
    fetch_source pykokkos-base 0.0.7 6339daced1e81a2748f381847d8717cd77d824407da3c263b9491b5630c642b0
  fi
  if command -v ninja >/dev/null; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
  cmake -S . -B build --log-level=WARNING
}

# build [TARGET] makes the tool and its Kokkos, and a target that the default build leaves out.
build() {
  configure
  cmake --build build --parallel "$jobs" --target all "$@"
}
