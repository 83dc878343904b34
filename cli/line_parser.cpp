// SPDX-License-Identifier: Apache-2.0
#include "line_parser.hpp"

#include "field.hpp"

#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>
#include <utf8cpp/utf8.h>

#include <utility>

namespace weir::cli {

expected<std::optional<text_record>> line_parser::parse(std::string_view line) {
  if (line.size() > max_line_bytes)
    return fail(errc::record_too_large, "it has more than 256 MiB");
  if (!std::exchange(has_read_, true)) {
    // A value may hold any bytes, so no check for UTF-8 applies, and only the byte-order mark shows a UTF-16 file.
    if (line.starts_with("\xff\xfe") || line.starts_with("\xfe\xff"))
      return fail(errc::malformed_record, "the input is UTF-16; convert it with iconv -f UTF-16 -t UTF-8");
    line.remove_prefix(utf8::starts_with_bom(line) ? sizeof utf8::bom : 0);
  }
  line.remove_suffix(line.ends_with('\r') ? 1 : 0);
  const bool is_json = command_->format == input_format::json;
  if (is_json && line.find_first_not_of(" \t") == std::string_view::npos)
    return std::nullopt;
  if (const auto stated = check_format(line); !stated)
    return fail(stated.error());
  auto found = is_json ? read_json_record(line, types_.key.name, types_.value.name) : split(line);
  has_record_ = has_record_ || !line.empty();
  if (!found)
    return fail(found.error());
  for (const auto& [bytes, type] : {std::pair{&found->key, &types_.key}, {&found->value, &types_.value}}) {
    if (!*bytes || !type->encode_json)
      continue;
    auto encoded = type->encode_json(**bytes);
    if (!encoded)
      return fail(errc::malformed_record,
                  fmt::format("the {} does not fit its schema: {}", type->part, encoded.error().message));
    *bytes = std::move(*encoded);
  }
  return std::optional{std::move(*found)};
}

expected<void> line_parser::check_start(std::string_view bytes) const {
  const auto end = bytes.find('\n');
  if (end == std::string_view::npos)
    return check_format(bytes);
  return line_parser{*this}.parse(bytes.substr(0, end)).map([](const auto& /*record*/) {});
}

expected<void> line_parser::check_format(std::string_view line) const {
  if (command_->format != input_format::unstated || has_record_ || !begins_json_record(line))
    return {};
  return fail(errc::invalid_option, "it is a record as weir consume prints it; give --format json to send that "
                                    "record, or --format value to send the whole line as a value");
}

expected<text_record> line_parser::split(std::string_view line) const {
  text_record next;
  const auto& delimiter = command_->key_delimiter;
  if (const auto end = delimiter ? line.find(*delimiter) : std::string_view::npos; delimiter && end < line.size()) {
    auto key = encode(line.substr(0, end), types_.key);
    if (!key)
      return fail(key.error());
    next.key = std::move(*key);
    line.remove_prefix(end + delimiter->size());
  }
  auto value = encode(line, types_.value);
  if (!value)
    return fail(value.error());
  next.value = std::move(*value);
  return next;
}

expected<std::string> line_parser::encode(std::string_view text, const part_type& type) const {
  // Java's ByteArraySerializer would send a line's own bytes, but weir consume prints such values in base64.
  if (type.name == "blob" && !type.property.empty()) {
    if (!has_record_ && !text.empty() && encode_field(text, "blob"))
      return fail(errc::invalid_option,
                  fmt::format("{1} stands for bytes, and the {0} may be base64; give --{0}-type blob to "
                              "decode it, or --{0}-type string to send it as it stands",
                              type.part, type.property));
    return std::string{text};
  }
  return encode_field(text, type.name).map_error([&](const error& wanted) {
    constexpr std::size_t shown_bytes = 40;
    return error{wanted.code,
                 fmt::format("the {0} '{1}{2}' must be {3}, since {4} stands for {5}; for text, give --{0}-type string",
                             type.part, printable(text.substr(0, shown_bytes)), text.size() > shown_bytes ? "..." : "",
                             wanted.message, type.property.empty() ? "--" + type.part + "-type" : type.property,
                             type.name)};
  });
}

} // namespace weir::cli
