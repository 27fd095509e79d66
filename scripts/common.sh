# The steps that the scripts share. Each does nothing when its work is already done.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# A name that ends in ? is passed over where the system does not offer it.
install_packages() {
  # On other systems, CMake names whatever is missing.
  command -v apt-get >/dev/null || return 0
  local package missing=() offered=() sudo=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "${package%\?}" 2>/dev/null) == installed ]] ||
      grep -qsxF "$package" build/packages-not-offered || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]%\?}"
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq || fail_to_install "${missing[@]%\?}"
  for package in "${missing[@]}"; do
    if [[ $package != *\? ]] || apt-cache show "${package%\?}" &>/dev/null; then
      offered+=("${package%\?}")
    else
      mkdir -p build
      echo "$package" >>build/packages-not-offered
    fi
  done
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${offered[@]}" || fail_to_install "${offered[@]}"
}

fail_to_install() {
  echo "Could not install $*. docs/install.md says how to build without root." >&2
  exit 1
}

make_venv() {
  if ! cmp -s scripts/requirements.txt build/venv/requirements.txt; then
    echo "Making build/venv"
    python3 -m venv build/venv
    build/venv/bin/pip install --quiet --disable-pip-version-check --no-compile \
      -r scripts/requirements.txt
    cp scripts/requirements.txt build/venv/requirements.txt
  fi
  local packages
  packages=$(build/venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  echo "$PWD/python" >"$packages/pk2cpp.pth"
}

configure() {
  install_packages ca-certificates cmake g++ libfmt-dev libgmock-dev libgtest-dev \
    libutf8proc-dev libxxhash-dev ninja-build python3-dev python3-venv 'libopenblas0-openmp?' \
    'libclang-22-dev?' 'libclang-common-22-dev?' 'libclang-cpp22-dev?' 'libomp-22-dev?' \
    'llvm-22-dev?' 'clang-22?'
  make_venv
  if command -v ninja >/dev/null; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
  cmake -S . -B build --log-level=NOTICE -DPK2CPP_FETCH=ON \
    ${PK2CPP_KEEP_DIR:+"-DPK2CPP_KEEP_DIR=$PK2CPP_KEEP_DIR"}
}

# build [TARGET] makes the tool, its Kokkos and the Python package, and a target that the default
# build leaves out.
build() {
  configure
  cmake --build build --parallel "$jobs" --target all "$@"
}
