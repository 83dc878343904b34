// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/wire.hpp>

/// What the keys and values of entries mean. docs/architecture.md describes the bytes.
namespace weir::detail {

/// The store's number for a stage with state, from 1. It outlasts a renaming, and is never given to another stage.
enum class stage_id : std::uint16_t {};

/// The most bytes in one value of state.
inline constexpr std::size_t max_state_bytes = std::size_t{256} << 20U;

/// Appends bytes so that the results sort as the bytes do, and none is the beginning of another.
void append_escaped(std::string& out, std::string_view bytes);
/// Takes off `rest` what `append_escaped` has written.
std::optional<std::string> take_escaped(std::string_view& rest);

/// Appends a number so that the results sort as the numbers do.
void append_big_endian(std::string& out, std::uint64_t number);
std::optional<std::uint64_t> take_big_endian(std::string_view& rest);

/// The key of the entry that says which type and version a stage's states have. It is the first of the stage.
std::string stage_header_key(stage_id stage);
/// The first key after those of a stage's states.
std::string stage_end_key(stage_id stage);

/// Sets `out` to the key of a record key's state. The null key stands for the state of a partition, for shared state,
/// and for that of records without a key. It sorts first.
void set_state_key(std::string& out, stage_id stage, std::optional<std::string_view> key);
std::string state_key(stage_id stage, std::optional<std::string_view> key);

/// Sets `out` to the key of what a stage with time notes beside a record key's state, such as when that expires. Those
/// entries lie between `stage_end_key` and the first `timers_key`.
void set_index_key(std::string& out, stage_id stage, std::optional<std::string_view> key);
/// The key of the head of one of a stage's timer queues. The keys of its timers begin with it.
std::string timers_key(stage_id stage, std::uint8_t queue);
/// The key of what a task of a region with time stores in each of its partitions.
std::string task_key(stage_id stage);

/// Sets `out` to what the keys of all elements of a record key's state begin with.
void set_element_key(std::string& out, stage_id stage, std::optional<std::string_view> key);
/// The key of one element of the map or list at `state`.
std::string element_key(std::string_view state, std::string_view element);
/// The first key after `state` and its elements.
std::string state_end_key(std::string_view state);

/// The first key after `key`.
inline std::string key_after(std::string_view key) {
  return std::string{key} + '\0';
}

stage_id stage_of(std::string_view entry_key);

struct state_place {
  std::optional<std::string> key;
  std::optional<std::string> element;
};

/// Gives nothing for an entry that is no state, such as a stage's header.
std::optional<state_place> parse_state_key(std::string_view entry_key);

/// Stands before the bytes of each state.
struct value_tag {
  std::uint32_t version = 0;
  bool is_head = false;        ///< The value has the size of a map or list, whose elements have entries of their own.
  bool is_intercepted = false; ///< Its key is known to be what the interceptors give, and not only what Kafka has.
};

inline void append_tag(std::string& out, const value_tag& tag) {
  wire::put_varint(out, std::uint64_t{tag.version} << 2U | (tag.is_head ? 2U : 0U) | (tag.is_intercepted ? 1U : 0U));
}

inline value_tag take_tag(std::string_view& value) {
  std::uint64_t bits = 0;
  wire::get_varint(value, bits);
  return {static_cast<std::uint32_t>(bits >> 2U), (bits & 2U) != 0, (bits & 1U) != 0};
}

inline std::string tagged_value(const value_tag& tag, std::string_view bytes) {
  std::string value;
  append_tag(value, tag);
  return value += bytes;
}

} // namespace weir::detail
