// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/codec_setup.hpp>

namespace weir::detail::registry {

/// Reads properties one by one, and keeps the first error. As in Java, a name may also have `schema.registry.` in
/// front. An empty value counts as absent.
class property_reader {
public:
  explicit property_reader(const sourced_map& properties) : properties_{&properties} {}

  [[nodiscard]] std::string text(const std::string& name) const;
  /// Notes an error if it is absent. `needed_by` is the property that asks for it.
  std::string required(const std::string& name, const std::string& needed_by);
  bool flag(const std::string& name, bool otherwise);
  std::optional<std::int64_t> number(const std::string& name, std::int64_t min, std::int64_t max);

  /// Notes the error `ORIGIN: NAME REASON`.
  void refuse(const std::string& name, const std::string& reason, errc code = errc::invalid_option);

  [[nodiscard]] const sourced_map& all() const { return *properties_; }
  [[nodiscard]] const expected<void>& outcome() const { return outcome_; }

private:
  [[nodiscard]] const sourced* find(const std::string& name) const;

  const sourced_map* properties_;
  expected<void> outcome_;
};

} // namespace weir::detail::registry
