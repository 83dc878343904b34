// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/producer/shipment.hpp>

#include <weir/config/combinations.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/priority/bucket_partitioner.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

expected<void> check_address(const addressed_record& next, const producer_settings& options,
                             std::string_view& checked) {
  if (next.topic.empty() && options.topic.empty())
    return fail(errc::invalid_option, "it names no topic, and neither does the producer");
  if (next.partition < any_partition)
    return fail(errc::unknown_partition, "its partition is negative");
  if (next.partition == any_partition && options.partitioner == partitioner::explicit_only && !options.partition_by)
    return fail(errc::unknown_partition, "it names no partition, and the partitioner is explicit");
  if (options.unknown_bucket == unknown_bucket::refuse && next.partition == any_partition &&
      (next.topic.empty() ? options.topic : next.topic) == options.bucket_topic &&
      !find_bucket(options, next.bytes.key))
    return fail(errc::unknown_partition, "its key does not start with a bucket's name");
  if (next.bytes.timestamp < -1)
    return fail(errc::invalid_option, "its timestamp is before 1970");
  if (next.topic.empty() || std::exchange(checked, next.topic) == next.topic)
    return {};
  return check_name("its topic", std::string{next.topic});
}

/// Adds the record to `kept`, unless it is dropped.
expected<void> run_interceptors(const addressed_record& next, const producer_settings& options, record_set& kept) try {
  auto message = to_message(next.bytes, next.topic.empty() ? options.topic : next.topic, next.partition);
  message.offset = no_offset;
  std::string headers;
  return intercept(options.interceptors, message).map([&](bool is_kept) {
    if (is_kept)
      kept.add({message.topic, message.partition, to_raw(message, headers)});
  });
} catch (const std::exception& thrown) {
  return fail(errc::actor_failed, std::string{"an interceptor threw: "} + thrown.what());
}

} // namespace

tl::expected<std::unique_ptr<shipment>, produce_result> shipment::prepare(record_set records,
                                                                          const producer_settings& options) {
  const auto given = records.size();
  const auto refuse = [given](std::size_t index, const error& reason) {
    return tl::unexpected{
        produce_result{fail(reason.code, printable(fmt::format("record {} of {} is refused, and none is sent: {}",
                                                               index + 1, given, reason.message))),
                       index}};
  };
  std::vector<std::size_t> places;
  if (!options.interceptors.empty() && !records.problem()) {
    record_set kept;
    auto rest = records.bytes();
    for (std::size_t index = 0; index < given; ++index) {
      if (const auto passed = run_interceptors(take_record(rest), options, kept); !passed)
        return refuse(index, passed.error());
      places.resize(kept.size(), index);
    }
    records = std::move(kept);
  }
  if (const auto& problem = records.problem())
    return tl::unexpected{produce_result{fail(*problem)}};
  std::string_view checked;
  auto rest = records.bytes();
  for (std::size_t index = 0; !rest.empty(); ++index)
    if (const auto valid = check_address(take_record(rest), options, checked); !valid)
      return refuse(places.empty() ? index : places[index], valid.error());
  return std::make_unique<shipment>(std::move(records), std::move(places), given);
}

shipment::shipment(record_set records, std::vector<std::size_t> places, std::size_t given)
    : records_{std::move(records)}, places_{std::move(places)}, report_{std::vector<delivered>(given)} {}

void shipment::send(kafka::sender& client, const std::string& default_topic, std::function<void()> on_done) {
  on_done_ = std::move(on_done);
  slots_.resize(open_ = records_.size());
  if (slots_.empty())
    on_done_();
  auto rest = records_.bytes();
  for (auto& next : slots_) {
    auto record = take_record(rest);
    record.topic = record.topic.empty() ? default_topic : record.topic;
    next.owner = this;
    client.send(record, next);
  }
  client.dispatch();
}

void shipment::slot::fill(expected<delivered> result) {
  const auto index = static_cast<std::size_t>(this - owner->slots_.data());
  if (result) {
    owner->report_.records[owner->places_.empty() ? index : owner->places_[index]] = *result;
  } else if (owner->failures_++ == 0 ||
             (owner->failure_.code == errc::try_later && result.error().code != errc::try_later)) {
    owner->failed_at_ = index; // A record that was only purged has its cause in another.
    owner->failure_ = std::move(result.error());
  }
  if (--owner->open_ == 0)
    owner->on_done_();
}

topic_partition shipment::target_of(std::size_t index, const std::string& default_topic) const {
  auto rest = records_.bytes();
  auto record = take_record(rest);
  for (; index > 0; --index)
    record = take_record(rest);
  return {record.topic.empty() ? default_topic : std::string{record.topic}, record.partition};
}

std::optional<topic_partition> shipment::late_target(const std::string& default_topic) const {
  return failures_ > 0 && failure_.code == errc::timed_out ? std::optional{target_of(failed_at_, default_topic)}
                                                           : std::nullopt;
}

produce_result shipment::finish(const std::string& default_topic, const std::optional<error>& cause) {
  if (failures_ == 0)
    return {std::move(report_)};
  const auto place = places_.empty() ? failed_at_ : places_[failed_at_];
  auto text = fmt::format("cannot deliver record {} of {} to '{}': {}", place + 1, report_.records.size(),
                          target_of(failed_at_, default_topic).topic, failure_.message);
  if (cause)
    text += ": " + cause->message;
  if (slots_.size() > 1)
    text += fmt::format(" ({} failed, {} delivered)", failures_, slots_.size() - failures_);
  return {fail(cause && cause->code != errc::unreachable ? cause->code : failure_.code, std::move(text)), place};
}

} // namespace weir::detail
