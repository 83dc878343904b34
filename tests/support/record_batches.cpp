// SPDX-License-Identifier: Apache-2.0
#include "record_batches.hpp"

#include <boost/crc.hpp>

#include <algorithm>

namespace weir::test {

namespace {

/// The last `size` bytes of a number, with the highest first.
std::string batch_field(std::int64_t value, unsigned size) {
  std::string bytes;
  while (size-- > 0)
    bytes += static_cast<char>(static_cast<std::uint64_t>(value) >> (8 * size));
  return bytes;
}

std::string record_field(const std::optional<std::string>& data) {
  return data ? zigzag_varint(std::ssize(*data)) + *data : zigzag_varint(-1);
}

record_batch transaction_marker(std::int64_t at, std::int64_t producer, int type) {
  const batch_record marker{batch_field(0, 2) + batch_field(type, 2), batch_field(0, 6)};
  return {.base = at, .records = {marker}, .producer = producer, .is_transactional = true, .is_control = true};
}

} // namespace

std::string zigzag_varint(std::int64_t value) {
  auto rest = value < 0 ? 2 * ~static_cast<std::uint64_t>(value) + 1 : 2 * static_cast<std::uint64_t>(value);
  std::string bytes;
  for (; rest >= 128; rest /= 128)
    bytes += static_cast<char>(128 + rest % 128);
  return bytes + static_cast<char>(rest);
}

std::string encode_records(const std::vector<batch_record>& records) {
  std::string bytes;
  std::int32_t delta = -1;
  for (const auto& next : records) {
    delta = next.offset_delta ? *next.offset_delta : delta + 1;
    auto body = '\0' + zigzag_varint(next.time_delta) + zigzag_varint(delta) + record_field(next.key) +
                record_field(next.value) + zigzag_varint(std::ssize(next.headers));
    for (const auto& [name, value] : next.headers)
      body += record_field(name) + record_field(value);
    bytes += zigzag_varint(std::ssize(body));
    bytes += body;
  }
  return bytes;
}

std::string record_batch::bytes() const {
  std::int32_t last_delta = -1;
  std::int64_t max_time_delta = 0;
  for (const auto& next : records) {
    last_delta = next.offset_delta ? *next.offset_delta : last_delta + 1;
    max_time_delta = std::max(max_time_delta, next.time_delta);
  }
  const auto attributes = codec_of(form) | (has_append_time ? 8U : 0U) | (is_transactional ? 16U : 0U) |
                          (is_control ? 32U : 0U) | (has_delete_horizon ? 64U : 0U);
  auto rest = batch_field(leader_epoch, 4) + batch_field(2, 1) + batch_field(0, 4) + batch_field(attributes, 2);
  rest += batch_field(last_offset_delta.value_or(std::max(last_delta, 0)), 4);
  rest += batch_field(base_timestamp, 8);
  rest += batch_field(max_timestamp ? *max_timestamp : base_timestamp + max_time_delta, 8);
  rest += batch_field(producer, 8) + batch_field(producer < 0 ? -1 : 0, 6); // With its epoch and first sequence.
  rest += batch_field(count ? *count : std::ssize(records), 4);
  rest += payload ? *payload : compress(form, encode_records(records));
  return with_checksum(batch_field(base, 8) + batch_field(std::ssize(rest), 4) + rest);
}

record_batch numbered_batch(std::int64_t base, std::int32_t count, packing form) {
  record_batch batch{.base = base, .form = form};
  for (auto at = base; at < base + count; ++at)
    batch.records.push_back({'k' + std::to_string(at), 'v' + std::to_string(at)});
  return batch;
}

record_batch transactional_batch(std::int64_t base, std::int32_t count, std::int64_t producer, packing form) {
  auto batch = numbered_batch(base, count, form);
  batch.producer = producer;
  batch.is_transactional = true;
  return batch;
}

record_batch commit_marker(std::int64_t at, std::int64_t producer) {
  return transaction_marker(at, producer, 1);
}

record_batch abort_marker(std::int64_t at, std::int64_t producer) {
  return transaction_marker(at, producer, 0);
}

record_batch empty_batch(std::int64_t base, std::int32_t count) {
  return {.base = base, .last_offset_delta = count - 1};
}

std::string old_message(std::int64_t at, std::string_view value, int magic) {
  auto body = batch_field(magic, 1) + batch_field(0, 1) + (magic == 0 ? "" : batch_field(1'700'000'000'000, 8));
  body += batch_field(-1, 4) + batch_field(std::ssize(value), 4);
  body += value;
  boost::crc_32_type checksum;
  checksum.process_bytes(body.data(), body.size());
  return batch_field(at, 8) + batch_field(std::ssize(body) + 4, 4) + batch_field(checksum.checksum(), 4) + body;
}

std::string join_batches(const std::vector<record_batch>& batches) {
  std::string bytes;
  for (const auto& batch : batches)
    bytes += batch.bytes();
  return bytes;
}

std::string with_checksum(std::string batch) {
  boost::crc_optimal<32, 0x1EDC6F41, UINT32_MAX, UINT32_MAX, true, true> castagnoli;
  castagnoli.process_bytes(&batch.at(21), batch.size() - 21);
  batch.replace(17, 4, batch_field(castagnoli.checksum(), 4));
  return batch;
}

} // namespace weir::test
