// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/state/shapes.hpp>

#include <weir/protocol/detail/state/entry_format.hpp>
#include <weir/protocol/text.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace weir::detail {

namespace {

/// Takes a text that is enclosed in its first character.
std::string_view take_quoted(std::string_view& rest) {
  const auto text = rest.substr(1, rest.find(rest.front(), 1) - 1);
  rest.remove_prefix(std::min(text.size() + 2, rest.size()));
  return text;
}

// NOLINTBEGIN(misc-no-recursion): it follows the shape of a type that a program has had.
struct shape_node {
  char kind = 0;
  char width = 0; ///< Of an integer.
  std::string_view name{};
  std::string_view note{}; ///< A duration's unit, or the kind of an associative container.
  std::vector<shape_node> parts{};
};

shape_node take_shape(std::string_view& rest) {
  shape_node node;
  if (rest.starts_with('"'))
    node.name = take_quoted(rest);
  if (rest.starts_with('\''))
    node.note = take_quoted(rest);
  if (!wire::get(rest, node.kind))
    return node;
  if (!rest.empty() && rest.front() >= '1' && rest.front() <= '8')
    wire::get(rest, node.width);
  if (node.kind == '?')
    node.parts.push_back(take_shape(rest));
  if (const auto bracket = std::string_view{"([<"}.find(node.kind); bracket != std::string_view::npos) {
    while (!rest.empty() && rest.front() != std::string_view{")]>"}[bracket])
      node.parts.push_back(take_shape(rest));
    rest.remove_prefix(rest.empty() ? 0 : 1);
  }
  return node;
}

/// A shape without what leaves no trace in the bytes, with the widths of its integers and the places of its names.
struct bare_shape {
  explicit bare_shape(std::string_view shape) { add(take_shape(shape)); }

  /// How members are grouped into structs is no part of the bytes, but where an alternative or an optional ends is.
  void add(const shape_node& node) {
    if (!node.name.empty())
      places[node.name].insert(text.size());
    if (node.kind == '(') {
      for (const auto& part : node.parts)
        add(part);
      return;
    }
    text.append(node.note) += node.kind;
    widths += node.width;
    for (const auto& part : node.parts) {
      text += '(';
      add(part);
      text += ')';
    }
  }

  std::string text;
  std::string widths;
  std::map<std::string_view, std::set<std::size_t>> places;
};

/// Reads bytes along a shape. After a failure, it gives nulls.
class shaped_reader {
public:
  using json = nlohmann::ordered_json;

  shaped_reader(std::string_view bytes, bool is_ordered) : rest_{bytes}, is_ordered_{is_ordered} {}

  [[nodiscard]] bool has_read_all() const { return is_sound_ && rest_.empty(); }

  json read(const shape_node& node) {
    switch (is_sound_ ? node.kind : '^') {
      case 'u':
        return number();
      case 'b':
        return number() != 0;
      case 'i':
        return signed_number();
      case 'c':
        return fixed<std::uint8_t>();
      case 'f':
        return fixed<float>();
      case 'd':
        return fixed<double>();
      case 's':
        return text();
      case '?':
        return number() == 0 ? json{} : read(node.parts.front());
      case '<':
        if (const auto index = number(); require(index < node.parts.size()))
          return read(node.parts[index]);
        return {};
      case '[':
        return elements(node);
      case '(':
        return fields(node);
      default:
        require(false);
        return {};
    }
  }

private:
  bool require(bool holds) { return is_sound_ = is_sound_ && holds; }

  std::uint64_t number() {
    std::uint64_t value = 0;
    require(is_ordered_ ? wire::get(rest_, value) : wire::get_varint(rest_, value));
    return is_ordered_ ? __builtin_bswap64(value) : value;
  }

  std::int64_t signed_number() {
    const auto bits = number();
    return static_cast<std::int64_t>(is_ordered_ ? bits ^ std::uint64_t{1} << 63U : bits >> 1U ^ (0 - (bits & 1U)));
  }

  template <class T>
  T fixed() {
    T value{};
    require(wire::get(rest_, value));
    return value;
  }

  /// JSON could not hold bytes that are no UTF-8 exactly.
  std::string text() {
    std::optional<std::string> found;
    if (is_ordered_) {
      found = take_escaped(rest_);
    } else if (const auto size = number(); size <= rest_.size()) {
      found = rest_.substr(0, size);
      rest_.remove_prefix(size);
    }
    std::string quoted;
    return require(found && append_json_string(quoted, *found)) ? found.value_or("") : "";
  }

  json elements(const shape_node& node) {
    auto all = json::array();
    auto left = number();
    for (require(node.parts.size() == 1 && left <= rest_.size()); is_sound_ && left > 0; --left)
      all.push_back(read(node.parts.front()));
    return all;
  }

  json fields(const shape_node& node) {
    std::set<std::string_view> names{""};
    const auto is_named = [&names](const shape_node& part) { return names.insert(part.name).second; };
    const bool is_object = std::ranges::all_of(node.parts, is_named);
    auto all = is_object ? json::object() : json::array();
    for (const auto& part : node.parts)
      (is_object ? all[std::string{part.name}] : all.emplace_back()) = read(part);
    return all;
  }

  std::string_view rest_;
  bool is_ordered_;
  bool is_sound_ = true;
};
// NOLINTEND(misc-no-recursion)

} // namespace

std::optional<std::string> shape_change(std::string_view stored, std::string_view present) {
  if (stored.empty() || present.empty())
    return std::nullopt;
  const bare_shape before{stored};
  const bare_shape after{present};
  if (before.text != after.text || !std::ranges::equal(before.widths, after.widths, std::less_equal{}))
    return printable("it was stored with the shape " + std::string{stored} + ", and the type now has " +
                     std::string{present});
  for (const auto& [name, places] : before.places)
    if (const auto found = after.places.find(name);
        found != after.places.end() && std::ranges::find_first_of(places, found->second) == places.end())
      return printable("the field '" + std::string{name} + "' was stored in another place than the type now gives it");
  return std::nullopt;
}

std::optional<nlohmann::ordered_json> shaped_json(std::string_view shape, std::string_view bytes, bool is_ordered) {
  shaped_reader reader{bytes, is_ordered};
  auto value = reader.read(take_shape(shape));
  if (!reader.has_read_all())
    return std::nullopt;
  return std::optional<nlohmann::ordered_json>{std::in_place, std::move(value)};
}

} // namespace weir::detail
