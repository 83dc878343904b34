// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/inspect_query.hpp>

#include <weir/protocol/state_bytes.hpp>

#include <tuple>

namespace weir::detail {

namespace {

constexpr std::uint8_t query_wire_version = 2;

// A `state_inspector` throws its errors, so its results are ignored.
template <class Inspector>
void inspect_list(Inspector& f, auto& list, const auto& each) {
  auto size = list.size();
  std::ignore = f(size);
  for (std::size_t index = 0; index < size; ++index)
    each(Inspector::is_loading ? list.emplace_back() : list[index]);
}

void inspect_query_fields(auto& f, state_query& x) {
  std::ignore = f(x.stage, x.key, x.from, x.until, x.partitions, x.limit, x.resume);
}

void inspect_query_fields(auto& f, state_reply& x) {
  inspect_list(f, x.states,
               [&f](stored_state& y) { std::ignore = f(y.stage, y.version, y.key, y.bytes, y.source, y.element); });
  inspect_list(f, x.checkpoints, [&f](checkpoint_info& y) {
    std::ignore = f(y.source, y.number, y.next, y.time, y.is_prepared, y.watermark);
  });
  std::ignore = f(x.resume);
}

template <class Message>
std::string pack_query_message(Message message) {
  std::string bytes(1, static_cast<char>(query_wire_version));
  state_inspector<false> out{bytes};
  inspect_query_fields(out, message);
  return bytes;
}

template <class Message>
bool unpack_query_message(std::string_view bytes, Message& message) try {
  if (std::uint8_t version = 0; !wire::get(bytes, version) || version != query_wire_version)
    return false;
  state_inspector<true> in{bytes};
  inspect_query_fields(in, message = {});
  return bytes.empty();
} catch (const bad_bytes&) {
  return false;
}

} // namespace

std::string pack_query(const state_query& query) {
  return pack_query_message(query);
}

std::string pack_query(const state_reply& reply) {
  return pack_query_message(reply);
}

bool unpack_query(std::string_view bytes, state_query& query) {
  return unpack_query_message(bytes, query);
}

bool unpack_query(std::string_view bytes, state_reply& reply) {
  return unpack_query_message(bytes, reply);
}

} // namespace weir::detail
