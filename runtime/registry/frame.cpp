// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/registry/frame.hpp>

#include <boost/algorithm/hex.hpp>
#include <spdlog/fmt/fmt.h>

#include <utility>

namespace weir::detail::registry {

namespace {

constexpr std::size_t guid_bytes = 16;
constexpr auto guid_dashes = std::to_array<std::size_t>({8, 13, 18, 23});

/// Takes a zigzag varint that is not negative, and fits into 31 bits.
std::optional<std::int32_t> take_index(std::string_view& bytes) {
  std::uint64_t code = 0;
  for (unsigned shift = 0; shift < 35 && !bytes.empty(); shift += 7) {
    const auto next = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    code |= std::uint64_t{next & 0x7fU} << shift;
    if (next < 0x80U)
      return code % 2 == 0 && code <= UINT32_MAX ? std::optional{static_cast<std::int32_t>(code / 2)} : std::nullopt;
  }
  return std::nullopt;
}

void append_index(std::string& out, std::size_t index) {
  auto code = index * 2;
  for (; code >= 0x80U; code >>= 7U)
    out += static_cast<char>(code | 0x80U);
  out += static_cast<char>(code);
}

} // namespace

schema_id schema_id::of_number(std::int32_t number) {
  std::string bytes(1, '\0');
  std::ignore = codec<std::int32_t>::encode(number, bytes);
  return schema_id{std::move(bytes)};
}

std::optional<schema_id> schema_id::of_guid(std::string_view text) {
  std::string digits{text};
  std::erase(digits, '-');
  if (digits.size() != 2 * guid_bytes || digits.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos)
    return std::nullopt;
  return schema_id{'\1' + boost::algorithm::unhex(digits)};
}

expected<schema_id> schema_id::take(std::string_view& bytes) {
  if (bytes.empty())
    return fail(errc::malformed_record, "it is empty, so it names no schema");
  const auto magic = static_cast<unsigned char>(bytes.front());
  if (magic > 1)
    return fail(errc::malformed_record,
                fmt::format("it begins with the byte {:02x}, but a schema's id begins with 00 or 01", magic));
  const auto size = 1 + (magic == 0 ? sizeof(std::int32_t) : guid_bytes);
  if (bytes.size() < size)
    return fail(errc::malformed_record, "it ends inside its schema's id");
  schema_id found{std::string{bytes.substr(0, size)}};
  bytes.remove_prefix(size);
  return found;
}

std::string schema_id::text() const {
  if (!is_guid()) {
    std::int32_t number = 0;
    std::ignore = codec<std::int32_t>::decode(std::string_view{bytes_}.substr(1), number);
    return std::to_string(number);
  }
  auto digits = boost::algorithm::hex_lower(bytes_.substr(1));
  for (const auto at : guid_dashes)
    digits.insert(at, 1, '-');
  return digits;
}

expected<message_path> take_path(std::string_view& bytes) {
  const auto damaged = [] { return fail(errc::malformed_record, "the indexes of its Protobuf message are damaged"); };
  const auto count = take_index(bytes);
  if (!count || std::cmp_greater(*count, max_codec_depth))
    return damaged();
  if (*count == 0)
    return message_path{0};
  message_path path;
  while (std::ssize(path) < *count) {
    const auto index = take_index(bytes);
    if (!index)
      return damaged();
    path.push_back(*index);
  }
  return path;
}

void append_path(std::string& out, const message_path& path) {
  if (path.empty())
    return;
  if (path == message_path{0}) {
    out += '\0';
    return;
  }
  append_index(out, path.size());
  for (const auto index : path)
    append_index(out, static_cast<std::size_t>(index));
}

std::optional<std::string_view> find_id_header(const codec_context& context) {
  const auto& headers = context.headers;
  const auto found =
      std::ranges::find(headers.rbegin(), headers.rend(), schema_id_header(context.is_key), &header::name);
  return found == headers.rend() ? std::nullopt : std::optional<std::string_view>{found->value};
}

} // namespace weir::detail::registry
