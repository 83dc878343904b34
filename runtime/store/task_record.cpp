// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/store/task_record.hpp>

#include <weir/config/values.hpp>
#include <weir/protocol/detail/state/task_entries.hpp>
#include <weir/runtime/network/wire_fields.hpp>

#include <boost/algorithm/string/split.hpp>
#include <spdlog/fmt/fmt.h>

namespace weir::detail {

WEIR_WIRE_FIELDS(clock_position, x.watermark, x.records, x.timers, x.wall_time, x.rekeyed, x.senders)
WEIR_WIRE_FIELDS(sender_record, x.clock, x.at.value, x.first, x.next, x.quiet_as_of, x.ended_at.value)
WEIR_WIRE_FIELDS(input_record, x.position.value, x.max_time, x.senders, x.last_foreign.value)
WEIR_WIRE_FIELDS(writer_record, x.clock, x.numbers)
WEIR_WIRE_FIELDS(read_topic, x.name, x.is_table, x.senders)
WEIR_WIRE_FIELDS(task_reads, x.topics, x.partitions)
WEIR_WIRE_FIELDS(key_placement, x.partitioners, x.frame)
WEIR_WIRE_FIELDS(task_record, x.reads, x.inputs, x.position, x.written_to, x.last_lane, x.placement, x.delays,
                 x.history, x.writers, x.stages)

namespace {

constexpr value_tag task_record_tag{1};

} // namespace

std::string to_text(const committed_clock& clock) {
  const auto& [watermark, records, timers, wall_time, rekeyed, senders] = clock.position;
  if (clock.position == clock_position{})
    return "";
  return fmt::format("{}.{}.{}.{}.{}.{}.{}", watermark, records, timers, wall_time, rekeyed, senders, clock.history);
}

committed_clock parse_committed_clock(std::string_view text) {
  std::vector<std::string> parts;
  boost::split(parts, text, [](char next) { return next == '.'; });
  std::vector<std::int64_t> numbers;
  for (const auto& next : parts)
    if (const auto number = parse_integer(next))
      numbers.push_back(*number);
  if (numbers.size() != 7)
    return {};
  const auto count = [&numbers](std::size_t index) { return static_cast<std::uint64_t>(numbers[index]); };
  return {{numbers[0], count(1), count(2), numbers[3], count(4), count(5)}, count(6)};
}

task_reads reads_of(const task_group& group) {
  task_reads reads{.partitions = group.partitions};
  for (const auto& next : group.inputs)
    reads.topics.push_back({next.topic, next.is_table, next.senders});
  return reads;
}

std::string to_string(const task_reads& reads) {
  std::string text;
  for (const auto& [name, is_table, senders] : reads.topics)
    text += fmt::format("the {} {}{}, ", is_table ? "table" : "stream", name,
                        senders > 0 ? fmt::format(" from {} task(s)", senders) : "");
  return text + fmt::format("with {} partition(s)", reads.partitions);
}

task_entry::task_entry(stage_id stage, const entry_reader& state) : key_{task_key(stage)} {
  std::string value;
  const auto exists = state.get(key_, value);
  if (!exists)
    throw state_failure{{exists.error(), failure_class::outside}};
  if (!*exists)
    return;
  bytes_ = key_.size() + value.size();
  std::string_view bytes = value;
  if (take_tag(bytes).version != task_record_tag.version)
    throw state_failure{{{errc::unsupported, "a later release of Weir has stored its clock; run that release"},
                         failure_class::lasting}};
  auto loaded = from_bytes<task_record>(bytes);
  if (!loaded)
    throw state_failure{
        {{errc::unreadable_data, "its stored clock is damaged: " + loaded.error().message}, failure_class::lasting}};
  record_ = std::move(*loaded);
}

shared_entries task_entry::store(task_record next) {
  auto value = tagged_value(task_record_tag, "");
  append_bytes(value, record_.emplace(std::move(next)));
  auto changes = std::make_shared<entry_list>();
  changes->add({key_, value});
  changes->growth -= static_cast<std::int64_t>(std::exchange(bytes_, key_.size() + value.size()));
  changes->growth += static_cast<std::int64_t>(bytes_);
  return changes;
}

} // namespace weir::detail
