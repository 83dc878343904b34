// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/control/json_fields.hpp>

#include <weir/config/values.hpp>
#include <weir/protocol/text.hpp>

#include <boost/algorithm/string/case_conv.hpp>
#include <spdlog/fmt/fmt.h>

namespace weir::detail {

using nlohmann::json;

json_fields::json_fields(const json& object, std::string path) : object_{&object}, path_{std::move(path)} {
  if (!object.is_object())
    throw bad_document{fmt::format("{} is a JSON {}, not an object",
                                   path_.empty() ? "the command" : path_.substr(0, path_.size() - 1),
                                   object.type_name())};
}

const json* json_fields::find(const std::string& name) {
  asked_.insert(name);
  const auto found = object_->find(name);
  return found == object_->end() || found->is_null() ? nullptr : &*found;
}

std::optional<std::string> json_fields::text(const std::string& name) {
  const auto* value = find(name);
  if (value && !value->is_string())
    refuse(name, "is not a string");
  return value ? std::optional{value->get<std::string>()} : std::nullopt;
}

std::optional<std::int64_t> json_fields::integer(const std::string& name, std::int64_t min, std::int64_t max) {
  const auto* value = find(name);
  if (!value)
    return std::nullopt;
  const bool is_too_large = value->is_number_unsigned() && std::cmp_greater(value->get<std::uint64_t>(), max);
  if (!value->is_number_integer() || is_too_large || value->get<std::int64_t>() < min)
    refuse(name, fmt::format("is not a whole number from {} to {}", min, max));
  return value->get<std::int64_t>();
}

std::optional<timestamp> json_fields::time(const std::string& name) {
  const auto* value = find(name);
  if (!value)
    return std::nullopt;
  const auto parsed = parse_time(value->is_string() ? value->get<std::string>() : value->dump());
  if (!parsed)
    refuse(name, "is wrong: " + parsed.error().message);
  return *parsed;
}

place json_fields::place_in(const std::string& offset_name, const std::string& time_name) {
  const auto* value = find(offset_name);
  if (const auto at = time(time_name)) {
    if (value)
      refuse(time_name, "cannot be combined with " + offset_name);
    return place::at(*at);
  }
  if (value && value->is_string()) {
    static const auto& words = *new std::map<std::string, place>{
        {"beginning", place::beginning()}, {"end", place::end()}, {"committed", place::committed()}};
    const auto found = words.find(fold_word(value->get<std::string>()));
    if (found == words.end())
      refuse(offset_name, "is not a number, or one of beginning, end and committed");
    return found->second;
  }
  // The negative numbers are those of the IBM Streams operator.
  const auto number = integer(offset_name, -3, std::numeric_limits<std::int64_t>::max()).value_or(-3);
  if (number >= 0)
    return place::at(offset{number});
  return std::array{place::end(), place::beginning(), place{}}.at(static_cast<std::size_t>(-number - 1));
}

void json_fields::refuse(const std::string& name, const std::string& why) const {
  throw bad_document{fmt::format("the field {}{} {}", path_, printable(name.substr(0, 100)), why)};
}

void json_fields::refuse_unknown() const {
  for (const auto& entry : object_->items())
    if (!asked_.contains(entry.key()))
      refuse(entry.key(), fmt::format("is unknown; it takes {}", fmt::join(asked_, ", ")));
}

std::string fold_word(std::string word) {
  std::erase_if(word, [](char c) { return c == '_' || c == '-' || c == ' '; });
  boost::to_lower(word, std::locale::classic());
  return word;
}

} // namespace weir::detail
