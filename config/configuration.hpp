// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace weir {

struct effective_setting {
  std::string name;
  std::string value; ///< Masked unless it is known to be no secret.
  std::string origin;
};

/// What options and their properties came to.
struct configuration {
  std::vector<effective_setting> settings; ///< Kafka's, by librdkafka's names.
  std::vector<std::string> warnings;
  std::string key_codec; ///< What `key.deserializer` stands for, such as `int64`, or an empty string.
  std::string value_codec;
};

namespace detail {

struct settings;
enum class client_role : std::uint8_t;
configuration describe_configuration(const settings& options, client_role role);

} // namespace detail

} // namespace weir
