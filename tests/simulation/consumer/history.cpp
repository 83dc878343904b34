// SPDX-License-Identifier: Apache-2.0
#include "history.hpp"

#include "model_consumer.hpp"

namespace weir::test::simulated {

namespace {

constexpr auto fault_phase_length = 12s;

/// Times are short, so that a history of seconds meets each deadline.
consumer_options choose_options(std::uint32_t seed) {
  virtual_time random{~seed};
  consumer_options options{.brokers = "model:9092", .topics = {topic_name}, .group_id = "g", .client_id = "model"};
  const auto mode = random.below(8);
  if (mode == 0)
    options.group_id.clear();
  if (mode == 1 || mode == 2)
    options.partitions = {0, 1, 2};
  options.group_protocol = std::array{group_protocol::eager, group_protocol::cooperative, group_protocol::consumer}.at(
      random.index_below(3));
  options.start_position =
      std::array{start_position::beginning, start_position::end, start_position::committed}.at(random.index_below(3));
  if (options.start_position == start_position::committed)
    options.properties["auto.offset.reset"] = "earliest";
  options.guarantee = random.one_in(3) ? guarantee::at_most_once : guarantee::at_least_once;
  if (options.guarantee == guarantee::at_least_once && random.one_in(4))
    options.commit_count = 1 + random.below(5);
  else if (options.guarantee == guarantee::at_least_once)
    options.commit_period = random.one_in(2) ? 400ms : 2000ms;
  options.batch_size = 1 + random.below(4);
  options.max_in_flight = 1 + random.below(3);
  options.pollers = random.one_in(4) ? 2 : 1;
  options.retry_backoff = 20ms;
  options.revoke_timeout = 2s;
  options.broker_timeout = 500ms;
  options.metadata_refresh = 1500ms;
  options.max_restarts = 2;
  options.restart_backoff = 100ms;
  return options;
}

/// One seeded run: consumers meet random faults, and must then finish without breaking a guarantee.
class history {
public:
  history(std::uint32_t seed, tally& counts, planted_bug broken_promise, bool prints)
      : world_{seed, choose_options(seed), counts, prints}, time_{world_.time} {
    world_.broken_promise = broken_promise;
    world_.is_modern = !time_.one_in(3);
    world_.has_listener = time_.one_in(2);
    // Without a group to share the partitions out, two consumers would both read all of them.
    consumers_.resize(world_.is_subscribed() ? 1 + time_.index_below(3) : 1);
    // A history has only some kinds of fault. So those meet often, and the others give the checks nothing to forgive.
    const auto all = all_faults();
    for (auto count = 2 + time_.below(6); count > 0; --count)
      faults_.push_back(all[time_.index_below(all.size())]);
  }

  std::string run() {
    try {
      describe();
      run_fault_phase();
      if (!world_.notes.is_broken())
        finish();
    } catch (const std::exception& thrown) {
      world_.notes.require(false, "an exception: {}", thrown.what());
    }
    auto violation = world_.notes.violation();
    is_over_ = true;
    consumers_.clear();
    time_.run_until([this] { return !time_.has_threads(); }, 2h);
    return violation;
  }

private:
  void describe() const {
    const auto& options = world_.options;
    world_.notes.trace("{} consumer(s) of {} poller(s), {}, protocol {}, start position {}, {}, {} clients",
                       consumers_.size(), options.pollers,
                       std::array{"no group", "assigned", "subscribed"}.at(std::size_t{world_.has_group()} +
                                                                           std::size_t{world_.is_subscribed()}),
                       static_cast<int>(options.group_protocol), static_cast<int>(options.start_position),
                       world_.is_at_most_once() ? "at most once" : "at least once",
                       world_.is_modern ? "modern" : "old");
  }

  bool run_until(const condition& is_over, duration timeout) {
    return time_.run_until([&] { return world_.notes.is_broken() || is_over(); }, timeout);
  }

  void pass(duration length) {
    run_until([] { return false; }, length);
  }

  void run_fault_phase() {
    for (std::int32_t partition = 0; partition < partition_count; ++partition)
      world_.append(partition, time_.below(10));
    pass(1ms); // A log mark covers only records that are older than it.
    keep_producing();
    const auto max_fault_gap = time_.between(200ms, 2s);
    while (time_.elapsed() < fault_phase_length && !world_.notes.is_broken()) {
      start_missing();
      pass(time_.one_in(4) ? time_.between(0ms, 30ms) : time_.between(0ms, max_fault_gap));
      faults_[time_.index_below(faults_.size())]();
    }
  }

  void keep_producing() {
    time_.after(time_.between(0ms, 400ms), [this] {
      if (is_over_ || time_.elapsed() > fault_phase_length)
        return;
      world_.append(any_partition(), 1 + time_.below(4));
      keep_producing();
    });
  }

  /// Once the faults end, all that is owed is handled and committed, and the consumers stop cleanly.
  void finish() {
    world_.notes.trace("the faults end");
    world_.commit_faults.clear();
    world_.lookup_faults.clear();
    const auto deadline = std::max(time_.now(), troubled_until_) + 60s;
    for (auto quiet = 0; quiet < 4 && !world_.notes.is_broken(); pass(500ms)) {
      start_missing();
      for (const auto& next : consumers_)
        if (next && next->is_paused())
          next->request_pause(everything(), false);
      const auto missing = find_unfinished();
      quiet = missing.empty() ? quiet + 1 : 0;
      world_.notes.require(missing.empty() || time_.now() < deadline, "{}", missing);
    }
    for (const auto& next : consumers_)
      if (next)
        next->request_stop(30s);
    world_.notes.require(run_until([this] { return have_all_ended(); }, 60s), "a consumer never stops");
    for (const auto& next : consumers_)
      if (const auto outcome = next ? next->outcome().value_or(expected<void>{}) : expected<void>{}; !outcome)
        world_.notes.require(false, "a stop fails, long after the last fault: {}", outcome.error().message);
  }

  [[nodiscard]] std::string find_unfinished() const {
    if (!world_.topic.exists || time_.now() < troubled_until_)
      return "the faults do not end";
    if (std::ranges::any_of(consumers_, [](const auto& next) { return !next || next->is_stopping(); }))
      return "a consumer does not keep running";
    for (std::int32_t partition = 0; partition < partition_count; ++partition) {
      if (const auto owed = world_.records.first_owed(partition))
        return fmt::format("a record is lost: t[{}] at {}", partition, *owed);
      if (world_.has_group() && world_.topic.committed(partition).value != world_.topic.log(partition).end())
        return fmt::format("the end of the log is never committed: t[{}] stays at {}", partition,
                           world_.topic.committed(partition).value);
    }
    return {};
  }

  [[nodiscard]] bool have_all_ended() const {
    return std::ranges::all_of(consumers_, [](const auto& next) { return !next || next->outcome(); });
  }

  void start_missing() {
    for (auto& next : consumers_) {
      if (next && next->outcome())
        next.reset();
      if (!next && world_.topic.exists && world_.is_reachable())
        next = std::make_unique<model_consumer>(world_, settle());
    }
  }

  /// The librdkafka that is loaded may not have the protocol, and the model has.
  [[nodiscard]] detail::settings settle() const {
    auto options = world_.options;
    options.group_protocol = group_protocol::automatic;
    auto settled = detail::settle_options(options);
    if (!settled)
      throw std::logic_error{settled.error().message};
    settled->group_protocol = world_.options.group_protocol;
    return *settled;
  }

  std::int32_t any_partition() { return static_cast<std::int32_t>(time_.below(partition_count)); }

  /// Gives a length for a fault, and notes that the history cannot end before it has.
  duration trouble_for(duration longest) {
    const auto length = time_.between(0ms, longest);
    troubled_until_ = std::max(troubled_until_, time_.now()) + length;
    return length;
  }

  action to_a_consumer(std::function<void(model_consumer&)> inject) {
    return [this, inject = std::move(inject)] {
      if (const auto& target = consumers_[time_.index_below(consumers_.size())]; target && !target->outcome())
        inject(*target);
    };
  }

  std::vector<action> all_faults() {
    using verdict = model_receiver::verdict;
    return {
        [this] { crash(consumers_[time_.index_below(consumers_.size())]); },
        to_a_consumer([this](auto& target) { target.request_stop(time_.one_in(4) ? 300ms : 4000ms); }),
        to_a_consumer([this](auto& target) { target.request_commit(time_.one_in(2) ? 100ms : 2000ms); }),
        to_a_consumer([](auto& target) { target.request_seek(false); }),
        to_a_consumer([](auto& target) { target.request_seek(true); }),
        to_a_consumer([this](auto& target) { target.request_pause(source_of(any_partition()), !target.is_paused()); }),
        to_a_consumer([](auto& target) { target.request_new_pollers(); }),
        to_a_consumer([this](auto& target) {
          target.fail_client();
          trouble_for(1s);
        }),
        to_a_consumer([this](auto& target) { target.stall_poller(trouble_for(1s)); }),
        to_a_consumer([this](auto& target) { target.expel_member(trouble_for(2s)); }),
        to_a_consumer([this](auto& target) { target.receiver().mailbox.hold(trouble_for(2s)); }),
        to_a_consumer([](auto& target) { target.receiver().planned.push_back(verdict::fail); }),
        to_a_consumer([](auto& target) { target.receiver().planned.push_back(verdict::retry_from); }),
        [this] { world_.group.rebalance(); },
        [this] { world_.outage_until = std::max(world_.outage_until, time_.now() + trouble_for(2s)); },
        [this] { plan_request_faults(world_.commit_faults); },
        [this] { plan_request_faults(world_.lookup_faults); },
        [this] { go_back_after_an_unconfirmed_commit(); },
        [this] { while_the_group_is_empty([this] { commit_as_another_client(); }); },
        [this] { while_the_group_is_empty([this] { expire_commits(); }); },
        [this] { apply_retention(); },
        [this] { truncate(); },
        [this] { replace_topic(); },
    };
  }

  void crash(std::unique_ptr<model_consumer>& target) {
    if (target && !target->outcome())
      world_.notes.count("a consumer crashes");
    target.reset();
    pass(20ms); // What it had sent arrives before another process is up.
  }

  void plan_request_faults(std::deque<request_fault>& planned) {
    for (auto count = 1 + time_.below(3); count > 0; --count)
      planned.push_back(static_cast<request_fault>(1 + time_.below(4)));
  }

  /// Follows an unconfirmed commit with a seek or a stop. Chance alone would seldom put them close enough together.
  void go_back_after_an_unconfirmed_commit() {
    world_.commit_faults.push_front(time_.one_in(2) ? request_fault::reply_lost : request_fault::served_late);
    const auto planned = world_.commit_faults.size();
    run_until([&] { return world_.commit_faults.size() < planned; }, 2s);
    to_a_consumer([this](model_consumer& target) {
      if (time_.one_in(2)) {
        target.receiver().mailbox.hold(trouble_for(1s));
        target.request_seek(false);
      }
      pass(time_.between(0ms, 100ms));
      target.request_stop(4s);
    })();
  }

  /// Kafka lets nothing else touch the commits of a group that has members. A consumer with fixed partitions is none.
  void while_the_group_is_empty(const action& change) {
    if (!world_.has_group())
      return;
    const bool keeps_running = !world_.is_subscribed() && !time_.one_in(3);
    for (auto& next : consumers_) {
      if (next && !keeps_running && time_.one_in(4))
        crash(next);
      else if (next && !keeps_running)
        next->request_stop(4s);
    }
    if (!keeps_running) {
      run_until([this] { return have_all_ended(); }, 10s);
      for (auto& next : consumers_)
        crash(next);
    }
    if (run_until([this] { return world_.group.is_empty(); }, 10s) && world_.topic.exists)
      change();
  }

  void commit_as_another_client() {
    if (!have_all_ended())
      return;
    const auto partition = any_partition();
    const auto& log = world_.topic.log(partition);
    const auto position = log.beginning + time_.below(log.end() - log.beginning + 1);
    world_.notes.trace("another client commits t[{}] at {}", partition, position);
    world_.notes.count("another client commits");
    world_.disturbed.insert(partition);
    world_.records.note_foreign_commit(partition, position);
    if (world_.broken_promise != planted_bug::foreign_commits_are_overwritten)
      world_.topic.commits[source_of(partition)] = {{position}, ""};
  }

  void expire_commits() {
    world_.notes.count(have_all_ended() ? "commits expire while no consumer runs" : "commits expire under a consumer");
    world_.disturbed = {0, 1, 2};
    world_.topic.commits.clear();
  }

  void apply_retention() {
    const auto partition = any_partition();
    world_.append(partition, time_.below(6));
    auto& log = world_.topic.log(partition);
    log.beginning += time_.below(log.end() - log.beginning + 1);
    world_.notes.trace("t[{}] begins at {}", partition, log.beginning);
  }

  /// The leader comes back without its last records, and may get others before a reader notices.
  void truncate() {
    const auto partition = any_partition();
    auto& log = world_.topic.log(partition);
    if (log.end() == log.beginning)
      return;
    log.truncations.push_back(std::max(log.beginning, log.end() - 1 - time_.below(8)));
    world_.records.note_truncation(partition, log.truncations.back());
    log.records.resize(static_cast<std::size_t>(log.truncations.back()));
    world_.notes.trace("t[{}] is truncated to {}", partition, log.end());
    world_.has_lost_records = true;
    world_.disturbed.insert(partition);
    world_.append(partition, time_.one_in(2) ? 0 : time_.below(16));
  }

  void replace_topic() {
    if (!world_.topic.exists || world_.topic.id > 2)
      return;
    world_.notes.count("the topic is deleted");
    world_.topic = {.logs = {}, .commits = {}, .exists = false, .id = world_.topic.id + 1};
    world_.records.note_new_topic();
    world_.has_lost_records = true;
    world_.disturbed = {0, 1, 2};
    world_.wake_fetchers();
    const bool does_group_notice = time_.one_in(2);
    if (does_group_notice)
      world_.group.rebalance();
    time_.after(1ms + trouble_for(time_.one_in(2) ? 10ms : 3000ms), [this] {
      world_.topic.exists = true;
      for (std::int32_t partition = 0; partition < partition_count; ++partition)
        world_.append(partition, time_.one_in(2) ? 0 : time_.below(50));
      if (world_.group.has_unowned_partitions())
        world_.group.rebalance();
    });
  }

  world world_;
  virtual_time& time_;
  std::vector<std::unique_ptr<model_consumer>> consumers_; ///< Null for a process that is not running.
  std::vector<action> faults_;
  instant troubled_until_;
  bool is_over_ = false;
};

} // namespace

std::string run_history(std::uint32_t seed, tally& counts, planted_bug broken_promise, bool prints) {
  return history{seed, counts, broken_promise, prints}.run();
}

} // namespace weir::test::simulated
