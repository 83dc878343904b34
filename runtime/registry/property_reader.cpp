// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/registry/property_reader.hpp>

#include <weir/config/detail/properties/messages.hpp>
#include <weir/config/detail/properties/strings.hpp>
#include <weir/config/values.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail::registry {

const sourced* property_reader::find(const std::string& name) const {
  for (const auto& form : {"schema.registry." + name, name})
    if (const auto found = properties_->find(form); found != properties_->end() && !found->second.value.empty())
      return &found->second;
  return nullptr;
}

std::string property_reader::text(const std::string& name) const {
  const auto* found = find(name);
  return found ? found->value : "";
}

std::string property_reader::required(const std::string& name, const std::string& needed_by) {
  if (!find(name))
    refuse(needed_by, "needs the property " + name);
  return text(name);
}

bool property_reader::flag(const std::string& name, bool otherwise) {
  const auto word = loading::lower_case(text(name));
  if (!loading::is_among(word, {"", "true", "false"}))
    refuse(name, "takes true or false");
  return word.empty() ? otherwise : word == "true";
}

std::optional<std::int64_t> property_reader::number(const std::string& name, std::int64_t min, std::int64_t max) {
  if (!find(name))
    return std::nullopt;
  if (const auto given = parse_integer(text(name)); given && *given >= min && *given <= max)
    return *given;
  refuse(name, fmt::format("takes a whole number from {} to {}", min, max));
  return std::nullopt;
}

void property_reader::refuse(const std::string& name, const std::string& reason, errc code) {
  const auto* found = find(name);
  if (const auto message = name + ' ' + reason; outcome_)
    outcome_ = found ? loading::fail_at(found->origin, message, code) : fail(code, message);
}

} // namespace weir::detail::registry
