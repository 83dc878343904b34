// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/producer/produce_request.hpp>

#include <weir/config/detail/combinations.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/kafka/bucket_partitioner.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

std::string name_record(std::size_t index, std::size_t count) {
  return count == 1 ? "the record" : fmt::format("record {} of {}", index + 1, count);
}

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

tl::expected<std::unique_ptr<produce_request>, produce_result>
produce_request::prepare(record_set records, const producer_settings& options) {
  const auto given = records.size();
  const auto refuse = [given](std::size_t index, const error& reason) {
    const auto text = fmt::format("{} is refused{}: {}", name_record(index, given),
                                  given > 1 ? ", and none is sent" : "", reason.message);
    return tl::unexpected{produce_result{fail(reason.code, printable(text)), index}};
  };
  std::vector<std::size_t> indexes;
  if (!options.interceptors.empty() && !records.problem() && !records.is_internal()) {
    record_set kept;
    auto rest = records.bytes();
    for (std::size_t index = 0; index < given; ++index) {
      if (const auto passed = run_interceptors(take_record(rest), options, kept); !passed)
        return refuse(index, passed.error());
      indexes.resize(kept.size(), index);
    }
    records = std::move(kept);
  }
  if (const auto& problem = records.problem())
    return tl::unexpected{produce_result{fail(*problem)}};
  std::string_view checked;
  auto rest = records.bytes();
  for (std::size_t index = 0; !rest.empty(); ++index)
    if (const auto valid = check_address(take_record(rest), options, checked); !valid)
      return refuse(indexes.empty() ? index : indexes[index], valid.error());
  return std::make_unique<produce_request>(std::move(records), std::move(indexes), given);
}

produce_request::produce_request(record_set records, std::vector<std::size_t> indexes, std::size_t given)
    : records_{std::move(records)}, indexes_{std::move(indexes)}, report_{std::vector<delivered>(given)} {}

std::optional<std::pair<std::string, std::size_t>>
produce_request::find_unknown_topic(const std::string& default_topic,
                                    const std::function<bool(std::string_view)>& is_known) const {
  std::string_view checked;
  auto rest = records_.bytes();
  for (std::size_t index = 0; !rest.empty(); ++index) {
    const auto named = take_record(rest).topic;
    const auto topic = named.empty() ? std::string_view{default_topic} : named;
    if (std::exchange(checked, topic) != topic && !is_known(topic))
      return std::pair{std::string{topic}, given_index(index)};
  }
  return std::nullopt;
}

void produce_request::begin(std::function<void()> on_done) {
  on_done_ = std::move(on_done);
  unsent_ = records_.bytes();
  slots_.resize(records_.size());
  for (auto& next : slots_)
    next.owner = this;
  if (slots_.empty())
    on_done_();
}

void produce_request::drop_unsent(const error& reason) {
  while (has_unsent())
    slots_[sent_++].refuse(reason, false);
}

void produce_request::slot::confirm(delivered place) {
  owner->report_.records[owner->given_index(static_cast<std::size_t>(this - owner->slots_.data()))] = place;
  owner->count_result();
}

void produce_request::slot::refuse(error reason, bool is_alone) {
  // The first failure is reported, unless it is only a purge, which another record's failure has caused.
  if (owner->failures_++ == 0 || (owner->failure_.code == errc::try_later && reason.code != errc::try_later)) {
    owner->failed_at_ = static_cast<std::size_t>(this - owner->slots_.data());
    owner->failure_ = std::move(reason);
    owner->has_failed_alone_ = is_alone;
  }
  owner->count_result();
}

void produce_request::count_result() {
  if (++results_ == slots_.size())
    on_done_();
}

topic_partition produce_request::failed_target(const std::string& default_topic) const {
  auto rest = records_.bytes();
  auto record = take_record(rest);
  for (auto index = failed_at_; index > 0; --index)
    record = take_record(rest);
  return {record.topic.empty() ? default_topic : std::string{record.topic}, record.partition};
}

produce_result produce_request::finish(const std::string& default_topic, const std::optional<error>& cause) {
  if (failures_ == 0)
    return {std::move(report_)};
  const auto place = given_index(failed_at_);
  auto text = fmt::format("cannot deliver {} to '{}': {}", name_record(place, report_.records.size()),
                          failed_target(default_topic).topic, failure_.message);
  if (cause)
    text += ": " + cause->message;
  if (is_refusal(failure_.code) && !has_failed_alone_)
    text += "; Kafka refused its whole batch, so the record itself may be sound";
  if (slots_.size() > 1)
    text += fmt::format(" ({} failed, {} delivered)", failures_, slots_.size() - failures_);
  return {fail(cause && cause->code != errc::unreachable ? cause->code : failure_.code, std::move(text)), place,
          is_refusal(failure_.code) && has_failed_alone_};
}

} // namespace weir::detail
