// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/packed_batch.hpp>

#include <weir/protocol/detail/batch_iterator.hpp>
#include <weir/protocol/detail/wire.hpp>

#include <algorithm>

namespace weir::detail {

namespace {

constexpr std::uint8_t wire_version = 1;

bool may_hold_claims(const record_block& records) {
  for (auto rest = records.bytes(); !rest.empty();)
    if (const auto next = record_block::read(rest); next.value == "" && !next.headers.empty())
      return true;
  return false;
}

} // namespace

std::string wire_head(const packed_batch& batch) {
  std::string out;
  wire::put(out, wire_version);
  wire::put_sized(out, batch.source.topic);
  wire::put(out, batch.source.partition);
  wire::put(out, batch.epoch);
  wire::put(out, batch.sequence);
  wire::put(out, std::uint8_t{batch.is_derived});
  wire::put(out, wire::size_of(batch.records ? batch.records->bytes() : ""));
  return out;
}

std::string to_wire(const packed_batch& batch) {
  if (batch.progress) // A receiver passes the records on to another node.
    batch.progress->advance();
  return wire_head(batch).append(batch.records ? batch.records->bytes() : "");
}

expected<packed_batch> from_wire(std::string_view bytes) {
  if (bytes.size() > max_wire_bytes)
    return fail(errc::unreadable_data, "a batch has more than 256 MiB");
  std::uint8_t version = 0;
  std::uint8_t is_derived = 0;
  if (wire::get(bytes, version) && version != wire_version)
    return fail(errc::unsupported, "a batch has format version " + std::to_string(version) +
                                       "; this Weir reads version " + std::to_string(wire_version));
  packed_batch batch;
  std::optional<std::string_view> topic;
  std::optional<std::string_view> records;
  if (!wire::get_sized(bytes, topic) || !topic || !wire::get(bytes, batch.source.partition) ||
      !wire::get(bytes, batch.epoch) || !wire::get(bytes, batch.sequence) || !wire::get(bytes, is_derived) ||
      is_derived > 1 || !wire::get_sized(bytes, records) || !records || !bytes.empty())
    return fail(errc::unreadable_data, "a batch has a damaged head, or the wrong length");
  batch.is_derived = is_derived == 1;
  auto block = record_block::parse(*records, batch.is_derived);
  if (!block)
    return fail(block.error());
  batch.source.topic = *topic;
  batch.records = std::make_shared<const record_block>(std::move(*block));
  batch.ack_state = std::make_shared<ack_state>(ack_state::policy{});
  return batch;
}

bool is_unresolved_claim(const std::vector<header>& headers, const ack_state::policy& rules) {
  const auto keeps = [](const interceptor& next) { return next.target<keep_claims>() != nullptr; };
  // A dead letter must stay readable, whatever its record was.
  return std::ranges::count(headers, "weir.claim", &header::name) > 0 &&
         std::ranges::count(headers, "weir.attempts", &header::name) == 0 &&
         (!rules.interceptors || std::ranges::none_of(*rules.interceptors, keeps));
}

packed_batch after_interceptors(packed_batch batch, bool will_be_decoded) {
  if (!batch.is_derived &&
      (batch.ack_state->rules().interceptors || (will_be_decoded && may_hold_claims(*batch.records)))) {
    record_block kept;
    std::string headers;
    for (batch_iterator<std::string, std::string> next{batch, nullptr}; next != std::default_sentinel; ++next)
      kept.append(to_raw(*next, headers));
    batch.records = std::make_shared<record_block>(std::move(kept));
  }
  batch.is_derived = true;
  return batch;
}

} // namespace weir::detail
