// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/option_table.hpp>

/// Ties the members of an options struct to their text forms and limits.
namespace weir::detail::bind {

using std::chrono::milliseconds;

/// Finds `text` among `names`, whatever its letter case, and with `_` for `-`.
expected<std::size_t> find_choice(std::string_view text, std::span<const std::string_view> names);
std::string join_choices(std::span<const std::string_view> names);

/// Refuses a value outside `min` to `max`. The error gives the value as `format` writes it, and then `range`.
template <class T, class Format>
expected<void> check_range(T value, T min, T max, Format format, const std::string& range) {
  if (value >= min && value <= max)
    return {};
  return fail(errc::invalid_option, format(value) + " is out of range; it takes " + range);
}

template <class T, class Format>
expected<void> check_range(T value, T min, T max, Format format) {
  return check_range(value, min, max, format, format(min) + " to " + format(max));
}

inline std::string format_integer(std::int64_t value) {
  return std::to_string(value);
}

template <class Options>
const Options& defaults() {
  static const auto& initial = *new Options;
  return initial;
}

/// Makes the binding for a field of `Options`, with one function for each kind of value.
template <class Options>
struct binder {
  template <class T>
  using field = T Options::*;
  using binding = basic_binding<Options>;

  static binding text(field<std::string> target, const std::string& values);
  static binding toggle(field<bool> target);
  static binding count(field<std::int64_t> target, std::int64_t max, std::int64_t min = 1);
  static binding count(field<std::optional<std::int64_t>> target, std::int64_t max, std::int64_t min = 1);
  static binding duration(field<milliseconds> target, milliseconds min);
  static binding duration(field<std::optional<milliseconds>> target, milliseconds min);
  static binding size(field<std::uint64_t> target, std::uint64_t min, std::uint64_t max);
  static binding size(field<std::optional<std::uint64_t>> target, std::uint64_t min, std::uint64_t max);
  static binding time(field<std::optional<timestamp>> target);
  static binding time_or_age(field<std::optional<timestamp>> target);
  static binding list(field<std::vector<std::string>> target);
  static binding list(field<std::vector<std::int32_t>> target);
  static binding list(field<std::vector<offset>> target);
  static binding properties(field<property_map> target);
  static binding weights(field<topic_weights> target);
  static binding shares(field<bucket_shares> target);

  /// Binds an enum. `names` are in the order of the enumerators.
  template <class Enum>
  static binding choice(field<Enum> target, const std::vector<std::string_view>& names) {
    return {.values = join_choices(names),
            .default_text = std::string{names[static_cast<std::size_t>(defaults<Options>().*target)]},
            .parse =
                [target, names](Options& options, std::string_view text) {
                  return find_choice(text, names).map([&](std::size_t index) {
                    options.*target = static_cast<Enum>(index);
                  });
                },
            .check = {}};
  }
};

/// Runs the check of each option in the table. The error begins with the option's name.
template <class Options>
expected<void> check_ranges(std::span<const basic_option<Options>> table, const Options& options) {
  for (const auto& entry : table)
    if (entry.binding.check)
      if (const auto valid = entry.binding.check(options); !valid)
        return fail(errc::invalid_option, std::string{entry.name} + ": " + valid.error().message);
  return {};
}

} // namespace weir::detail::bind
