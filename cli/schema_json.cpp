// SPDX-License-Identifier: Apache-2.0
#include "schema_json.hpp"

#include "json_cursor.hpp"
#include "protobuf/dynamic_proto.hpp"

#include <weir/protocol/detail/json_text.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/avro/json.hpp>
#include <weir/runtime/registry/avro_schema.hpp>

namespace weir::cli {

namespace {

/// Checks a JSON text, and puts it on one line. Its numbers keep all their digits, which a parsed document would not.
expected<void> append_compact_json(std::string_view text, std::string& out) try {
  if (auto fits = detail::check_json_text(text, {"it", errc::malformed_record, max_codec_bytes, max_codec_depth});
      !fits)
    return fits;
  json_cursor input{text};
  input.skip();
  input.finish();
  std::string compact;
  bool is_quoted = false;
  bool is_escaped = false;
  for (const char next : text) {
    if (is_quoted || std::string_view{" \t\r\n"}.find(next) == std::string_view::npos)
      compact += next;
    is_quoted = is_quoted != (next == '"' && !is_escaped);
    is_escaped = next == '\\' && !is_escaped;
  }
  out += printable(compact);
  return {};
} catch (const std::invalid_argument& problem) {
  return fail(errc::malformed_record, problem.what());
}

} // namespace

expected<void> append_plain_json(std::string_view text, std::string& out) {
  std::string compact;
  return append_compact_json(text, compact).map([&] {
    std::string_view rest = compact;
    const bool has_escapes = rest.find('\\') != std::string_view::npos;
    for (auto quote = rest.find('"'); has_escapes && quote != std::string_view::npos; quote = rest.find('"')) {
      out += rest.substr(0, quote);
      const auto quoted = json_cursor{rest.substr(quote)}.read_any();
      detail::append_json_string(out, json_cursor{quoted}.read_string());
      rest.remove_prefix(quote + quoted.size());
    }
    out += rest;
  });
}

expected<schema_json> make_schema_json(const detail::registry::schema& source,
                                       const detail::registry::message_path& path) {
  namespace avro = detail::avro;
  using detail::registry::schema_format;
  if (source.format == schema_format::avro)
    return parse_avro(source).map([](const avro::schema_ptr& parsed) {
      return schema_json{
          [parsed](std::string_view payload, json_form& out) {
            return avro::to_json(*parsed, payload, out.text).map([&out](bool is_exact) {
              out.loss = is_exact ? json_loss::none : json_loss::avro;
            });
          },
          [parsed](std::string_view text, std::string& out) { return avro::from_json(*parsed, text, out); },
          std::string{avro::full_name(*parsed)}};
    });
  if (source.format == schema_format::protobuf)
    return dynamic_proto::make(source, path).map([](const std::shared_ptr<const dynamic_proto>& message) {
      return schema_json{[message](std::string_view payload, json_form& out) { return message->to_json(payload, out); },
                         [message](std::string_view text, std::string& out) { return message->from_json(text, out); },
                         message->name()};
    });
  return schema_json{[](std::string_view payload, json_form& out) { return append_plain_json(payload, out.text); },
                     append_compact_json, detail::registry::json_schema_title(source.text).value_or("")};
}

} // namespace weir::cli
