# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# What `scripts/kafka up --logins` adds: a KDC, JKS stores, and listeners that check tokens and tickets.
# shellcheck disable=SC2154  # scripts/kafka sets the variables of the request.

# The listener `relayed` is advertised at the address in broker-1/relay, where a test puts a proxy.
# shellcheck disable=SC2034  # The other parts of scripts/kafka use the list.
declare -ra login_listeners=(oidc cloud hubs relayed kerberos)
declare -r realm=WEIR.TEST

jwks_url() {
  echo "file:$dir/certs/jwks.json"
}

# Adds to the current folder, which write_certs has filled.
write_login_files() {
  local -ra keytool=(keytool -J-XX:TieredStopAtLevel=1 -noprompt)
  local modulus
  "${keytool[@]}" -importcert -alias ca -file ca.pem -keystore truststore.jks -storetype JKS -storepass "$store_password"
  "${keytool[@]}" -importkeystore -srckeystore client.p12 -srcstorepass "$store_password" -srcalias client \
    -destkeystore client.jks -deststoretype JKS -deststorepass "$store_password" -destkeypass "$key_password"
  "${keytool[@]}" -importcert -alias ca -file ca.pem -keystore truststore.jceks -storetype JCEKS \
    -storepass "$store_password"
  openssl genpkey -quiet -algorithm RSA -out issuer.key
  modulus=$(openssl rsa -in issuer.key -noout -modulus | cut -d = -f 2 | basenc -d --base16 | basenc --base64url -w 0)
  printf '{"keys":[{"kty":"RSA","kid":"issuer","alg":"RS256","e":"AQAB","n":"%s"}]}\n' "${modulus//=/}" >jwks.json
  javac -J-XX:TieredStopAtLevel=1 -proc:none -cp "$(class_path)" -d "$dir/classes" "$scripts/lib/CloudValidator.java"
}

# The KDC is found only through this file, so neither it nor a client asks the DNS.
kerberos_configuration() {
  local -r address=$(<"$dir/kdc/address")
  cat <<EOF
[libdefaults]
  default_realm = $realm
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_uri_lookup = false
  dns_canonicalize_hostname = false
  qualify_shortname = ""
  rdns = false
  udp_preference_limit = 1
[kdcdefaults]
  kdc_listen = $address
  kdc_tcp_listen = $address
[realms]
  $realm = {
    kdc = $address
    database_name = $dir/kdc/principal
    key_stash_file = $dir/kdc/stash
  }
[logging]
  kdc = STDERR
EOF
}

use_own_kerberos() {
  export KRB5_CONFIG=$dir/kdc/krb5.conf KRB5_KDC_PROFILE=$dir/kdc/krb5.conf PATH=$PATH:/usr/sbin
}

create_realm() {
  local name
  use_own_kerberos
  kerberos_configuration >"$KRB5_CONFIG"
  kdb5_util -r "$realm" -P "$store_password" create -s
  for name in kafka/127.0.0.1 "${users[@]}"; do
    kadmin.local addprinc -randkey "$name"
    kadmin.local ktadd -k "$dir/kdc/${name%/*}.keytab" "$name"
  done
}

prepare_logins() {
  install_packages "${login_packages[@]}"
  (
    cd "$dir/certs" || exit
    write_login_files
    create_realm
  ) >>"$dir/certs.log" 2>&1 &
  wait $! || fail "could not make the files for --logins; see $dir/certs.log"
}

launch_kdc() {
  (
    use_own_kerberos
    detach kdc
    exec setsid krb5kdc -n -r "$realm" -d "$dir/kdc/principal"
  ) &
  echo $! >"$dir/kdc/pid"
}

login_properties() {
  local -r bearer="$login_modules.oauthbearer.OAuthBearerLoginModule required;"
  local name
  echo num.network.threads=1 # For each of the many listeners.
  printf 'listener.name.oidc.%s\n' sasl.enabled.mechanisms=OAUTHBEARER "oauthbearer.sasl.jaas.config=$bearer" \
    "oauthbearer.sasl.server.callback.handler.class=$login_modules.oauthbearer.OAuthBearerValidatorCallbackHandler" \
    "sasl.oauthbearer.jwks.endpoint.url=$(jwks_url)" sasl.oauthbearer.expected.issuer=https://issuer.test \
    sasl.oauthbearer.expected.audience=kafka,https://hub.servicebus.windows.net/.default
  printf 'listener.name.cloud.%s\n' sasl.enabled.mechanisms=OAUTHBEARER "oauthbearer.sasl.jaas.config=$bearer" \
    oauthbearer.sasl.server.callback.handler.class=CloudValidator
  for name in hubs relayed; do
    printf "listener.name.$name.%s\n" sasl.enabled.mechanisms=PLAIN \
      "plain.sasl.jaas.config=$login_modules.plain.PlainLoginModule required user_\$ConnectionString=\
\"Endpoint=sb://hub.test/;SharedAccessKeyName=all;SharedAccessKey=a+b/c=\";"
  done
  printf 'listener.name.kerberos.%s\n' sasl.enabled.mechanisms=GSSAPI sasl.kerberos.service.name=kafka \
    "gssapi.sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true \
isInitiator=false keyTab=\"../kdc/kafka.keytab\" principal=\"kafka/127.0.0.1@$realm\";"
}
