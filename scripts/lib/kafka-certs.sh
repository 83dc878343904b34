# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# Generates the keys and certificates of `scripts/kafka up --secure`.

declare -r key_password=key-secret store_password=store-secret

# usage: issue NAME SIGNER|self EXTENSION...      Writes NAME.key and NAME.crt.
issue() {
  local -r name=$1 signer=$2
  local -a options=()
  local extension
  for extension in "${@:3}"; do options+=(-addext "$extension"); done
  [[ $signer == self ]] || options+=(-CA "$signer.crt" -CAkey "$signer.key")
  openssl req -config /dev/null -x509 -days 3650 -subj "/O=Weir test/CN=$name" -newkey ec \
    -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout "$name.key" -out "$name.crt" "${options[@]}"
}

# Fills the current folder.
write_certs() {
  local -ra authority=('basicConstraints=critical,CA:TRUE' 'keyUsage=critical,keyCertSign,cRLSign')
  local -ra leaf=('basicConstraints=critical,CA:FALSE' 'keyUsage=critical,digitalSignature')
  local name
  issue ca self "${authority[@]}"
  issue other-ca self "${authority[@]}"
  issue intermediate ca "${authority[@]}"
  issue broker intermediate "${leaf[@]}" extendedKeyUsage=serverAuth subjectAltName=IP:127.0.0.1
  issue stranger other-ca "${leaf[@]}" extendedKeyUsage=clientAuth
  for name in client client2; do
    issue "$name" intermediate "${leaf[@]}" extendedKeyUsage=clientAuth,serverAuth # For --control-listen too.
    cat intermediate.crt >>"$name.crt"
  done
  for name in ca other-ca intermediate; do mv "$name.crt" "$name.pem"; done
  cat broker.key broker.crt intermediate.pem >broker.pem
  openssl pkcs8 -topk8 -in client.key -v2 aes-256-cbc -passout "pass:$key_password" -out client.pem
  cat client.crt >>client.pem
  openssl pkcs12 -export -name client -inkey client.key -in client.crt -passout "pass:$store_password" -out client.p12
  keytool -J-XX:TieredStopAtLevel=1 -importcert -noprompt -alias ca -file ca.pem \
    -keystore truststore.p12 -storetype PKCS12 -storepass "$store_password"
  rm ca.key other-ca.key broker.key broker.crt
}
