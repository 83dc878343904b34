// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/codec_setup.hpp>
#include <weir/runtime/base/time.hpp>
#include <weir/runtime/http/oauth.hpp>

#include <set>

namespace weir::detail::registry {

/// How a client logs in. At most one of the first three members is set.
struct login_options {
  std::string authorization{}; ///< The value of that header, if it never changes.
  std::optional<http::client_credentials> credentials{};
  token_provider tokens{};
  bool keeps_url_login = true; ///< Whether a user and password in a URL are sent.
  http::header_list headers{};
  std::vector<std::string> secrets{}; ///< What no message may repeat of a server's answer.
};

/// What differs between keys and values.
struct part_options {
  std::string strategy = "TopicNameStrategy"; ///< The class without its package. Only a producer needs to know it.
  bool has_id_in_header = false;
};

/// The properties of a registry's client, checked.
struct options {
  std::vector<std::string> urls{}; ///< Without a final slash. Empty in a rig.
  http::client_options http{};
  login_options login{};
  std::string context{}; ///< Such as `.eu`, or empty.
  milliseconds min_backoff{200};
  milliseconds max_backoff{5000};
  milliseconds missing_ttl{};
  milliseconds latest_ttl = forever;
  milliseconds missing_timeout = forever;
  std::set<std::string> skipped_ids{};

  bool registers = true;
  bool normalizes = false;
  bool uses_latest = false;
  std::optional<std::int32_t> fixed_id{};
  part_options key{};
  part_options value{};

  [[nodiscard]] bool is_mock() const { return urls.empty(); }
  [[nodiscard]] const part_options& part(bool is_key) const { return is_key ? key : value; }
};

/// Whether the properties name a registry.
bool has_registry(const codec_setup& setup);

/// No error shows a secret.
expected<options> read_options(const codec_setup& setup);

} // namespace weir::detail::registry
