// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state_value.hpp>
#include <weir/protocol/detail/wire.hpp>
#include <weir/protocol/error.hpp>

#include <functional>
#include <set>

/// The stored form of a key group: a version, and then each key and its state, both sized. A null key stands for the
/// state of a partition, for shared state, and for that of records without a key.
///
/// A stage that runs interceptors writes version 2, which has a `key_set` after the version.
namespace weir::detail {

inline constexpr std::uint8_t key_group_version = 1;
inline constexpr std::uint8_t intercepted_key_group_version = 2;

/// The keys of a group that may still be as Kafka has them, and not as the interceptors give them.
using key_set = std::set<std::optional<std::string>>;

/// Writes the states of one key group in their stored form.
class key_group_writer {
public:
  explicit key_group_writer(const std::optional<key_set>& raw_keys = std::nullopt) {
    wire::put(bytes_, raw_keys ? intercepted_key_group_version : key_group_version);
    if (raw_keys) {
      wire::put(bytes_, static_cast<std::uint32_t>(raw_keys->size()));
      for (const auto& key : *raw_keys)
        wire::put_sized(bytes_, std::optional<std::string_view>{key});
    }
    empty_size_ = bytes_.size();
  }

  /// `append(out)` adds the state.
  void add(std::optional<std::string_view> key, const auto& append) {
    wire::put_sized(bytes_, key);
    const auto head = bytes_.size();
    wire::put(bytes_, std::int32_t{});
    append(bytes_);
    const auto size = static_cast<std::int32_t>(bytes_.size() - head - sizeof(std::int32_t));
    std::memcpy(&bytes_[head], &size, sizeof size);
  }

  /// Gives nothing for a group without entries.
  std::optional<state_value> finish(std::uint32_t schema_version) && {
    return bytes_.size() > empty_size_ ? std::optional{state_value{schema_version, std::move(bytes_)}} : std::nullopt;
  }

private:
  std::string bytes_;
  std::size_t empty_size_ = 0;
};

using state_visitor = std::function<expected<void>(std::optional<std::string_view> key, std::string_view state)>;

inline bool read_key_set(std::string_view& bytes, key_set& keys) {
  std::uint32_t count = 0;
  if (!wire::get(bytes, count))
    return false;
  for (std::optional<std::string_view> key; count > 0 && wire::get_sized(bytes, key); --count)
    keys.emplace(key);
  return count == 0;
}

inline expected<void> read_key_group(std::string_view bytes, const state_visitor& visit,
                                     std::optional<key_set>* raw_keys = nullptr) {
  std::uint8_t version = 0;
  if (!wire::get(bytes, version) || (version != key_group_version && version != intercepted_key_group_version))
    return fail(errc::unsupported, "a later release of Weir has written it; run that release");
  key_set ignored;
  if (version == intercepted_key_group_version && !read_key_set(bytes, raw_keys ? raw_keys->emplace() : ignored))
    return fail(errc::unreadable_data, "a key group is cut short");
  std::optional<std::string_view> key;
  std::optional<std::string_view> state;
  while (!bytes.empty()) {
    if (!wire::get_sized(bytes, key) || !wire::get_sized(bytes, state) || !state)
      return fail(errc::unreadable_data, "a key group is cut short");
    if (auto visited = visit(key, *state); !visited)
      return visited;
  }
  return {};
}

} // namespace weir::detail
