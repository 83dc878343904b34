// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>
#include <weir/protocol/error.hpp>

#include <functional>
#include <span>
#include <string_view>

namespace weir {

enum class option_form : std::uint8_t {
  single, ///< Takes one value.
  list,   ///< Each value adds to the earlier ones.
  toggle, ///< `true` or `false`; on a command line, its flag alone means `true`.
};

/// How an option is read from text, checked and shown.
struct option_binding {
  option_form form = option_form::single;
  std::string values;       ///< What it takes, with its limits, in words.
  std::string default_text; ///< Empty if it has no default.
  std::function<expected<void>(consumer_options&, std::string_view text)> parse;
  std::function<expected<void>(const consumer_options&)> check;
};

/// The one declaration of an option. Flags, range checks and docs/options.md follow from it.
struct option {
  std::string_view name;  ///< The member of `consumer_options`.
  std::string_view flags; ///< On the command line, separated by commas. Empty for an option of the library alone.
  std::string_view help;
  option_binding binding;
};

std::span<const option> option_table();

/// Gives the table of docs/options.md.
std::string options_as_markdown();

} // namespace weir
