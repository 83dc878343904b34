// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/load.hpp>

namespace weir::detail::loading {

/// One property's value while it is translated, and what an error must say about its source.
struct setting {
  std::string value;
  std::string origin;
  std::string written_as; ///< The name that the user gave, fit to be shown.
  int rank = 0;           ///< The lower one wins.
  bool expands = false;   ///< Whether references in the value are still to be replaced.

  /// Another setting that follows from this one.
  [[nodiscard]] setting with(std::string other) const { return {std::move(other), origin, written_as, rank}; }
};

/// Makes the error `ORIGIN: NAME TEXT` about a setting.
tl::unexpected<error> refuse(const setting& given, std::string_view text, errc code = errc::invalid_option);

/// Makes the error about two settings of one rank that give different values for `name`.
tl::unexpected<error> conflict(const setting& first, const setting& second, std::string_view name);

/// The settings of all sources on their way from Java's names to librdkafka's.
struct draft {
  std::map<std::string, setting> settings;
  std::map<std::string, setting> java_only; ///< Those that only Java's clients have, as they were written.
  std::vector<std::string> warnings;

  /// Keeps the setting of the better rank. Different values of one rank are an error.
  expected<void> offer(const std::string& name, setting candidate);

  /// Sets a value unless there is one.
  void imply(const std::string& name, const setting& fallback) { settings.try_emplace(name, fallback); }

  /// The four lookups below treat an empty value as absent, so that a better source can cancel a setting.
  [[nodiscard]] const setting* find(const std::string& name) const;
  [[nodiscard]] bool has(const std::string& name) const { return find(name) != nullptr; }
  [[nodiscard]] std::string value_of(const std::string& name) const;
  std::optional<setting> take(const std::string& name);

  void warn(const setting& given, std::string_view text);
};

} // namespace weir::detail::loading
