// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/state/backend_position.hpp>

#include <algorithm>

namespace weir::detail {

namespace {

/// It is the version of all that a backend holds. A backend of another version is rebuilt.
constexpr std::uint8_t backend_version = 1;

} // namespace

std::string encode_position(const backend_position& position) {
  std::string bytes;
  [&bytes](const auto&... fields) { (wire::put(bytes, fields), ...); }(backend_version, position.whole,
                                                                       position.reached, position.run, position.chunks);
  for (const auto id : position.removed)
    wire::put(bytes, id);
  return bytes;
}

std::optional<backend_position> decode_position(std::string_view bytes) {
  backend_position position;
  std::uint8_t version = 0;
  if (!wire::get(bytes, version) || version != backend_version || !wire::get(bytes, position.whole) ||
      !wire::get(bytes, position.reached) || !wire::get(bytes, position.run) || !wire::get(bytes, position.chunks))
    return std::nullopt;
  for (stage_id id{}; wire::get(bytes, id);)
    position.removed.insert(id);
  return position;
}

std::optional<chain_cursor> find_in_chain(const backend_position& position, const run_list& chain) {
  const auto find = [&chain](state_id state) {
    return std::ranges::find_if(chain, [state](const run_info& run) { return run.covers(state); });
  };
  if (position.reached == state_id{})
    return chain_cursor{};
  if (find(position.reached) == chain.end())
    return std::nullopt;
  auto next = chain.begin();
  if (position.whole != state_id{}) {
    next = find(position.whole);
    if (next == chain.end())
      return std::nullopt;
    if (next->result() == position.whole)
      ++next;
  } else if (next->id != position.run) { // A later snapshot would not delete what an earlier one has left.
    return std::nullopt;
  }
  return chain_cursor{static_cast<std::size_t>(next - chain.begin()),
                      next != chain.end() && next->id == position.run ? position.chunks : 0};
}

} // namespace weir::detail
