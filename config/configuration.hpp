// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace weir {

namespace detail {
struct codec_setup;
} // namespace detail

/// One Kafka property as a client uses it.
struct effective_setting {
  std::string name;   ///< librdkafka's name for the property.
  std::string value;  ///< The value, which is masked unless it is known to be no secret.
  std::string origin; ///< Where the value came from, in words for people.
};

/// The Kafka properties that result from a set of options and all their sources of properties.
struct configuration {
  std::vector<effective_setting> settings; ///< The properties, sorted by name.
  std::vector<std::string> warnings;       ///< Warnings about the properties, such as one that Weir ignores.
  std::string key_codec;                   ///< What `key.deserializer` stands for, such as `int64`, or an empty string.
  std::string value_codec;                 ///< The same for `value.deserializer`.
  std::shared_ptr<detail::codec_setup> codec_setup{}; ///< For Weir's own use.
};

namespace detail {

struct settings;
enum class client_role : std::uint8_t;
configuration describe_configuration(const settings& options, client_role role);

} // namespace detail

} // namespace weir
