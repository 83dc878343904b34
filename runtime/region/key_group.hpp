// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/wire.hpp>
#include <weir/runtime/store/store.hpp>

#include <functional>

/// The stored form of a key group: a version, and then each key and its state, both sized. A null key stands for the
/// state of a partition, for shared state, and for that of records without a key.
namespace weir::detail {

inline constexpr std::uint8_t key_group_version = 1;

class key_group_writer {
public:
  key_group_writer() { wire::put(bytes_, key_group_version); }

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
    return bytes_.size() > 1 ? std::optional{state_value{schema_version, std::move(bytes_)}} : std::nullopt;
  }

private:
  std::string bytes_;
};

using state_visitor = std::function<expected<void>(std::optional<std::string_view> key, std::string_view state)>;

inline expected<void> read_key_group(std::string_view bytes, const state_visitor& visit) {
  if (std::uint8_t version = 0; !wire::get(bytes, version) || version != key_group_version)
    return fail(errc::unsupported, "a later release of Weir has written it; run that release");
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
