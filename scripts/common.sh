# What scripts/run, scripts/test and .ci/run share. Everything here prints to standard error.
# shellcheck shell=bash disable=SC2034

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${TWINBENCH_BUILD_DIR:-$root/build}
newer_shaderc=$root/build-shaderc
venv=$build/venv
wheels=$build/wheel
export PIP_DISABLE_PIP_VERSION_CHECK=1

build_packages=(g++ cmake ninja-build libcli11-dev libfmt-dev nlohmann-json3-dev libtomlplusplus-dev libstb-dev
                libcsv-dev libzstd-dev doctest-dev librapidcheck-dev libvulkan1 mesa-vulkan-drivers)
translator_packages=(libclang-19-dev llvm-19-dev libclang-common-19-dev zlib1g-dev)
test_packages=("${translator_packages[@]}" librsvg2-bin fonts-liberation python3-dev python3-venv zsh)
if [[ -z ${VULKAN_SDK:-} ]]; then  # a LunarG SDK has all of these
  build_packages+=(libvulkan-dev libvulkan-volk-dev glslc libshaderc-dev glslang-dev spirv-tools
                   libspirv-cross-c-shared-dev)
  test_packages+=(vulkan-validationlayers)
fi

say() { echo "twinbench: $*" >&2; }

# Exit code 3 is the command's own for something that is missing.
give_up() {
  say "$@"
  exit 3
}

# Installs those of the named Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    [[ -f $build/CMakeCache.txt ]] || say "this is not Debian or Ubuntu, so install the like of these yourself: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == *[ih]i* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  say "installing the missing packages: ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || give_up "there is no sudo. Have them installed, or see docs/building.md."
    as_root=(sudo)
  fi
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  # One unreachable source fails the update, though the others may serve. Standard input is the command's to read.
  "${apt[@]}" update >&2 </dev/null || true
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 </dev/null ||
    give_up "they could not be installed. Debian 12, Ubuntu 24.04 and later have them all; see docs/building.md."
}

from_conda_forge() {
  command -v micromamba >/dev/null || give_up "micromamba is needed, to install ${*:2} from conda-forge"
  micromamba create --yes --quiet --channel conda-forge --prefix "$@" >&2 </dev/null
}

# Two of matmul's shaders need a glslc from 2025 or later. Without one, their variants say so and the rest works.
fetch_newer_glslc() {
  [[ ! -x $newer_shaderc/bin/glslc ]] && command -v micromamba >/dev/null || return 0
  local probe=$'#version 460\n#extension GL_NV_cooperative_matrix2 : require\nvoid main() {}'
  glslc --target-env=vulkan1.3 -fshader-stage=compute - -o /dev/null <<<"$probe" 2>/dev/null && return
  say "installing a newer glslc in $newer_shaderc"
  from_conda_forge "$newer_shaderc" shaderc || say "that failed, so Vulkan will not use tensor cores"
}

# Has the next build turn on a CMake option that an earlier one left off.
require_option() {
  grep -qs "^$1:[A-Z]*=ON$" "$build/CMakeCache.txt" || TWINBENCH_CMAKE_ARGS="-D$1=ON ${*:2} ${TWINBENCH_CMAKE_ARGS:-}"
}

# Installs the packages that follow the target, configures if need be, and builds the target.
build_target() {
  local target=$1 options
  shift
  if [[ -z ${TWINBENCH_NO_INSTALL:-} ]]; then
    install_packages "$@"
    fetch_newer_glslc
  fi

  read -ra options <<<"${TWINBENCH_CMAKE_ARGS:-}"
  if [[ -x $newer_shaderc/bin/glslc ]] && ! grep -qs '^TWINBENCH_NEWER_GLSLC:.*=.' "$build/CMakeCache.txt"; then
    options+=("-DTWINBENCH_NEWER_GLSLC=$newer_shaderc/bin/glslc")
  fi
  if ((${#options[@]})) || [[ ! -f $build/cmake_install.cmake ]]; then
    if [[ ! -f $build/CMakeCache.txt ]] && command -v ninja >/dev/null; then options+=(-G Ninja); fi
    cmake -S "$root" -B "$build" "${options[@]}" >&2 || give_up "CMake could not configure $build"
  fi
  cmake --build "$build" --target "$target" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2 ||
    give_up "the build failed"
}

# Builds all that the tests need. That includes a wheel, made of the same objects, and a virtual environment that has it.
build_everything() {
  [[ -n ${TWINBENCH_NO_INSTALL:-} ]] || install_packages "${build_packages[@]}" "${test_packages[@]}"
  if ! cmp -s "$root/python/requirements.txt" "$venv/requirements.txt"; then
    say "installing Python's build and test tools in $venv"
    { python3 -m venv "$venv" && "$venv/bin/pip" install --quiet -r "$root/python/requirements.txt"; } >&2 ||
      give_up "that failed. The tests need Python 3.11 or later"
    cp "$root/python/requirements.txt" "$venv"
  fi
  # A build that was configured before Clang was installed has to look again.
  [[ -x $build/twinbench-translate ]] || TWINBENCH_CMAKE_ARGS="-DTWINBENCH_TRANSLATOR=AUTO ${TWINBENCH_CMAKE_ARGS:-}"
  require_option TWINBENCH_CUDA_KERNELS
  require_option TWINBENCH_PYTHON "-DPython_EXECUTABLE=$venv/bin/python"
  build_target all "${build_packages[@]}"

  local parts=("$root"/{python/twinbench,pyproject.toml,examples,results} "$build"/{twinbench,twinbench-translat[e],python/*.so})
  [[ -f $wheels/installed && -z $(find "${parts[@]}" -newer "$wheels/installed" 2>/dev/null) ]] && return
  rm -rf "$wheels"
  "$venv/bin/pip" wheel --quiet --no-deps --no-build-isolation --config-settings "build-dir=$build" \
    --wheel-dir "$wheels" "$root" >&2 || give_up "the wheel could not be built"
  cmake -U 'SKBUILD*' -U CMAKE_INSTALL_PREFIX "$build" >/dev/null # pip's, which mean nothing now
  "$venv/bin/pip" install --quiet --no-deps --force-reinstall "$wheels"/*.whl >&2
  touch "$wheels/installed"
}
