# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# The commands of scripts/kafka. A state file says which cluster a folder holds, and so which paths are ours.
# shellcheck disable=SC2154  # scripts/kafka sets the variables of the request.

declare -ra client_kinds=(tls mtls plain scram)

state_file() {
  echo "$dir/weir-kafka.state"
}

# Sets version, brokers, secure, acls and logins to those of the cluster in the folder. Fails if there is none.
read_state() {
  [[ -f $(state_file) ]] && read -r version brokers secure acls logins <"$(state_file)" &&
    acls=${acls:-no} logins=${logins:-no}
}

broker_nodes() {
  seq -f broker-%g "$brokers"
}

has_own_controller() {
  ((brokers > 1)) || uses_zookeeper
}

# What up creates and down deletes. Logs stay.
owned_paths() {
  printf '%s\n' bootstrap controller
  broker_nodes
  [[ $logins != yes ]] || printf '%s\n' kdc classes
  if [[ $secure == yes ]]; then
    echo certs
    printf 'client-%s.properties\n' "${client_kinds[@]}"
  fi
}

remove_cluster() {
  local version brokers secure acls logins name
  read_state || return 0
  # The data goes too, so a clean shutdown would save nothing.
  for name in $(broker_nodes) controller; do end_node "$name"; done
  [[ $logins != yes ]] || end_node kdc
  for name in $(owned_paths); do rm -rf "${dir:?}/$name"; done
  rm "$(state_file)"
  release_ports
}

# Whether an up has finished here, and one of its brokers still runs.
is_up() {
  local version brokers secure acls logins node
  read_state && [[ -f $dir/bootstrap ]] || return 1
  for node in $(broker_nodes); do
    ! is_running "$node" || return 0
  done
  return 1
}

# Starts those of the given brokers that are dead, and the controller if it is.
revive() {
  local node
  local -a dead=()
  fetch_jars
  [[ $logins != yes ]] || is_running kdc || launch_kdc
  for node in "$@"; do is_running "$node" || dead+=("$node"); done
  if has_own_controller && ! is_running controller; then
    launch controller
    ! uses_zookeeper || await_launched
  fi
  for node in "${dead[@]}"; do
    ! uses_zookeeper || await_session_end "${node#broker-}"
    launch "$node"
  done
  await_launched
}

# Gives out ports from $port on: one for each broker, the controller's, then the secure listeners'.
assign_addresses() {
  local -a files=()
  local node file
  for node in $(broker_nodes) controller; do
    mkdir "$dir/$node"
    files+=("$node/address")
  done
  if [[ $secure == yes ]]; then
    for node in $(broker_nodes); do files+=("${secure_listeners[@]/#/$node/}"); done
  fi
  if [[ $logins == yes ]]; then
    mkdir "$dir/kdc"
    files+=("${login_listeners[@]/#/broker-1/}" broker-1/relay kdc/address)
  fi
  [[ $port == any ]] || require_free_ports "$port" ${#files[@]}
  claim_ports ${#files[@]}
  for file in "${files[@]}"; do echo "127.0.0.1:$((port++))" >"$dir/$file"; done
}

write_credentials() {
  local kind
  command -v openssl >/dev/null || install_packages "${kafka_packages[@]}"
  mkdir "$dir/certs"
  (cd "$dir/certs" && write_certs) >"$dir/certs.log" 2>&1 &
  wait $! || fail "could not make the certificates; see $dir/certs.log" # In the background, errexit stays on.
  for kind in "${client_kinds[@]}"; do client_properties "$kind" >"$dir/client-$kind.properties"; done
}

format_storage() {
  local -r cluster_id=$(head -c 16 /dev/urandom | base64 | tr '+/' 'Aa' | tr -d =)
  local node
  if ((brokers == 1)); then
    format_controller broker-1 "$cluster_id"
  else
    format_controller controller "$cluster_id"
    for node in $(broker_nodes); do format_broker "$node" "$cluster_id"; done
  fi
}

create_cluster() {
  local name
  version=${version:-$default_version} brokers=${brokers:-1} secure=${secure:-no} acls=${acls:-no} port=${port:-9092}
  logins=${logins:-no}
  remove_cluster
  for name in $(owned_paths); do
    [[ ! -e $dir/$name && ! -L $dir/$name ]] ||
      fail "$dir/$name exists and is not this script's; choose another --dir" 2
  done
  fetch_jars
  echo "$version $brokers $secure $acls $logins" >"$(state_file)"
  trap 'disown -a; remove_cluster' EXIT
  assign_addresses
  for name in $(broker_nodes) controller; do rm -f "$dir/$name.log"; done
  ln -sfn broker-1.log "$dir/broker.log"
  [[ $secure == no ]] || write_credentials
  if [[ $logins == yes ]]; then
    prepare_logins
    launch_kdc
  fi
  uses_zookeeper || format_storage
  ! has_own_controller || launch controller
  for name in $(broker_nodes); do launch "$name"; done
  await_launched
  cp "$dir/broker-1/address" "$dir/bootstrap"
  trap - EXIT
}

resume_cluster() {
  local -r wanted_version=$version wanted_brokers=$brokers wanted_secure=$secure wanted_acls=$acls
  local -r wanted_logins=$logins
  local -a nodes
  read_state
  local -r wanted="${wanted_version:-$version} ${wanted_brokers:-$brokers} ${wanted_secure:-$secure} ${wanted_acls:-$acls}"
  [[ $wanted == "$version $brokers $secure $acls" ]] ||
    fail "$dir runs another cluster (Kafka $version, brokers: $brokers, secure: $secure, ACLs: $acls); run down first" 2
  [[ ${wanted_logins:-$logins} == "$logins" ]] || fail "$dir runs a cluster without --logins; run down first" 2
  mapfile -t nodes < <(broker_nodes)
  revive "${nodes[@]}"
}

up() {
  check_version
  mkdir -p "$dir"
  exec 9<"$dir" && flock 9
  if is_up; then resume_cluster; else create_cluster; fi
  cat "$dir/bootstrap"
}

down() {
  [[ -d $dir ]] || return 0
  exec 9<"$dir" && flock 9
  remove_cluster
}

# Commands for different brokers may run at the same time, but not beside up or down.
lock_broker() {
  if [[ -d $dir ]]; then exec 9<"$dir" && flock --shared 9; fi
  [[ -f $(state_file) && -f $dir/bootstrap ]] || fail "$dir holds no cluster; run up first, or give its --dir" 2
  read_state
  ((id <= brokers)) || fail "there is no broker $id; the last one in $dir is $brokers" 2
  exec 8<"$dir/broker-$id" && flock 8
}

kill_broker() {
  lock_broker
  end_node "broker-$id"
}

# usage: replace_file FILE LINE      A reader sees the old line or the new one.
replace_file() {
  echo "$2" >"$dir/broker-$id/next"
  mv "$dir/broker-$id/next" "$1"
}

move_broker() {
  ! is_running "broker-$id" || fail "broker $id is running; kill it before you give it another port" 2
  if [[ $port != any ]]; then
    ! grep -qsxF "127.0.0.1:$port" "$dir"/broker-[1-5]/{address,tls,mtls,sasl} "$dir/controller/address" ||
      fail "port $port belongs to another listener of this cluster; choose another with --port"
    require_free_ports "$port" 1
  fi
  claim_ports 1
  replace_file "$dir/broker-$id/address" "127.0.0.1:$port"
  ((id != 1)) || replace_file "$dir/bootstrap" "127.0.0.1:$port"
}

set_quota() {
  local class=kafka.admin.ConfigCommand
  is_up || fail "$dir holds no running cluster; run up first, or give its --dir" 2
  read_state
  # Later releases have the tool in another package.
  ! grep -qF kafka/tools/ConfigCommand.class "$cache/kafka-$version/kafka-tools-$version.jar" ||
    class=org.apache.kafka.tools.ConfigCommand
  java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dorg.slf4j.simpleLogger.defaultLogLevel=error -cp "$(class_path)" \
    "$class" --bootstrap-server "$(<"$dir/bootstrap")" --alter --entity-type clients --entity-name "$client" \
    --add-config "consumer_byte_rate=$rate" || fail "could not set the quota"
}

start_broker() {
  lock_broker
  [[ -z $port || 127.0.0.1:$port == "$(<"$dir/broker-$id/address")" ]] || move_broker
  revive "broker-$id"
  cat "$dir/broker-$id/address"
}
