// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/pool_options.hpp>
#include <weir/config/region_options.hpp>
#include <weir/config/resequence_options.hpp>
#include <weir/protocol/error.hpp>

#include <functional>
#include <span>
#include <string_view>

namespace weir::detail {

/// How many values an option takes.
enum class option_form : std::uint8_t {
  single, ///< Takes one value.
  list,   ///< Each value adds to the earlier ones.
  toggle, ///< `true` or `false`; on a command line, its flag alone means `true`.
};

/// How an option is read from text, checked and shown.
template <class Options>
struct basic_binding {
  option_form form = option_form::single;
  std::string values;       ///< What it takes, with its limits, in words.
  std::string default_text; ///< Empty if it has no default.
  std::function<expected<void>(Options&, std::string_view text)> parse;
  std::function<expected<void>(const Options&)> check;
};

/// The one declaration of an option. Flags, range checks and docs/options.md follow from it.
template <class Options>
struct basic_option {
  std::string_view name;  ///< The field of `Options`.
  std::string_view flags; ///< On the command line, separated by commas. Empty for an option of the library alone.
  std::string_view help;
  basic_binding<Options> binding;
  bool is_for_connection = false; ///< Whether it is one of `connection_options`.
};

using option = basic_option<consumer_options>;

/// Each table declares all options of one struct, in the order in which the help shows them.
std::span<const option> option_table();
std::span<const basic_option<region_options>> region_option_table();
std::span<const basic_option<producer_options>> producer_option_table();
std::span<const basic_option<pool_options>> pool_option_table();
std::span<const basic_option<resequence_options>> resequence_option_table();

/// Gives the tables of docs/options.md.
std::string options_as_markdown();

} // namespace weir::detail
