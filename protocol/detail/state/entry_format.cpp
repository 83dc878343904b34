// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/state/entry_format.hpp>

#include <algorithm>

namespace weir::detail {

namespace {

/// The byte after the stage's id. The kinds from `index` on are Weir's own, and no query or migration reads them.
enum class entry_kind : char { header, null_key, key, index, timers, task };

constexpr char element_mark = '\1';

void set_stage_prefix(std::string& out, stage_id stage, entry_kind kind) {
  const auto number = static_cast<unsigned>(stage);
  out.clear();
  out += static_cast<char>(number >> 8U);
  out += static_cast<char>(number);
  out += static_cast<char>(kind);
}

} // namespace

/// Keys that are numbers have many zeros, so it does not append piece by piece.
void append_escaped(std::string& out, std::string_view bytes) {
  const auto start = out.size();
  out.resize(start + bytes.size() + static_cast<std::size_t>(std::ranges::count(bytes, '\0')) + 2);
  auto* next = &out[start];
  for (const char byte : bytes) {
    *next++ = byte;
    if (byte == '\0')
      *next++ = '\xff';
  }
  next[1] = '\1';
}

std::optional<std::string> take_escaped(std::string_view& rest) {
  for (std::string bytes;; bytes += '\0') {
    const auto zero = rest.find('\0');
    if (zero == std::string_view::npos || zero + 1 == rest.size())
      return std::nullopt;
    bytes += rest.substr(0, zero);
    const bool is_end = rest[zero + 1] == '\1';
    rest.remove_prefix(zero + 2);
    if (is_end)
      return bytes;
  }
}

void append_big_endian(std::string& out, std::uint64_t number) {
  wire::put(out, __builtin_bswap64(number));
}

std::optional<std::uint64_t> take_big_endian(std::string_view& rest) {
  std::uint64_t number = 0;
  return wire::get(rest, number) ? std::optional{__builtin_bswap64(number)} : std::nullopt;
}

std::string stage_header_key(stage_id stage) {
  std::string key;
  set_stage_prefix(key, stage, entry_kind::header);
  return key;
}

std::string stage_end_key(stage_id stage) {
  std::string key;
  set_stage_prefix(key, stage, entry_kind::index);
  return key;
}

void set_state_key(std::string& out, stage_id stage, std::optional<std::string_view> key) {
  set_stage_prefix(out, stage, key ? entry_kind::key : entry_kind::null_key);
  if (key)
    append_escaped(out, *key);
}

std::string state_key(stage_id stage, std::optional<std::string_view> key) {
  std::string out;
  set_state_key(out, stage, key);
  return out;
}

void set_index_key(std::string& out, stage_id stage, std::optional<std::string_view> key) {
  set_stage_prefix(out, stage, entry_kind::index);
  out += static_cast<char>(key ? entry_kind::key : entry_kind::null_key);
  out += key.value_or("");
}

std::string timers_key(stage_id stage, std::uint8_t queue) {
  std::string key;
  set_stage_prefix(key, stage, entry_kind::timers);
  return key += static_cast<char>(queue);
}

std::string task_key(stage_id stage) {
  std::string key;
  set_stage_prefix(key, stage, entry_kind::task);
  return key;
}

void set_element_key(std::string& out, stage_id stage, std::optional<std::string_view> key) {
  set_state_key(out, stage, key);
  out += element_mark;
}

std::string element_key(std::string_view state, std::string_view element) {
  return (std::string{state} + element_mark).append(element);
}

std::string state_end_key(std::string_view state) {
  return std::string{state} + static_cast<char>(element_mark + 1);
}

stage_id stage_of(std::string_view entry_key) {
  std::uint16_t number = 0;
  wire::get(entry_key, number);
  return stage_id{__builtin_bswap16(number)};
}

std::optional<state_place> parse_state_key(std::string_view entry_key) {
  stage_id stage{};
  entry_kind kind{};
  if (!wire::get(entry_key, stage) || !wire::get(entry_key, kind))
    return std::nullopt;
  state_place found{kind == entry_kind::key ? take_escaped(entry_key) : std::nullopt, std::nullopt};
  if (!found.key && kind != entry_kind::null_key)
    return std::nullopt;
  if (!entry_key.empty())
    found.element = entry_key.substr(1);
  return found;
}

} // namespace weir::detail
