# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# Kafka's releases: what each can do here, and where its jars are.
# shellcheck disable=SC2154  # scripts/kafka sets the variables of the request.

declare -r default_version=4.4.0
declare -r cache=${XDG_CACHE_HOME:-$HOME/.cache}/weir

is_older_than() {
  ! printf '%s\n' "$1" "$version" | sort --version-sort --check=quiet
}

# KRaft was a preview before 3.3.
uses_zookeeper() {
  is_older_than 3.3
}

check_version() {
  local -r version=${version:-$default_version}
  [[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] ||
    fail "KAFKA_VERSION is '$version'; give a release such as $default_version" 2
  ! is_older_than 2.8 || fail "KAFKA_VERSION is $version; the oldest that this script runs is 2.8.0" 2
  if is_older_than 3.9; then
    [[ -z $secure ]] || fail "--secure needs Kafka 3.9 or later, and KAFKA_VERSION is $version" 2
    ((${brokers:-1} == 1)) || fail "--brokers $brokers needs Kafka 3.9 or later, and KAFKA_VERSION is $version" 2
  fi
}

fetch_jars() {
  local -r jars=$cache/kafka-$version
  command -v java >/dev/null || install_packages "${kafka_packages[@]}"
  [[ ! -d $jars ]] || return 0
  command -v mvn >/dev/null || install_packages "${kafka_packages[@]}"
  echo "Downloading Apache Kafka $version into $jars" >&2
  mkdir -p "$cache"
  local partial
  partial=$(mktemp -d "$jars.XXXXXX")
  mvn -q -B -f "$scripts/lib/kafka-pom.xml" -Dkafka.version="$version" -DoutputDirectory="$partial" \
    -DmarkersDirectory="$partial" dependency:copy-dependencies >&2 || {
    rm -rf "$partial"
    fail "Maven could not fetch Kafka $version"
  }
  mv -T "$partial" "$jars" 2>/dev/null || rm -rf "$partial" # Another run was quicker.
}

# Some releases bring a second logger, which prints nothing without a configuration. The first on the path wins.
class_path() {
  local -r jars=$cache/kafka-$version
  printf '%s:' "$jars"/slf4j-simple-*.jar
  echo "$jars/*"
}
