// SPDX-License-Identifier: Apache-2.0
#include <weir/config/values.hpp>
#include <weir/protocol/detail/base64.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/direct/connection/sasl_mechanism.hpp>

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <algorithm>
#include <span>
#include <vector>

namespace weir::detail::direct {

namespace {

using octets = std::vector<unsigned char>;

constexpr std::int64_t min_scram_iterations = 4096;
constexpr std::int64_t max_scram_iterations = 1'000'000;

octets to_octets(std::string_view text) {
  return {text.begin(), text.end()};
}

std::string scram_text(const octets& data) {
  return to_base64(std::string{data.begin(), data.end()});
}

/// Empty if the text is not base64.
octets scram_bytes(std::string_view text) {
  return to_octets(from_base64(text).value_or(""));
}

/// Removes the next attribute from a message, and gives its value, or nothing if it has another name.
std::optional<std::string_view> take_attribute(std::string_view& message, std::string_view prefix) {
  if (!message.starts_with(prefix))
    return std::nullopt;
  const auto attribute = message.substr(0, message.find(','));
  message.remove_prefix(std::min(attribute.size() + 1, message.size()));
  return attribute.substr(prefix.size());
}

std::string escaped_scram_name(std::string_view name) {
  std::string escaped;
  for (const char c : name) {
    if (c == '=' || c == ',')
      escaped += c == '=' ? "=3D" : "=2C";
    else
      escaped += c;
  }
  return escaped;
}

class scram_mechanism final : public sasl_mechanism {
public:
  scram_mechanism(const EVP_MD* hash, std::string_view username, std::string password, std::string nonce)
      : hash_{hash}, password_{std::move(password)}, nonce_{std::move(nonce)},
        first_{"n=" + escaped_scram_name(username) + ",r=" + nonce_} {}

  std::string first_message() override { return "n,," + first_; }

  expected<std::optional<std::string>> answer(std::string_view challenge) override {
    if (auto rest = challenge; const auto problem = take_attribute(rest, "e="))
      return fail(errc::login_failed, "the broker ends SCRAM with the error " + printable(problem->substr(0, 200)));
    return server_signature_.empty() ? prove(challenge) : verify(challenge);
  }

private:
  expected<std::optional<std::string>> prove(std::string_view challenge) {
    auto rest = challenge;
    const auto nonce = take_attribute(rest, "r=");
    const auto salt = scram_bytes(take_attribute(rest, "s=").value_or(""));
    const auto iterations = parse_integer(take_attribute(rest, "i=").value_or(""));
    if (!nonce || salt.empty() || !iterations)
      return fail(errc::login_failed, "the broker's SCRAM challenge is malformed");
    if (!nonce->starts_with(nonce_))
      return fail(errc::login_failed, "the broker's SCRAM nonce does not begin with the client's");
    if (*iterations < min_scram_iterations || *iterations > max_scram_iterations)
      return fail(errc::login_failed, "the broker asks for " + std::to_string(*iterations) +
                                          " SCRAM iterations, but only 4096 to 1000000 are accepted");
    const auto reply = "c=biws,r=" + std::string{*nonce}; // biws is "n,," in base64.
    const auto transcript = first_ + ',' + std::string{challenge} + ',' + reply;
    const auto salted = salted_password(salt, static_cast<int>(*iterations));
    auto proof = hmac(salted, "Client Key");
    const auto signature = hmac(digest(proof), transcript);
    server_signature_ = hmac(hmac(salted, "Server Key"), transcript);
    if (signature.empty() || server_signature_.empty())
      return fail(errc::login_failed, "OpenSSL cannot compute the SCRAM proof");
    std::ranges::transform(proof, signature, proof.begin(), std::bit_xor<unsigned char>{});
    return reply + ",p=" + scram_text(proof);
  }

  [[nodiscard]] expected<std::optional<std::string>> verify(std::string_view outcome) const {
    const auto signature = scram_bytes(take_attribute(outcome, "v=").value_or(""));
    if (signature.size() != server_signature_.size() ||
        CRYPTO_memcmp(signature.data(), server_signature_.data(), signature.size()) != 0)
      return fail(errc::login_failed, "the broker's SCRAM signature is wrong, so it does not know the password");
    return std::nullopt;
  }

  // Each of these three gives an empty result if OpenSSL fails, and the last two also for an empty key.

  [[nodiscard]] octets salted_password(const octets& salt, int iterations) const {
    auto result = blank();
    const auto outcome =
        PKCS5_PBKDF2_HMAC(password_.data(), static_cast<int>(password_.size()), salt.data(),
                          static_cast<int>(salt.size()), iterations, hash_, EVP_MD_size(hash_), result.data());
    return outcome == 1 ? result : octets{};
  }

  [[nodiscard]] octets hmac(const octets& key, std::string_view text) const {
    auto result = blank();
    const bool is_done = !key.empty() && HMAC(hash_, key.data(), static_cast<int>(key.size()), to_octets(text).data(),
                                              text.size(), result.data(), nullptr) != nullptr;
    return is_done ? result : octets{};
  }

  [[nodiscard]] octets digest(const octets& key) const {
    auto result = blank();
    const bool is_done =
        !key.empty() && EVP_Digest(key.data(), key.size(), result.data(), nullptr, hash_, nullptr) == 1;
    return is_done ? result : octets{};
  }

  [[nodiscard]] octets blank() const { return octets(static_cast<std::size_t>(EVP_MD_size(hash_))); }

  const EVP_MD* hash_;
  std::string password_;
  std::string nonce_;
  std::string first_;
  octets server_signature_; ///< Empty until the proof is sent.
};

} // namespace

mechanism_ptr make_scram(scram_hash hash, std::string_view username, std::string password, std::string nonce) {
  return std::make_unique<scram_mechanism>(hash == scram_hash::sha_256 ? EVP_sha256() : EVP_sha512(), username,
                                           std::move(password), std::move(nonce));
}

expected<std::string> random_scram_nonce() {
  octets random(24);
  if (RAND_bytes(random.data(), static_cast<int>(random.size())) != 1)
    return fail(errc::login_failed, "OpenSSL has no random bytes for the SCRAM nonce");
  return scram_text(random);
}

} // namespace weir::detail::direct
