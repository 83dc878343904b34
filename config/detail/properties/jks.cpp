// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/jks.hpp>

#include <weir/config/detail/properties/pem.hpp>

#include <openssl/sha.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <optional>
#include <vector>

namespace weir::detail::loading {

namespace {

constexpr std::size_t sha1_size = SHA_DIGEST_LENGTH;

/// A trusted certificate, or a sealed key with its chain.
struct jks_entry {
  std::optional<std::string_view> sealed_key;
  std::vector<std::string_view> certificates;
};

/// Reads big-endian fields. Past the end it gives zeros and empty bytes, and remembers that.
struct jks_cursor {
  std::string_view rest;
  bool is_cut = false;

  std::string_view bytes(std::size_t size) {
    is_cut = is_cut || size > rest.size();
    return is_cut ? std::string_view{} : std::exchange(rest, rest.substr(size)).substr(0, size);
  }

  std::size_t number(std::size_t size) {
    std::size_t value = 0;
    for (const char byte : bytes(size))
      value = value << 8U | static_cast<unsigned char>(byte);
    return value;
  }

  std::string_view sized(std::size_t length_size) { return bytes(number(length_size)); }
};

tl::unexpected<error> bad_jks(std::string why) {
  return fail(errc::invalid_option, std::move(why));
}

std::string sha1_of(const std::string& bytes) {
  std::string digest(sha1_size, '\0');
  EVP_Digest(bytes.data(), bytes.size(), reinterpret_cast<unsigned char*>(digest.data()), nullptr, EVP_sha1(), nullptr);
  return digest;
}

/// JKS hashes a password as Java's characters, which are UTF-16, with the high byte first.
std::string java_bytes(const std::string& password) {
  std::string bytes;
  for (const char16_t unit : utf8::utf8to16(utf8::replace_invalid(password)))
    bytes += {static_cast<char>(unit >> 8U), static_cast<char>(unit & 0xffU)};
  return bytes;
}

/// Reads all that precedes the checksum.
expected<std::vector<jks_entry>> read_jks_entries(jks_cursor& input) {
  constexpr std::size_t key_tag = 1;
  constexpr std::size_t certificate_tag = 2;
  input.bytes(4); // The magic number.
  const auto version = input.number(4);
  if (!input.is_cut && version != 1 && version != 2)
    return bad_jks("it is JKS of a version other than 1 and 2");
  std::vector<jks_entry> entries;
  std::size_t total = 0;
  for (auto left = input.number(4); left > 0 && !input.is_cut; --left) {
    const auto tag = input.number(4);
    input.sized(2); // The alias.
    input.bytes(8); // The time of creation.
    auto& entry = entries.emplace_back();
    if (tag == key_tag)
      entry.sealed_key = input.sized(4);
    else if (tag != certificate_tag && !input.is_cut)
      return bad_jks("it is damaged JKS: an entry is neither a key nor a certificate");
    const auto count = tag == key_tag ? input.number(4) : 1;
    if (total += std::max<std::size_t>(count, 1); total > max_jks_certificates)
      return bad_jks("it holds more than " + std::to_string(max_jks_certificates) + " certificates");
    while (entry.certificates.size() < count && !input.is_cut) {
      if (version == 2)
        input.sized(2); // The type, which is X.509 in all that can be decoded.
      entry.certificates.push_back(input.sized(4));
    }
  }
  return entries;
}

expected<std::vector<jks_entry>> read_jks(std::string_view bytes, const std::string& password,
                                          const std::string& key_password) {
  if (std::max(password.size(), key_password.size()) > max_jks_password_size)
    return bad_jks("the password is longer than " + std::to_string(max_jks_password_size) + " bytes");
  jks_cursor input{bytes};
  auto entries = read_jks_entries(input);
  if (!entries)
    return entries;
  const auto content = bytes.substr(0, bytes.size() - input.rest.size());
  const auto checksum = input.bytes(sha1_size);
  if (input.is_cut)
    return bad_jks("it is JKS that is cut short, or damaged as by a copy in text mode");
  if (!password.empty() && sha1_of(java_bytes(password).append("Mighty Aphrodite").append(content)) != checksum)
    return bad_jks("the password is wrong, or the file is damaged");
  return entries;
}

/// The key's bytes inside their `EncryptedPrivateKeyInfo`, or none unless Sun's own scheme protects them.
std::string protected_key(std::string_view sealed) {
  const owned<X509_SIG, X509_SIG_free> info{decode_der(d2i_X509_SIG, sealed)};
  if (!info)
    return {};
  const X509_ALGOR* scheme = nullptr;
  const ASN1_OCTET_STRING* data = nullptr;
  X509_SIG_get0(info.get(), &scheme, &data);
  const owned<ASN1_OBJECT, ASN1_OBJECT_free> suns{OBJ_txt2obj("1.3.6.1.4.1.42.2.17.1.1", 1)};
  if (!suns || OBJ_cmp(scheme->algorithm, suns.get()) != 0 || ASN1_STRING_length(data) <= 0)
    return {};
  return {reinterpret_cast<const char*>(ASN1_STRING_get0_data(data)),
          static_cast<std::size_t>(ASN1_STRING_length(data))};
}

/// The bytes are a salt, the key XORed with a chain of hashes that starts at the salt, and a hash of the key.
key_ptr open_jks_key(const std::string& bytes, const std::string& password) {
  if (bytes.size() <= 2 * sha1_size)
    return nullptr;
  const auto secret = java_bytes(password);
  auto plain = bytes.substr(sha1_size, bytes.size() - 2 * sha1_size);
  auto block = bytes.substr(0, sha1_size);
  for (std::size_t at = 0; at < plain.size(); ++at) {
    if (at % sha1_size == 0)
      block = sha1_of(block.insert(0, secret));
    plain[at] = static_cast<char>(plain[at] ^ block[at % sha1_size]);
  }
  if (!bytes.ends_with(sha1_of(secret + plain)))
    return nullptr;
  const owned<PKCS8_PRIV_KEY_INFO, PKCS8_PRIV_KEY_INFO_free> info{decode_der(d2i_PKCS8_PRIV_KEY_INFO, plain)};
  return key_ptr{info ? EVP_PKCS82PKEY(info.get()) : nullptr};
}

expected<std::string> jks_certificates_pem(const std::vector<std::string_view>& certificates) {
  std::string pem;
  for (const auto der : certificates) {
    const certificate_ptr certificate{decode_der(d2i_X509, der)};
    if (!certificate)
      return bad_jks("it holds a certificate that is not X.509");
    pem += certificate_pem(certificate);
  }
  return pem;
}

} // namespace

bool is_jks(std::string_view bytes) {
  return bytes.starts_with("\xfe\xed\xfe\xed");
}

expected<std::string> open_jks_trust_store(std::string_view bytes, const std::string& password) {
  const openssl_error_scope errors;
  return read_jks(bytes, password, "").and_then([](const std::vector<jks_entry>& entries) {
    std::vector<std::string_view> trusted;
    for (const auto& entry : entries)
      if (!entry.certificates.empty())
        trusted.push_back(entry.certificates.front());
    return trusted.empty() ? bad_jks("it holds no certificate") : jks_certificates_pem(trusted);
  });
}

expected<pem_identity> open_jks_key_store(std::string_view bytes, const std::string& password,
                                          const std::string& key_password) {
  const openssl_error_scope errors;
  const auto entries = read_jks(bytes, password, key_password);
  if (!entries)
    return fail(entries.error());
  std::string reason = "it holds no private key with a certificate";
  for (const auto& entry : *entries) {
    if (!entry.sealed_key || entry.certificates.empty())
      continue;
    const auto sealed = protected_key(*entry.sealed_key);
    for (const auto* candidate : {&key_password, &password})
      if (const auto key = open_jks_key(sealed, *candidate))
        return jks_certificates_pem(entry.certificates).map([&](std::string chain) {
          return pem_identity{key_pem(key), std::move(chain)};
        });
    reason = "neither ssl.key.password nor the store's password opens its key";
  }
  return bad_jks(reason);
}

} // namespace weir::detail::loading
