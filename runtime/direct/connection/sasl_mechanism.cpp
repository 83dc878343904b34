// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/connection/sasl_mechanism.hpp>

#include <algorithm>

namespace weir::detail::direct {

namespace {

class plain_mechanism final : public sasl_mechanism {
public:
  explicit plain_mechanism(std::string message) : message_{std::move(message)} {}

  std::string first_message() override { return message_; }

  expected<std::optional<std::string>> answer(std::string_view /*challenge*/) override { return std::nullopt; }

private:
  std::string message_;
};

class oauthbearer_mechanism final : public sasl_mechanism {
public:
  explicit oauthbearer_mechanism(std::string message) : message_{std::move(message)} {}

  std::string first_message() override { return message_; }

  /// Any challenge is a refusal. The client acknowledges it, and the broker then sends its error.
  expected<std::optional<std::string>> answer(std::string_view challenge) override {
    if (is_refused_)
      return fail(errc::login_failed, "the broker refuses the token");
    is_refused_ = !challenge.empty();
    return is_refused_ ? std::optional<std::string>{"\x01"} : std::nullopt;
  }

private:
  std::string message_;
  bool is_refused_ = false;
};

bool is_oauth_key(std::string_view key) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  return !key.empty() && key != "auth" && std::ranges::all_of(key, is_letter);
}

bool is_oauth_value(std::string_view value) {
  return std::ranges::all_of(value,
                             [](char c) { return (c >= ' ' && c <= '~') || c == '\t' || c == '\r' || c == '\n'; });
}

} // namespace

mechanism_ptr make_plain(const std::string& username, const std::string& password) {
  return std::make_unique<plain_mechanism>('\0' + username + '\0' + password);
}

expected<mechanism_ptr> make_oauthbearer(const oauth_token& token) {
  constexpr char separator = '\x01';
  if (token.value.empty() || !is_oauth_value(token.value))
    return fail(errc::login_failed, "its token is not usable: it must be printable ASCII, and not empty");
  auto message = std::string{"n,,"} + separator + "auth=Bearer " + token.value + separator;
  for (const auto& [key, value] : token.extensions) {
    if (!is_oauth_key(key) || !is_oauth_value(value))
      return fail(errc::login_failed, "its token is not usable: the name of an extension must be letters other than "
                                      "auth, and its value printable ASCII");
    message.append(key).append(1, '=').append(value).append(1, separator);
  }
  return std::make_unique<oauthbearer_mechanism>(message + separator);
}

} // namespace weir::detail::direct
