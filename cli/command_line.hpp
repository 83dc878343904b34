// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>
#include <weir/protocol/json_writer.hpp>

#include <variant>

namespace weir::cli {

enum class output_format : std::uint8_t { json, value, none };

struct consume_command {
  consumer_options options;
  std::string key_type = "string";
  std::string value_type = "string";
  output_format format = output_format::json;
  json_writer::renames renames;
  std::optional<std::int64_t> count;
};

struct demo_command {
  std::string brokers;
};

/// Text for standard output, such as the help.
struct print_command {
  std::string text;
};

using any_command = std::variant<consume_command, demo_command, print_command>;

expected<any_command> parse_command_line(int argc, const char* const* argv);

} // namespace weir::cli
