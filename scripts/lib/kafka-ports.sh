# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# Finds free ports. Nobody listens on a broker's port while it starts or is dead, so a cluster also claims its ports:
# a claim is a link, named after the port, to the cluster's state file.
# shellcheck disable=SC2154  # scripts/kafka sets the variables of the request.

declare -r claims=$cache/kafka-ports

is_listening() {
  grep -qsE "^ *[0-9]+: [0-9A-F]+:$(printf %04X "$1") [0-9A-F:]+ 0A " /proc/net/tcp /proc/net/tcp6
}

# usage: require_free_ports FIRST COUNT
require_free_ports() {
  local -i each
  (($1 + $2 <= 65536)) || fail "--port is $1, which leaves no room for $2 ports in a row; choose a lower one" 2
  for ((each = $1; each < $1 + $2; ++each)); do
    ! is_listening "$each" || fail "port $each is in use; choose another with --port"
  done
}

# usage: are_available FIRST COUNT
are_available() {
  local -i each
  for ((each = $1; each < $1 + $2; ++each)); do
    [[ ! -e $claims/$each ]] && ! is_listening "$each" || return 1
  done
}

# Claims COUNT ports in a row from $port on. If that is 'any', it chooses them, below the kernel's ephemeral ports.
claim_ports() {
  local -i each tries=0
  mkdir -p "$claims"
  {
    flock 7
    if [[ $port == any ]]; then
      until port=$((20000 + RANDOM % 10000)) && are_available "$port" "$1"; do
        ((++tries < 1000)) || fail "found no $1 free ports in a row; bring other clusters down"
      done
    fi
    for ((each = port; each < port + $1; ++each)); do
      ln -sfn "$(state_file)" "$claims/$each"
    done
  } 7<"$claims"
}

# Drops the claims of every cluster whose state file is gone.
release_ports() {
  [[ ! -d $claims ]] || flock "$claims" find "$claims" -xtype l -delete
}
