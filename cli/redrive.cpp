// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "node.hpp"
#include "output.hpp"
#include "properties_file.hpp"
#include "stop_watch.hpp"

#include <weir/config/detail/connection_options.hpp>
#include <weir/config/values.hpp>
#include <weir/runtime/consumer/poller_parts.hpp>
#include <weir/runtime/kafka/probe.hpp>
#include <weir/weir.hpp>

#include <caf/scoped_actor.hpp>
#include <spdlog/spdlog.h>

#include <mutex>

namespace weir::cli {

namespace {

using dead_letter_batch = batch<std::string, std::string>;

consumer_options dead_letter_options(consumer_options options) {
  // The group of a properties file is a service's, so only the command line can choose another.
  if (const auto given = options.properties.extract("group.id"); given && options.group_id.empty())
    options.group_id = given.mapped();
  options.group_id = options.group_id.empty() ? "weir-redrive" : options.group_id;
  options.until_end = true;
  options.max_in_flight = 1;
  options.commit_count = 1;
  options.interceptors = {keep_claims{}};
  options.ack_timeout = longest_duration; // A batch that came again would be sent twice.
  options.properties["auto.offset.reset"] = "earliest";
  options.properties["isolation.level"] = "read_committed"; // A region writes an aborted letter again.
  for (const std::string part : {"key.", "value."}) // The bytes go back as they are, whatever plugins a file names.
    options.properties.insert(
        {{part + "deserializer", "StringDeserializer"}, {part + "serializer", "StringSerializer"}});
  options.properties.insert({{"interceptor.classes", ""}, {"partitioner.class", ""}, {"group.instance.id", ""}});
  return options;
}

/// The partitions that hold records, and for which the group has no commit.
expected<partition_list> uncommitted_partitions(const detail::kafka::cluster& cluster, const detail::selection& reads) {
  const auto topics = cluster.topics(reads);
  if (!topics)
    return fail(topics.error());
  partition_list found;
  for (const auto& [topic, layout] : *topics) {
    if (layout.problem)
      return fail(*layout.problem);
    for (std::int32_t partition = 0; partition < std::ssize(layout.partitions); ++partition)
      found.push_back({topic, partition});
  }
  const auto commits = cluster.committed(found);
  if (!commits)
    return fail(commits.error());
  std::erase_if(found, [&](const topic_partition& source) { return commits->contains(source); });
  if (found.empty())
    return found;
  return cluster.bounds(found).map([&](const auto& bounds) {
    std::erase_if(found, [&](const auto& source) { return bounds.beginnings.at(source) >= bounds.ends.at(source); });
    return found;
  });
}

/// Returns the partitions that have no commit, or fails if no flag says what to do with them. Kafka forgets an idle
/// group's commits, so a missing commit does not prove that this is the first run.
expected<partition_list> check_commits(const redrive_command& command, const consumer_options& options) {
  if (command.since && *command.since > std::chrono::system_clock::now())
    return fail(errc::invalid_option, "--since lies in the future, so every letter would be passed over for good");
  const auto settled = detail::settle_options(options, {});
  if (!settled)
    return fail(settled.error());
  auto found = detail::kafka::probe(*settled, [&](const auto& cluster, const broker_list& /*live*/) {
    return uncommitted_partitions(cluster, settled->reads);
  });
  if (!found || found->empty() || command.from_beginning || command.since)
    return found;
  return fail(errc::invalid_option,
              fmt::format("the group '{}' has no commit for {}, so this is its first run, or Kafka has forgotten which "
                          "letters were sent back; give --from-beginning to send them all, or --since TIME to send "
                          "those written since the last run",
                          options.group_id, to_string(*found)));
}

/// Sends dead letters back to their topics. From the first that fails, it lets the consumer commit none.
class dead_letter_sender {
public:
  dead_letter_sender(const redrive_command& command, const producer& target, const partition_list& uncommitted)
      : command_{&command}, target_{&target}, uncommitted_{uncommitted.begin(), uncommitted.end()} {}

  /// Sends a batch and waits for Kafka. Returns whether the command should go on.
  bool send(const dead_letter_batch& letters) {
    if (!outcome_) {
      letters.retry_from(offset{0});
      return false;
    }
    confirmed_.clear();
    for (auto next = letters.begin(); next != letters.end() && submit(*next);)
      ++next;
    std::ignore = target_->flush(); // The handlers have each failure, with its offset.
    const std::scoped_lock lock{mutex_};
    if (!failure_)
      return true;
    const auto& [at, reason] = *failure_;
    letters.retry_from(at);
    auto text = fmt::format("cannot send back the record at offset {1} of {0}: {2}; the letters before it are sent, "
                            "and the next run goes on there, or past it with --skip '{0}@{1}'{3}",
                            to_string(letters.source()), at.value, reason.message,
                            reason.code == errc::malformed_record ? " or --skip-foreign" : "");
    const auto later = std::ranges::subrange{confirmed_.upper_bound(at), confirmed_.end()};
    if (!later.empty())
      text += "; some later letters were under way and have arrived, so give the next run";
    for (const auto next : later)
      text += fmt::format(" --skip '{}@{}'", to_string(letters.source()), next.value);
    outcome_ = fail(errc::record_failed, std::move(text));
    return false;
  }

  [[nodiscard]] const expected<void>& outcome() const { return outcome_; }

  [[nodiscard]] std::string summary() const {
    return fmt::format("{} record(s) sent back{}\n", sent_.load(),
                       skipped_ > 0 ? fmt::format(", {} passed over", skipped_) : "");
  }

private:
  /// Submits one dead letter, or skips it. Returns whether to go on with the next.
  bool submit(const raw_message& letter) {
    const auto restored =
        restore_dead_letter(letter, command_->renews_timestamps ? restored_time::now : restored_time::original);
    const bool is_early = command_->since && letter.timestamp && *letter.timestamp < *command_->since &&
                          uncommitted_.contains({letter.topic, letter.partition});
    if (is_early || command_->skipped.contains({{letter.topic, letter.partition}, letter.offset}) ||
        (!restored && command_->skips_foreign)) {
      ++skipped_;
      return true;
    }
    if (!restored) {
      note_failure(letter.offset, restored.error());
      return false;
    }
    target_->submit(std::move(record_set{}.add(*restored)),
                    [this, at = letter.offset](const expected<delivery_report>& result) {
                      if (result)
                        note_confirmed(at);
                      else
                        note_failure(at, result.error());
                    });
    // Only a write shows whether a topic is denied. Later letters wait for that, so that none overtakes a failure.
    return !tried_topics_.insert(restored->topic).second || target_->flush().has_value();
  }

  void note_confirmed(offset at) {
    const std::scoped_lock lock{mutex_};
    confirmed_.insert(at);
    ++sent_;
  }

  void note_failure(offset at, const error& reason) {
    const std::scoped_lock lock{mutex_};
    if (!failure_ || at < failure_->first)
      failure_ = {at, reason};
  }

  const redrive_command* command_;
  const producer* target_;
  std::set<topic_partition> uncommitted_; ///< The partitions that had no commit at the start.
  std::atomic<std::size_t> sent_ = 0;
  std::size_t skipped_ = 0;
  expected<void> outcome_;
  std::set<std::string> tried_topics_;
  std::mutex mutex_;
  std::set<offset> confirmed_;                      ///< The offsets of the current batch that Kafka has.
  std::optional<std::pair<offset, error>> failure_; ///< The first failure in the current batch.
};

expected<void> redrive(const redrive_command& command, const consumer_options& options,
                       const partition_list& uncommitted, stop_watch& watch) {
  node_config config;
  caf::actor_system system{config};
  const auto source = spawn_consumer<std::string, std::string>(system, options);
  if (!source)
    return fail(source.error());
  auto target_options = detail::same_connection(options);
  target_options.stop_at_failure = true;
  for (const auto* name : {"auto.offset.reset", "isolation.level", "group.instance.id"})
    target_options.properties.erase(name);
  const auto target = spawn_producer(system, target_options);
  if (!target)
    return fail(target.error());
  watch.on_stop([&] { source->request_stop(); });
  dead_letter_sender sender{command, *target, uncommitted};
  const auto receiver = system.spawn<caf::detached>([&]() -> caf::behavior {
    return {[&](const dead_letter_batch& letters) {
      if (!sender.send(letters))
        source->request_stop();
    }};
  });
  source->deliver_to(receiver);
  const auto consumed = source->wait();
  const caf::scoped_actor self{system};
  self->send_exit(receiver, caf::exit_reason::user_shutdown);
  self->wait_for(receiver);
  watch.on_stop([] {});
  auto outcome = sender.outcome();
  if (!consumed)
    detail::add_failure(outcome, consumed.error());
  if (outcome && watch.has_signal())
    outcome = fail(errc::stopped, "a signal stopped the command; the next run sends the letters that are left");
  return print(sender.summary()).and_then([&] { return outcome; });
}

} // namespace

expected<void> run(const redrive_command& command) {
  stop_watch watch{false, 1};
  auto options = dead_letter_options(command.options);
  return keep_properties_file(options.properties_file)
      .and_then([&] { return check_commits(command, options); })
      .and_then([&](const partition_list& uncommitted) { return redrive(command, options, uncommitted, watch); });
}

} // namespace weir::cli
