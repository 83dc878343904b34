// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <exception>

namespace weir::detail::avro {

/// Thrown inside the codec, and caught by each function of its interface. It collects the field's path on its way.
struct refusal : std::exception {
  refusal(errc kind, std::string cause) : code{kind}, reason{std::move(cause)} {}

  void add_outer(std::string_view field);

  /// Gives `CONTEXT: field "a.b": REASON`, cut to a length that suits a log and safe for a terminal.
  [[nodiscard]] error as_error(std::string_view context) const;

  errc code;
  std::string reason;
  std::string path;
};

/// These are not inline, so that the loops that call them stay small.
[[noreturn]] void refuse_value(std::string_view reason);
[[noreturn]] void refuse_schema(std::string_view reason);
[[noreturn]] void refuse_resolution(std::string_view reason);

std::string in_quotes(std::string_view name);

// NOLINTBEGIN(misc-no-recursion): the callers bound their depth.
/// Runs `work`, and adds the field's name to a refusal.
template <class Work>
auto in_field(std::string_view name, const Work& work) {
  try {
    return work();
  } catch (refusal& problem) {
    problem.add_outer(name);
    throw;
  }
}
// NOLINTEND(misc-no-recursion)

} // namespace weir::detail::avro
