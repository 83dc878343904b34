# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# Formats, starts and ends one node: broker-N, or controller, which is ZooKeeper for old releases.
# A node has the folder DIR/NODE and the log DIR/NODE.log.
# shellcheck disable=SC2154  # scripts/kafka sets the variables of the request.

declare -A log_start=() # For each node that this run launched, the size that its log had before.

# The command line tells this folder's node from a process that got its id later.
is_running() {
  [[ -f $dir/$1/pid ]] && grep -qsF -e "$dir/$1/server.properties" -e "$dir/$1/principal" "/proc/$(<"$dir/$1/pid")/cmdline"
}

# usage: detach NODE      Call it in a subshell.
# The node outlives this script, so it must hold neither our locks nor our caller's pipes and sockets.
detach() {
  local file
  cd "$dir/$1" || exit
  exec </dev/null >>"$dir/$1.log" 2>&1
  for file in "/proc/$BASHPID/fd/"*; do
    file=${file##*/}
    ((file <= 2)) || exec {file}>&-
  done
}

# usage: become_java NODE CLASS ARGUMENT...      Call it in a subshell.
become_java() {
  local -a flags=(-Xmx1g)
  local classes=''
  if ((brokers > 1)) || [[ $1 == controller ]]; then
    flags=(-Xms128m -Xmx384m -XX:TieredStopAtLevel=1 -Xshare:auto -XX:-UsePerfData)
  fi
  # Java otherwise keeps a buffer of the largest request for each thread, and very large records use up its memory.
  flags+=(-Djdk.nio.maxCachedBufferSize=16777216)
  if [[ $logins == yes ]]; then
    flags+=(-Djava.security.krb5.conf=../kdc/krb5.conf "-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=$(jwks_url)")
    classes=:../classes
  fi
  detach "$1"
  exec setsid java "${flags[@]}" -XX:+UseSerialGC -Djava.net.preferIPv4Stack=true \
    -Dorg.slf4j.simpleLogger.showDateTime=true -Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS \
    -cp "$(class_path)$classes" "${@:2}"
}

# usage: format_controller NODE CLUSTER_ID
format_controller() {
  local -a scram=()
  local user bits
  if [[ $secure == yes ]]; then
    for user in "${users[@]}"; do
      for bits in 256 512; do scram+=(--add-scram "SCRAM-SHA-$bits=[name=$user,password=$user-secret]"); done
    done
  fi
  node_properties "$1" >"$dir/$1/server.properties"
  (become_java "$1" kafka.tools.StorageTool format -c server.properties -t "$2" "${scram[@]}") ||
    fail "could not format the storage; see $dir/$1.log"
}

# usage: format_broker NODE CLUSTER_ID
# A node that is only a broker needs just this file, which saves a run of Java.
format_broker() {
  mkdir "$dir/$1/data"
  printf '%s\n' version=1 "cluster.id=$2" "node.id=${1#broker-}" >"$dir/$1/data/meta.properties"
}

launch() {
  local class=kafka.Kafka
  if [[ $1 == controller ]] && uses_zookeeper; then class=org.apache.zookeeper.server.ZooKeeperServerMain; fi
  node_properties "$1" >"$dir/$1/server.properties"
  touch "$dir/$1.log"
  log_start[$1]=$(stat -c %s "$dir/$1.log")
  become_java "$1" "$class" "$dir/$1/server.properties" &
  echo $! >"$dir/$1/pid"
}

has_started() {
  if [[ $1 == controller ]] && uses_zookeeper; then
    is_listening "$(cut -d : -f 2 "$dir/controller/address")"
  else
    grep -qE 'Kafka Server started|KafkaServer id=[0-9]+\] started' <(tail -c "+$((log_start[$1] + 1))" "$dir/$1.log")
  fi
}

# Waits until every launched node serves. If one fails, it ends them all.
await_launched() {
  local -ri deadline=$((SECONDS + 120))
  local node other
  for node in "${!log_start[@]}"; do
    until has_started "$node"; do
      for other in "${!log_start[@]}"; do
        kill -0 "$(<"$dir/$other/pid")" 2>/dev/null || abandon_launched "$other did not start; see $dir/$other.log"
      done
      ((SECONDS <= deadline)) || abandon_launched "$node did not start in time; see $dir/$node.log"
      sleep 0.1
    done
  done
}

abandon_launched() {
  local node
  disown -a # Or else Bash reports each kill.
  for node in "${!log_start[@]}"; do end_node "$node"; done
  fail "$1"
}

# A broker refuses to start while ZooKeeper still holds the session of its last life.
await_session_end() {
  local -r address=$(<"$dir/controller/address")
  local -ri deadline=$((SECONDS + 30))
  while grep -qF "/brokers/ids/$1" <({ echo dump >&3 && timeout 5 cat <&3; } 3<>"/dev/tcp/${address/://}" 2>&1); do
    ((SECONDS <= deadline)) || fail "ZooKeeper does not let go of broker $1; see $dir/controller.log"
    sleep 0.2
  done
}

# A process holds its ports and file locks until its last thread has ended. It may then linger as a zombie.
is_gone() {
  local status
  status=$(cat "/proc/$1/status" 2>/dev/null) || return 0
  [[ $status == *$'State:\tZ'* && $status == *$'Threads:\t1\n'* ]]
}

end_node() {
  if is_running "$1"; then
    local -ri pid=$(<"$dir/$1/pid") deadline=$((SECONDS + 30))
    kill -KILL "$pid" 2>/dev/null || true # It may have ended meanwhile.
    until is_gone "$pid"; do
      ((SECONDS <= deadline)) || fail "$1, process $pid, does not end"
      sleep 0.02
    done
  fi
  rm -f "$dir/$1/pid"
}
