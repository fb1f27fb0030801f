# shellcheck shell=bash
# What the scripts in this folder share. Source it.

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

# install_packages PURPOSE... installs those of packages.txt's packages for these purposes that are missing.
install_packages() {
  local purpose package wanted=() missing=() as_root=()
  for purpose in "$@"; do
    mapfile -t -O "${#wanted[@]}" wanted < <(
      awk -v purpose="$purpose" '$1 == purpose { for (i = 2; i <= NF; i++) print $i }' \
        "$project/tools/scripts/packages.txt")
  done
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. You need the equivalents of: ${wanted[*]}" >&2
    return
  fi
  for package in "${wanted[@]}"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "Packages are missing, and so is sudo. As root, run:" \
      "  apt-get update && apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# conda_environment NAME PACKAGE... prints the folder of an environment with these conda-forge
# packages. It is made in the user's cache on first use, and again when the list changes.
conda_environment() {
  local folder="${XDG_CACHE_HOME:-$HOME/.cache}/refold/$1"
  shift
  if [[ $(cat "$folder/refold-packages" 2>/dev/null) != "$*" ]]; then
    command -v micromamba >/dev/null || fail "micromamba is needed to install from conda-forge: $*" \
      "It is one program: put it on the PATH as \"Micromamba Installation\" in the Mamba manual describes."
    echo "Installing $* in $folder" >&2
    rm -rf "$folder"
    # `set -e` does not reach into a command substitution, which is where callers run this.
    micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@" >&2 ||
      fail "micromamba could not install: $*"
    echo "$*" >"$folder/refold-packages"
  fi
  echo "$folder"
}

# python_tools prints the folder of the environment that runs the benchmark and checks its source.
python_tools() {
  if [[ -n ${REFOLD_BENCH_ENV:-} ]]; then
    echo "$REFOLD_BENCH_ENV"
  else
    conda_environment python-tools python=3.12 duckdb-cli=1.5 polars=1.44 numpy=2 ruff=0.16 mypy=1.20
  fi
}

# use_spark sets up the environment for a Spark that listens on loopback only. It is installed if
# REFOLD_SPARK_ENV names no conda environment with pyspark.
use_spark() {
  local folder=${REFOLD_SPARK_ENV:-}
  command -v java >/dev/null || install_packages spark
  [[ -n $folder ]] || folder=$(conda_environment spark python=3.12 pyspark=4.1)
  export PYSPARK_PYTHON=$folder/bin/python SPARK_LOCAL_IP=127.0.0.1 SPARK_SCALA_VERSION=2.13
  SPARK_HOME=$("$PYSPARK_PYTHON" "$folder/bin/find_spark_home.py")
  export SPARK_HOME
}

# configure [CMAKE_OPTION...] sets up build/. The build type is Release unless one is set there.
configure() {
  local generator=()
  # CMake refuses to change the generator of a folder that is already set up.
  [[ -f $project/build/CMakeCache.txt ]] || generator=(-G Ninja)
  cmake -S "$project" -B "$project/build" "${generator[@]}" --log-level=WARNING "$@"
}

# build TARGET
build() {
  cmake --build "$project/build" --parallel "$(nproc)" --target "$1"
}
