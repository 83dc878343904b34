// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/base64.hpp>
#include <weir/runtime/control/json_query.hpp>

namespace weir::detail {

namespace {

std::optional<std::string> read_base64(json_fields& document, const std::string& name) {
  const auto text = document.text(name);
  if (!text)
    return std::nullopt;
  const auto bytes = from_base64(*text);
  if (!bytes)
    document.refuse(name, "is not base64");
  return bytes.value_or("");
}

std::optional<std::string> read_key_text(json_fields& document, const std::string& name) {
  const auto* given = document.find(name);
  return given != nullptr && given->is_number_integer() ? given->dump() : document.text(name);
}

} // namespace

json_query read_query(json_fields& document, bool is_scan) {
  json_query request{{document.text("stage").value_or("")}};
  auto& query = request.query;
  if (query.stage.empty())
    document.refuse("stage", "is missing");
  bool has_text = false;
  const auto read_key = [&](const std::string& name) {
    const auto text = read_key_text(document, name);
    const auto bytes = read_base64(document, name + "Base64");
    has_text = has_text || text;
    request.has_text_keys = request.has_text_keys && !bytes;
    if (has_text && !request.has_text_keys)
      document.refuse(name, "mixes text and base64");
    return text ? text : bytes;
  };
  if (is_scan) {
    query.from = read_key("from");
    query.until = read_key("until");
  } else if (query.key = read_key("key"); !query.key) {
    query.until = ""; // Only the state without a key sorts before that.
    request.has_text_keys = false;
  }
  query.limit = static_cast<std::uint32_t>(document.integer("limit", 1, max_query_limit).value_or(query.limit));
  query.resume = read_base64(document, "resume").value_or("");
  return request;
}

} // namespace weir::detail
