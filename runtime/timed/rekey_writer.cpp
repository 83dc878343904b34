// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/timed/rekey_writer.hpp>

#include <weir/runtime/kafka/key_hashes.hpp>

namespace weir::detail {

rekey_writer::rekey_writer(std::string topic, std::int32_t partitions, std::int32_t sender, output_buffer& output,
                           writer_record stored)
    : topic_{std::move(topic)}, sender_{sender}, output_{&output}, stored_{std::move(stored)},
      open_(static_cast<std::size_t>(partitions)),
      full_bytes_{std::clamp<std::size_t>((1U << 20U) / open_.size(), 1U << 10U, 32U << 10U)},
      announced_{stored_.clock} {
  stored_.numbers.resize(open_.size());
}

void rekey_writer::add(const raw_record& next, event_time watermark, event_time wall_time, bool is_written) {
  const auto partition = static_cast<std::size_t>(
      next.key ? kafka::partition_by_murmur2(*next.key, static_cast<std::int32_t>(open_.size())) : 0);
  auto& open = open_[partition];
  // A record that is written already must not be counted among those that wait.
  if (open.count > 0 && (is_written || open.bytes.size() + next.value.value_or("").size() > full_bytes_))
    send(partition, {stored_.clock}, wall_time);
  stored_.clock = std::max(stored_.clock, watermark);
  ++stored_.numbers[partition];
  if (is_written)
    return;
  append_stamped(open.bytes, {stored_.clock, next});
  ++open.count;
}

bool rekey_writer::announce(const std::optional<sender_progress>& given, event_time wall_time) {
  auto progress = given.value_or(sender_progress{});
  if (is_set(progress.clock))
    stored_.clock = std::max(stored_.clock, progress.clock);
  progress.clock = stored_.clock;
  const bool is_new = given && std::exchange(announced_, progress) != progress;
  bool has_sent = false;
  for (std::size_t partition = 0; partition < open_.size(); ++partition) {
    if (is_new || open_[partition].count > 0) {
      send(partition, progress, wall_time);
      has_sent = true;
    }
  }
  return has_sent;
}

void rekey_writer::send(std::size_t partition, const sender_progress& progress, event_time wall_time) {
  auto& [bytes, count] = open_[partition];
  const rekey_head head{.sender = sender_,
                        .first = stored_.numbers[partition] - count,
                        .count = count,
                        .written_at = wall_time,
                        .clock = progress.clock,
                        .quiet_as_of = progress.quiet_as_of,
                        .is_ended = static_cast<std::uint8_t>(progress.is_ended)};
  std::memcpy(bytes.data(), &head, sizeof head);
  output_->add_rekeyed(topic_, static_cast<std::int32_t>(partition), bytes);
  bytes.resize(sizeof head);
  if (bytes.capacity() > 4 * full_bytes_)
    bytes.shrink_to_fit();
  count = 0;
}

} // namespace weir::detail
