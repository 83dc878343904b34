// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/option_binding.hpp>

#include <weir/config/detail/priority_settings.hpp>
#include <weir/config/detail/properties/strings.hpp>
#include <weir/config/detail/time_or_age.hpp>
#include <weir/config/values.hpp>
#include <weir/protocol/text.hpp>

#include <boost/algorithm/string/replace.hpp>
#include <spdlog/fmt/fmt.h>

#include <array>
#include <limits>

namespace weir::detail::bind {

namespace {

/// Binds a value that has limits. `Field` is `T` or an optional `T`.
template <class T, class Options, class Field>
basic_binding<Options> ranged(Field Options::* target, T min, T max, expected<T> (*parse)(std::string_view),
                              std::string (*format)(T)) {
  const std::optional<T> initial = defaults<Options>().*target;
  return {.values = format(min) + " to " + format(max),
          .default_text = initial ? format(*initial) : "",
          .parse = [=](Options& options,
                       std::string_view text) { return parse(text).map([&](T value) { options.*target = value; }); },
          .check =
              [=](const Options& options) {
                return check_range(std::optional<T>{options.*target}.value_or(min), min, max, format);
              }};
}

template <class T, class Options, class Integer>
basic_binding<Options> numbers(std::vector<T> Options::* target, Integer (*number_of)(T)) {
  const auto check = [](std::int64_t value) {
    return check_range<std::int64_t>(value, 0, std::numeric_limits<Integer>::max() - 1, format_integer);
  };
  return {.form = option_form::list,
          .values = "numbers from 0",
          .default_text = {},
          .parse = [=](Options& options, std::string_view text) -> expected<void> {
            const auto items = split_list(text);
            if (items.empty())
              return fail(errc::invalid_option, "the value is empty");
            for (const auto& item : items) {
              const auto value = parse_integer(item);
              if (auto valid = value.and_then(check); !valid)
                return valid;
              (options.*target).push_back(T{static_cast<Integer>(*value)});
            }
            return {};
          },
          .check = [=](const Options& options) -> expected<void> {
            for (const auto item : options.*target)
              if (auto valid = check(number_of(item)); !valid)
                return valid;
            return {};
          }};
}

} // namespace

template <class Options>
basic_binding<Options> binder<Options>::text(field<std::string> target, const std::string& values) {
  return {.values = values,
          .default_text = defaults<Options>().*target,
          .parse = [target](Options& options, std::string_view value) -> expected<void> {
            if (value.empty())
              return fail(errc::invalid_option, "the value is empty");
            options.*target = value;
            return {};
          },
          .check = [target](const Options& options) -> expected<void> {
            constexpr std::size_t max = 16'384;
            if ((options.*target).size() > max)
              return fail(errc::invalid_option, fmt::format("the value is longer than {} bytes", max));
            if ((options.*target).find('\0') != std::string::npos)
              return fail(errc::invalid_option, "the value holds a NUL byte");
            return {};
          }};
}

template <class Options>
basic_binding<Options> binder<Options>::toggle(field<bool> target) {
  static constexpr std::array<std::string_view, 4> names{"false", "true", "off", "on"};
  return {.form = option_form::toggle,
          .values = join_choices(names),
          .default_text = defaults<Options>().*target ? "true" : "false",
          .parse =
              [target](Options& options, std::string_view value) {
                return find_choice(value, names).map([&](std::size_t index) { options.*target = index % 2 == 1; });
              },
          .check = {}};
}

template <class Options>
basic_binding<Options> binder<Options>::count(field<std::int64_t> target, std::int64_t max, std::int64_t min) {
  return ranged<std::int64_t>(target, min, max, parse_integer, format_integer);
}

template <class Options>
basic_binding<Options> binder<Options>::count(field<std::optional<std::int64_t>> target, std::int64_t max,
                                              std::int64_t min) {
  return ranged<std::int64_t>(target, min, max, parse_integer, format_integer);
}

template <class Options>
basic_binding<Options> binder<Options>::duration(field<milliseconds> target, milliseconds min) {
  return ranged(target, min, longest_duration, parse_duration, format_duration);
}

template <class Options>
basic_binding<Options> binder<Options>::duration(field<std::optional<milliseconds>> target, milliseconds min) {
  return ranged(target, min, longest_duration, parse_duration, format_duration);
}

template <class Options>
basic_binding<Options> binder<Options>::size(field<std::uint64_t> target, std::uint64_t min, std::uint64_t max) {
  return ranged(target, min, max, parse_size, format_size);
}

template <class Options>
basic_binding<Options> binder<Options>::size(field<std::optional<std::uint64_t>> target, std::uint64_t min,
                                             std::uint64_t max) {
  return ranged(target, min, max, parse_size, format_size);
}

template <class Options>
basic_binding<Options> binder<Options>::time(field<std::optional<timestamp>> target) {
  return {.values = "milliseconds since 1970, or ISO 8601 with a zone",
          .default_text = {},
          .parse =
              [target](Options& options, std::string_view value) {
                return parse_time(value).map([&](timestamp parsed) { options.*target = parsed; });
              },
          .check = [target](const Options& options) -> expected<void> {
            if ((options.*target).value_or(timestamp{}) < timestamp{})
              return fail(errc::invalid_option, "the time is before 1970");
            return {};
          }};
}

template <class Options>
basic_binding<Options> binder<Options>::time_or_age(field<std::optional<timestamp>> target) {
  auto result = time(target);
  result.values = "an age or a time";
  result.parse = [target](Options& options, std::string_view value) {
    return parse_time_or_age(value).map([&](timestamp parsed) { options.*target = parsed; });
  };
  return result;
}

template <class Options>
basic_binding<Options> binder<Options>::list(field<std::vector<std::string>> target) {
  return {.form = option_form::list,
          .values = "names",
          .default_text = {},
          .parse = [target](Options& options, std::string_view value) -> expected<void> {
            (options.*target).emplace_back(value);
            return {};
          },
          .check = {}};
}

template <class Options>
basic_binding<Options> binder<Options>::list(field<std::vector<std::int32_t>> target) {
  return numbers(target, +[](std::int32_t partition) { return partition; });
}

template <class Options>
basic_binding<Options> binder<Options>::list(field<std::vector<offset>> target) {
  return numbers(target, +[](offset position) { return position.value; });
}

template <class Options>
basic_binding<Options> binder<Options>::properties(field<property_map> target) {
  return {.form = option_form::list,
          .values = "NAME=VALUE",
          .default_text = {},
          .parse = [target](Options& options, std::string_view pair) -> expected<void> {
            const auto equals = pair.find('=');
            const auto name = split_list(pair.substr(0, equals));
            // A mistyped pair may hold a password, so the error does not quote it.
            if (equals == std::string_view::npos || name.size() != 1)
              return fail(errc::invalid_option, "a property is not written as NAME=VALUE");
            (options.*target)[name.front()] = pair.substr(equals + 1);
            return {};
          },
          .check = {}};
}

template <class Options>
basic_binding<Options> binder<Options>::weights(field<topic_weights> target) {
  return {.form = option_form::list,
          .values = fmt::format("TOPIC=WEIGHT, from 1 to {}", max_weight),
          .default_text = {},
          .parse = [target](Options& options, std::string_view text) { return add_weights(text, options.*target); },
          .check = [target](const Options& options) { return check_weights(options.*target); }};
}

template <class Options>
basic_binding<Options> binder<Options>::shares(field<bucket_shares> target) {
  return {.form = option_form::list,
          .values = "NAME=PERCENT",
          .default_text = {},
          .parse = [target](Options& options, std::string_view text) { return add_shares(text, options.*target); },
          .check = [target](const Options& options) { return check_shares(options.*target); }};
}

template struct binder<consumer_options>;
template struct binder<region_options>;
template struct binder<pool_options>;
template struct binder<producer_options>;
template struct binder<resequence_options>;

expected<std::size_t> find_choice(std::string_view text, std::span<const std::string_view> names) {
  const auto word = boost::replace_all_copy(loading::lower_case(std::string{text}), "_", "-");
  if (const auto found = std::ranges::find(names, word); found != names.end())
    return static_cast<std::size_t>(found - names.begin());
  return fail(errc::invalid_option,
              fmt::format("'{}' is not one of {}", printable(text.substr(0, 100)), join_choices(names)));
}

std::string join_choices(std::span<const std::string_view> names) {
  return fmt::format("{}", fmt::join(names, ", "));
}

} // namespace weir::detail::bind
