// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/avro/json_tree.hpp>

#include <weir/protocol/detail/json_text.hpp>
#include <weir/runtime/avro/limits.hpp>
#include <weir/runtime/avro/refusal.hpp>

namespace weir::detail::avro {

namespace {

/// Takes the events of nlohmann's parser.
class tree_builder {
public:
  explicit tree_builder(std::size_t size) : size_{size} {}

  bool null() { return add(json_kind::null, {}); }
  bool boolean(bool value) { return add(json_kind::boolean, value ? "true" : "false"); }
  bool number_integer(std::int64_t value) { return add(json_kind::number, std::to_string(value)); }
  bool number_unsigned(std::uint64_t value) { return add(json_kind::number, std::to_string(value)); }
  bool string(std::string& text) { return add(json_kind::string, std::move(text)); }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(json_kind::object); }
  bool start_array(std::size_t /*size*/) { return open(json_kind::array); }
  bool end_object() { return end_array(); }

  bool number_float(double /*value*/, std::string text) {
    // The parser has put the locale's decimal point in the place of JSON's.
    if (const auto point = text.find_first_not_of("0123456789eE+-"); point != std::string::npos)
      text[point] = '.';
    return add(json_kind::number, std::move(text));
  }

  bool key(std::string& name) {
    key_ = std::move(name);
    return true;
  }

  bool end_array() {
    open_.pop_back();
    return true;
  }

  [[nodiscard]] bool parse_error(std::size_t byte, const std::string& /*token*/,
                                 const nlohmann::json::exception& problem) const {
    if (dynamic_cast<const nlohmann::json::out_of_range*>(&problem))
      refuse_value("it has a number that is too large");
    refuse_value(byte > size_ ? "it is not valid JSON: it ends too early"
                              : "it is not valid JSON: it goes wrong at byte " + std::to_string(byte));
  }

  json_tree take() { return std::move(top_.items.front()); }

private:
  json_tree& parent() { return open_.empty() ? top_ : *open_.back(); }

  bool add(json_kind kind, std::string text) {
    if (count_++ > max_parts)
      refuse_value("it has more than " + std::to_string(max_parts) + " values");
    parent().items.push_back({kind, std::move(text), std::exchange(key_, {})});
    return true;
  }

  bool open(json_kind kind) {
    add(kind, {});
    open_.push_back(&parent().items.back());
    return true;
  }

  std::size_t size_;
  std::size_t count_ = 0;
  json_tree top_;
  std::vector<json_tree*> open_;
  std::string key_;
};

} // namespace

const json_tree* json_tree::find(std::string_view name) const {
  const auto found = std::ranges::find(items, name, &json_tree::key);
  return kind == json_kind::object && found != items.end() ? &*found : nullptr;
}

json_tree parse_json_tree(std::string_view text, std::size_t max_bytes) {
  if (const auto fits = check_json_text(text, {"it", errc::malformed_record, max_bytes, max_json_depth}); !fits)
    refuse_value(fits.error().message);
  tree_builder builder{text.size()};
  nlohmann::json::sax_parse(text, &builder);
  return builder.take();
}

std::string without_comments(std::string text) {
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto rest = std::string_view{text}.substr(at);
    if (is_quoted && rest.front() == '\\') {
      ++at;
    } else if (rest.front() == '"') {
      is_quoted = !is_quoted;
    } else if (!is_quoted && rest.starts_with("//")) {
      const auto size = std::min(rest.find_first_of("\r\n"), rest.size());
      text.replace(at, size, size, ' ');
    } else if (!is_quoted && rest.starts_with("/*")) {
      const auto end = rest.find("*/", 2);
      if (end == std::string_view::npos) // The parser names this place.
        break;
      text.replace(at, end + 2, end + 2, ' ');
    }
  }
  return text;
}

} // namespace weir::detail::avro
