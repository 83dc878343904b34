// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>
#include <weir/config/detail/library_version.hpp>
#include <weir/protocol/error.hpp>

#include <functional>
#include <set>
#include <string_view>

namespace weir::detail {

/// A value, and where it was written, such as `client.properties:7`.
struct sourced {
  std::string value;
  std::string origin;
};

using sourced_map = std::map<std::string, sourced>;

/// Where a client's properties come from. An earlier field wins over a later one, and empty ones are passed over.
struct property_sources {
  sourced_map options{};     ///< Options that stand for properties, such as `bootstrap.servers`.
  property_map properties{}; ///< Given in code, or with `-X`.
  std::string file{};
  sourced_map section{}; ///< From the application's CAF configuration.
  std::string secrets_dir{};
  std::string application_dir{}; ///< What `{applicationDir}` stands for; the working directory if empty.
};

enum class client_role : std::uint8_t { consumer, producer };

/// What the librdkafka that is loaded can do.
struct client_library {
  library_version version{};
  std::set<std::string> names{}; ///< Of all its properties, aliases included.
  bool has_oidc = false;
  /// Why it refuses a value, or an empty string. The reason may quote the value.
  std::function<std::string(const std::string& name, const std::string& value)> refusal{};
};

/// A client's properties after loading, sorted by who uses them.
struct client_properties {
  sourced_map kafka;  ///< By librdkafka's names, each setting under one of them.
  sourced_map codecs; ///< Those of a schema registry and its serializers.
  /// The built-in codecs that Kafka's class names stand for, such as `int64` or `registry`. The value is empty if none
  /// is named.
  sourced key_codec;
  sourced value_codec;
  sourced_map plugins; ///< The properties that may name plugins.
  std::vector<std::string> warnings;
  sourced_map java_only;    ///< Those that are ignored, as only Java's clients have them.
  sourced max_poll_records; ///< A positive whole number, or empty. librdkafka has no such property.
};

/// Reads all sources, and translates Java's names and forms into librdkafka's. No error or warning shows a secret.
expected<client_properties> load_properties(const property_sources& sources, client_role role,
                                            const client_library& library);

/// Whether the value of a property must never be shown.
bool is_secret(std::string_view name);

} // namespace weir::detail
