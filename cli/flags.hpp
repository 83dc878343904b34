// SPDX-License-Identifier: Apache-2.0
#pragma once

/// Turns option tables and parsers into CLI11's flags.
#include "command_line.hpp"

#include <weir/config/detail/option_binding.hpp>
#include <weir/config/values.hpp>

#include <CLI/CLI.hpp>

#include <set>

namespace weir::cli {

using arguments = std::vector<std::string>;

/// Returns the value of `result`, or throws its error as one of CLI11's, which puts the flag's name before the message.
template <class T>
T or_throw(const std::string& flag, const expected<T>& result) {
  if (!result)
    throw CLI::ValidationError{flag, result.error().message};
  if constexpr (!std::is_void_v<T>)
    return *result;
}

/// Adds a flag that may be repeated, and passes each argument to `take` as it is. CLI11's own conversion to a vector
/// would read `[a-z]` as a list.
inline CLI::Option* add_repeatable(CLI::App& app, const std::string& flags, const std::string& help,
                                   std::function<void(const std::string&)> take) {
  return app
      .add_option(
          flags,
          [take = std::move(take)](const arguments& values) {
            std::ranges::for_each(values, take);
            return true;
          },
          help)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

/// Adds a flag for a decimal number from `min` to `max`. `CLI::Range` would read `010` as 8, and word its error unlike
/// the option tables.
inline CLI::Option* add_number(CLI::App& app, const std::string& flags, const std::string& help, std::int64_t min,
                               std::int64_t max, std::function<void(std::int64_t)> take) {
  const auto range = std::to_string(min) + (max == INT64_MAX ? " or more" : " to " + std::to_string(max));
  const auto parse = [=, flag = flags.substr(flags.find("--")), take = std::move(take)](const std::string& text) {
    const auto number = or_throw(flag, parse_integer(text));
    or_throw(flag, detail::bind::check_range(number, min, max, detail::bind::format_integer, range));
    take(number);
  };
  return app.add_option_function<std::string>(flags, parse, help)->type_name('<' + range + '>');
}

inline CLI::Option* add_duration(CLI::App& app, const std::string& flag, const std::string& help,
                                 std::function<void(std::chrono::milliseconds)> take) {
  const auto parse = [flag, take = std::move(take)](const std::string& text) {
    const auto time = or_throw(flag, parse_duration(text));
    or_throw(flag, detail::bind::check_range(time, std::chrono::milliseconds{1}, longest_duration, format_duration));
    take(time);
  };
  return app.add_option_function<std::string>(flag, parse, help)->type_name("<a duration>");
}

/// Reads `orders[3]`.
inline std::optional<topic_partition> to_partition(std::string_view text) {
  const auto open = text.rfind('[');
  if (open == std::string_view::npos || !text.ends_with(']'))
    return std::nullopt;
  const auto number = parse_integer(text.substr(open + 1, text.size() - open - 2)).value_or(-1);
  if (number < 0 || number > INT32_MAX)
    return std::nullopt;
  return topic_partition{std::string{text.substr(0, open)}, static_cast<std::int32_t>(number)};
}

template <class Options>
void add_table_option(CLI::App& app, const detail::basic_option<Options>& entry, Options& options) {
  const std::string flags{entry.flags};
  const auto& binding = entry.binding;
  const auto take = [&binding, &options, flag = flags.substr(flags.find("--"))](const std::string& text) {
    or_throw(flag, binding.parse(options, text));
    if (binding.check)
      or_throw(flag, binding.check(options));
  };
  const std::string help{entry.help};
  if (binding.form == detail::option_form::toggle && binding.default_text == "false") {
    app.add_flag_callback(flags, [take] { take("true"); }, help);
    return;
  }
  auto* added = add_repeatable(app, flags, help, take);
  added->type_name('<' + binding.values + '>')->default_str(binding.default_text);
  if (binding.form == detail::option_form::list)
    added->expected(1, CLI::detail::expected_max_vector_size)->allow_extra_args();
  else
    added->multi_option_policy(CLI::MultiOptionPolicy::Throw);
}

/// Adds a flag for each option of the table that has one.
template <class Options>
void add_table(CLI::App& app, std::span<const detail::basic_option<Options>> table, Options& options) {
  for (const auto& entry : table)
    if (!entry.flags.empty())
      add_table_option(app, entry, options);
}

/// Adds the flags that say how to reach Kafka, and those of the options in `others`.
inline void add_connection_flags(CLI::App& app, consumer_options& options,
                                 const std::set<std::string_view>& others = {}) {
  for (const auto& entry : detail::option_table())
    if (!entry.flags.empty() && (entry.is_for_connection || others.contains(entry.name)))
      add_table_option(app, entry, options);
}

/// Each overload declares one command's flags. Parsing them fills in the command, which must outlive `app`.
void add_flags(CLI::App& app, consume_command& consume);
void add_flags(CLI::App& app, produce_command& produce);
void add_flags(CLI::App& app, redrive_command& redrive);
void add_flags(CLI::App& app, dead_letters_command& letters);
void add_flags(CLI::App& app, checkpoints_command& command);
void add_flags(CLI::App& app, ctl_command& ctl);
void add_flags(CLI::App& app, top_command& top);
void add_flags(CLI::App& app, groups_command& groups);
void add_flags(CLI::App& app, topics_command& topics);

/// Adds the TLS flags, which both ends of a control connection have.
void add_tls_flags(CLI::App& app, std::optional<tls_files>& tls);

} // namespace weir::cli
