# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# The Debian packages that Weir needs, and the function that installs those that are missing.

# shellcheck disable=SC2034  # The scripts that source this file use the lists.
declare -ra build_packages=(
  g++ cmake ninja-build ccache pkg-config
  libcaf-dev librdkafka-dev libspdlog-dev libexpected-dev nlohmann-json3-dev libre2-dev libssl-dev libcli11-dev
  libsqlite3-dev libpq-dev zlib1g-dev prometheus-cpp-dev libboost-dev libtsl-ordered-map-dev libutfcpp-dev
  libisal-dev liblz4-dev libzstd-dev libsnappy-dev libprotobuf-dev libprotoc-dev librocksdb-dev libcurl4-openssl-dev
)
declare -ra kafka_packages=(default-jre-headless maven openssl)
declare -ra login_packages=(default-jdk-headless krb5-kdc krb5-admin-server krb5-user libsasl2-modules-gssapi-mit)
declare -ra test_packages=(
  libboost-test-dev git dpkg-dev file postgresql iproute2 nftables protobuf-compiler tmux curl
  python3-confluent-kafka python3-venv
  zsh fish groff-base
  "${kafka_packages[@]}" "${login_packages[@]}"
)
declare -ra writer_packages=(default-jdk-headless) # For tests/conformance/run.
declare -ra sanitizer_packages=(clang-19 libclang-rt-19-dev llvm-19) # The last one names the frames of a report.
declare -ra lint_packages=(clang-format-19 clang-tidy-22 shellcheck jq doxygen)

install_packages() {
  local package
  local -a missing=() as_root=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. Weir needs the equivalents of: $*" >&2
    return 0
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing: ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}
