# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# The properties files of brokers, the controller, ZooKeeper and clients. A node's paths are relative to its folder.
# shellcheck disable=SC2154  # scripts/kafka sets the variables of the request.

declare -ra secure_listeners=(tls mtls sasl) users=(alice bob) restricted_users=(carol dave erin frank)
declare -r login_modules=org.apache.kafka.common.security

controller_id() {
  echo $((brokers == 1 ? 1 : 100))
}

topic_properties() {
  local -ri replicas=$((brokers < 3 ? brokers : 3)) in_sync=$((brokers < 3 ? 1 : 2))
  cat <<EOF
log.dirs=data
log.retention.ms=-1
log.index.size.max.bytes=1048576
auto.leader.rebalance.enable=false
default.replication.factor=$replicas
min.insync.replicas=$in_sync
offsets.topic.replication.factor=$replicas
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=$replicas
transaction.state.log.min.isr=$in_sync
transaction.state.log.num.partitions=1
EOF
}

authorizer_properties() {
  local user super_users=User:ANONYMOUS # The brokers themselves, and clients that do not log in.
  echo authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
  if [[ $acls == yes ]]; then
    for user in "${users[@]}" 'CN=client,O=Weir test' 'CN=client2,O=Weir test'; do super_users+=";User:$user"; done
  else
    echo allow.everyone.if.no.acl.found=true
  fi
  echo "super.users=$super_users"
}

# usage: kraft_properties ROLES ID
kraft_properties() {
  cat <<EOF
process.roles=$1
node.id=$2
controller.quorum.voters=$(controller_id)@$(<"$dir/controller/address")
controller.listener.names=CONTROLLER
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,TLS:SSL,MTLS:SSL,SASL:SASL_SSL$(
    [[ $logins != yes ]] || printf ',%s:SASL_SSL' "${login_listeners[@]^^}"
  )
EOF
  [[ $secure != yes ]] || authorizer_properties
  # A single broker needs the short session only when it comes back: it must wait for its last one to end.
  if ((brokers > 1)) || [[ -f $dir/bootstrap ]]; then
    printf '%s\n' broker.session.timeout.ms=3000 broker.heartbeat.interval.ms=500
  fi
  # The default would take a third of the small heap.
  ((brokers == 1)) || echo log.cleaner.dedupe.buffer.size=8388608
}

security_properties() {
  local user passwords=''
  local -a known=("${users[@]}")
  [[ $acls != yes ]] || known+=("${restricted_users[@]}")
  for user in "${known[@]}"; do passwords+=" user_$user=\"$user-secret\""; done
  cat <<EOF
ssl.keystore.type=PEM
ssl.keystore.location=../certs/broker.pem
ssl.truststore.type=PEM
ssl.truststore.location=../certs/ca.pem
listener.name.mtls.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER
connections.max.reauth.ms=3600000
offset.metadata.max.bytes=400
listener.name.sasl.plain.sasl.jaas.config=$login_modules.plain.PlainLoginModule required$passwords;
listener.name.sasl.scram-sha-256.sasl.jaas.config=$login_modules.scram.ScramLoginModule required;
listener.name.sasl.scram-sha-512.sasl.jaas.config=$login_modules.scram.ScramLoginModule required;
listener.name.sasl.oauthbearer.sasl.jaas.config=$login_modules.oauthbearer.OAuthBearerLoginModule required \
unsecuredLoginStringClaim_sub="broker";
EOF
}

# usage: broker_properties ID
broker_properties() {
  local -r home=$dir/broker-$1
  local name listeners advertised unadvertised=''
  listeners=PLAINTEXT://$(<"$home/address")
  if [[ $secure == yes ]]; then
    for name in "${secure_listeners[@]}"; do listeners+=,${name^^}://$(<"$home/$name"); done
    security_properties
  fi
  advertised=$listeners
  if [[ $logins == yes ]]; then
    for name in "${login_listeners[@]}"; do
      listeners+=,${name^^}://$(<"$home/$name")
      advertised+=,${name^^}://$(<"$home/${name/relayed/relay}")
    done
    login_properties
  fi
  if uses_zookeeper; then
    printf '%s\n' "broker.id=$1" "zookeeper.connect=$(<"$dir/controller/address")" \
      zookeeper.session.timeout.ms=6000 zookeeper.connection.timeout.ms=60000
  elif ((brokers == 1)); then
    kraft_properties broker,controller "$1"
    unadvertised=,CONTROLLER://$(<"$dir/controller/address")
  else
    kraft_properties broker "$1"
  fi
  topic_properties
  cat <<EOF
listeners=$listeners$unadvertised
advertised.listeners=$advertised
transaction.abort.timed.out.transaction.cleanup.interval.ms=1000
log.cleaner.backoff.ms=500
quota.window.num=2
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
group.consumer.min.heartbeat.interval.ms=500
group.consumer.heartbeat.interval.ms=500
group.consumer.min.session.timeout.ms=10000
group.consumer.session.timeout.ms=10000
EOF
}

controller_properties() {
  local -r address=$(<"$dir/controller/address")
  if uses_zookeeper; then
    printf '%s\n' dataDir=data "clientPortAddress=${address%:*}" "clientPort=${address#*:}" tickTime=500 \
      admin.enableServer=false 4lw.commands.whitelist=dump
  else
    kraft_properties controller "$(controller_id)"
    topic_properties
    echo "listeners=CONTROLLER://$address"
  fi
}

# usage: node_properties NODE
node_properties() {
  if [[ $1 == controller ]]; then controller_properties; else broker_properties "${1#broker-}"; fi
}

# usage: client_properties KIND
client_properties() {
  local -r certs=${dir//\\/\\\\}/certs login='required username="alice" password="alice-secret";'
  case $1 in
    tls | mtls) printf '%s\n' "bootstrap.servers=$(<"$dir/broker-1/$1")" security.protocol=SSL ;;
    *) printf '%s\n' "bootstrap.servers=$(<"$dir/broker-1/sasl")" security.protocol=SASL_SSL ;;
  esac
  printf 'ssl.truststore.%s\n' type=PKCS12 "location=$certs/truststore.p12" "password=$store_password"
  case $1 in
    mtls) printf 'ssl.keystore.%s\n' type=PKCS12 "location=$certs/client.p12" "password=$store_password" ;;
    plain) printf 'sasl.%s\n' mechanism=PLAIN "jaas.config=$login_modules.plain.PlainLoginModule $login" ;;
    scram) printf 'sasl.%s\n' mechanism=SCRAM-SHA-256 "jaas.config=$login_modules.scram.ScramLoginModule $login" ;;
  esac
}
