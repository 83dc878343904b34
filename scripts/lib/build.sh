# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# Sourced from the top of the source tree by the scripts that build.

# shellcheck source=scripts/lib/packages.sh
source scripts/lib/packages.sh

# build PRESET [TARGET]...
build() {
  local -r preset=$1
  shift
  # A compiler takes up to 2 GiB for a file that uses CAF.
  local -ri cores=$(nproc) room=$(($(awk '/^MemTotal/ { print $2 }' /proc/meminfo) / 2000000))
  cmake --preset "$preset" --log-level=WARNING >/dev/null
  cmake --build --preset "$preset" --parallel $((room < 1 ? 1 : room < cores ? room : cores)) --target "${@:-all}" >&2
}
