// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/avro/refusal.hpp>

#include <weir/protocol/text.hpp>

namespace weir::detail::avro {

namespace {

std::string shortened(std::string_view text, std::size_t max) {
  if (text.size() <= max)
    return std::string{text};
  return std::string{text.substr(0, max / 2)}.append("...").append(text.substr(text.size() - max / 2));
}

} // namespace

void refusal::add_outer(std::string_view field) {
  path = shortened(field, 100) + (path.empty() ? "" : ".") + path;
}

error refusal::as_error(std::string_view context) const {
  const auto place = path.empty() ? "" : "field \"" + shortened(path, 300) + "\": ";
  return {code, printable(std::string{context} + ": " + place + shortened(reason, 1000))};
}

void refuse_value(std::string_view reason) {
  throw refusal{errc::malformed_record, std::string{reason}};
}

void refuse_schema(std::string_view reason) {
  throw refusal{errc::invalid_option, std::string{reason}};
}

void refuse_resolution(std::string_view reason) {
  throw refusal{errc::schema_mismatch, std::string{reason}};
}

std::string in_quotes(std::string_view name) {
  return '"' + shortened(name, 200) + '"';
}

} // namespace weir::detail::avro
