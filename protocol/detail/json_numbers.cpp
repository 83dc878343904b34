// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/json_numbers.hpp>

#include <weir/protocol/text.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <utility>

namespace weir::detail {

namespace {

using nlohmann::json;

/// It holds every integer of 64 bits exactly.
using exact_number = long double;

struct number_fault {
  const char* what;
  std::string path{};
};

exact_number number_of(const json& value) {
  if (value.is_number_unsigned())
    return static_cast<exact_number>(value.get<std::uint64_t>());
  return value.is_number_integer() ? static_cast<exact_number>(value.get<std::int64_t>()) : value.get<double>();
}

/// Says why `kept` is not `given`, if a cast is the reason. Otherwise null.
const char* cast_loss(const json& given, const json& kept) {
  if (!kept.is_number() || (!given.is_number() && !given.is_boolean()))
    return nullptr;
  if (given.is_boolean())
    return "is true or false, but its field is a number";
  const auto wanted = number_of(given);
  constexpr const char* out_of_range = "is out of its field's range";
  if (kept.is_number_float())
    return std::isfinite(kept.get<double>()) ? nullptr : out_of_range;
  if (wanted == number_of(kept))
    return nullptr;
  if (given.is_number_float())
    return wanted == std::trunc(wanted) ? out_of_range : "has a fraction, but its field is an integer";
  // A cast between integers keeps at least the lowest byte.
  return static_cast<std::uint8_t>(given.get<std::uint64_t>() ^ kept.get<std::uint64_t>()) == 0 ? out_of_range
                                                                                                : nullptr;
}

// NOLINTBEGIN(misc-no-recursion): the codec has checked the depth.

/// The numbers and booleans anywhere in an array that was written back. A set or a map may have put them in another
/// order.
class array_values {
public:
  explicit array_values(const json& array) : array_{&array} {}

  bool has(const json& value) {
    if (const auto* unread = std::exchange(array_, nullptr))
      add(*unread);
    return values_.contains(key_of(value));
  }

private:
  static std::pair<bool, exact_number> key_of(const json& value) {
    return {value.is_boolean(), value.is_boolean() ? static_cast<exact_number>(value.get<bool>()) : number_of(value)};
  }

  void add(const json& value) {
    if (value.is_structured())
      for (const auto& next : value)
        add(next);
    else if (value.is_boolean() || (value.is_number() && !std::isnan(number_of(value))))
      values_.insert(key_of(value));
  }

  const json* array_;
  std::set<std::pair<bool, exact_number>> values_;
};

std::optional<number_fault> inside(const std::string& step, number_fault fault) {
  fault.path.insert(0, '/' + step);
  return fault;
}

std::optional<number_fault> find_loss(const json& given, const json& kept, array_values* around);

std::optional<number_fault> find_loss_in_array(const json& given, const json& kept, array_values& around) {
  for (std::size_t index = 0; index < given.size() && !kept.empty(); ++index) {
    // A set may have merged elements, so the last one stands in for those that are missing.
    if (auto fault = find_loss(given[index], kept[std::min(index, kept.size() - 1)], &around))
      return inside(std::to_string(index), std::move(*fault));
  }
  return std::nullopt;
}

std::optional<number_fault> find_loss(const json& given, const json& kept, array_values* around) {
  if (given.is_array() && kept.is_array()) {
    array_values outermost{kept};
    return find_loss_in_array(given, kept, around ? *around : outermost);
  }
  if (given.is_object() && kept.is_object())
    for (const auto& [name, value] : given.get_ref<const json::object_t&>())
      if (const auto found = kept.find(name); found != kept.end())
        if (auto fault = find_loss(value, *found, around))
          return inside(name, std::move(*fault));
  const auto* what = cast_loss(given, kept);
  return !what || (around && around->has(given)) ? std::nullopt : std::optional{number_fault{what}};
}

std::optional<number_fault> find_infinite(const json& value) {
  if (value.is_number_float() && !std::isfinite(value.get<double>()))
    return number_fault{"is NaN or infinite, which JSON cannot hold"};
  if (value.is_structured())
    for (const auto& next : value.items())
      if (auto fault = find_infinite(next.value()))
        return inside(next.key(), std::move(*fault));
  return std::nullopt;
}

// NOLINTEND(misc-no-recursion)

expected<void> refuse_number(const char* lead, const std::optional<number_fault>& fault) {
  if (!fault)
    return {};
  const auto place = fault->path.empty() ? "" : "at " + printable(fault->path.substr(0, 200)) + ' ';
  return fail(errc::malformed_record, lead + ("the value " + place) + fault->what);
}

} // namespace

expected<void> check_numbers_kept(const json& given, const json& written_back) {
  return refuse_number("it does not fit its type: ", find_loss(given, written_back, nullptr));
}

expected<void> check_numbers_finite(const json& document) {
  return refuse_number("it cannot be written as JSON: ", find_infinite(document));
}

} // namespace weir::detail
