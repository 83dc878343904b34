// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/control.hpp>

#include <weir/actors/errand.hpp>
#include <weir/actors/owed_reply.hpp>
#include <weir/actors/poller.hpp>

#include <caf/stateful_actor.hpp>

#include <algorithm>
#include <list>
#include <set>

namespace weir::detail {

namespace {

/// How long `until_end` waits for partitions that it has not seen. Other members may hold them, or a rebalance in two
/// rounds may be about to bring them; the second round follows the first within a heartbeat or two.
std::chrono::seconds grace_period(group_protocol protocol) {
  return std::chrono::seconds{protocol == group_protocol::consumer ? 12 : 7}; // Heartbeats default to 5 s and 3 s.
}

void merge(consumer_status& total, const consumer_status& part) {
  total.group_id = part.group_id;
  total.counters += part.counters;
  total.partitions.insert(total.partitions.end(), part.partitions.begin(), part.partitions.end());
  std::ranges::sort(total.partitions, {}, &partition_status::source);
}

void merge(expected<void>& total, const expected<void>& part) {
  if (!part)
    add_failure(total, part.error());
}

class control_state {
public:
  control_state() = default;
  control_state(const control_state&) = delete;
  control_state& operator=(const control_state&) = delete;

  ~control_state() {
    if (ending_)
      ending_->set_value({fail(errc::stopped, "the consumer's actor was told to exit"), {}});
  }

  caf::behavior make_behavior(caf::event_based_actor* self, std::vector<poller_parts> parts,
                              std::shared_ptr<std::promise<epitaph>> ending) {
    self_ = self;
    ending_ = std::move(ending);
    grace_ = grace_period(parts.front().options->group_protocol);
    unfinished_ = {parts.front().plan->found().partitions.begin(), parts.front().plan->found().partitions.end()};
    for (auto& next : parts) {
      pollers_.push_back({spawn_poller(self->system(), std::move(next), caf::actor_cast<caf::actor>(self)), {}});
      seam::monitor(self, pollers_.back().handle,
                    [this](const caf::actor_addr& address, const caf::error& reason) { on_down(address, reason); });
    }
    return {
        [this](const errand_message& message) { run(message); },
        [this](const commit_request& request) { commit(request); },
        [this](const stop_request& request) {
          stop_waiters_.emplace_back(self_);
          tell_pollers(request);
        },
        [this](status_request) { collect_status(); },
    };
  }

private:
  struct poller {
    caf::actor handle; ///< Null once it has ended.
    poller_report last;
  };

  template <class Message>
  void tell_pollers(const Message& message) {
    for (const auto& next : pollers_)
      if (next.handle)
        seam::send_anonymously(next.handle, message);
  }

  void run(const errand_message& message) {
    if (const auto* report = std::get_if<poller_report>(&message.content->what))
      note(*report);
    else if (const auto* grace = std::get_if<grace_over>(&message.content->what); !grace)
      tell_pollers(message);
    else if (grace->report == reports_)
      tell_pollers(stop_request{});
  }

  void note(const poller_report& report) {
    pollers_.at(report.index).last = report;
    ++reports_;
    for (const auto& partition : report.status.partitions)
      if (partition.state == partition_state::finished)
        unfinished_.erase(partition.source);
    if (report.is_finished && unfinished_.empty())
      tell_pollers(stop_request{});
    else if (std::ranges::all_of(pollers_, [](const poller& next) { return next.last.is_finished; }))
      seam::send_later(self_, grace_, make_errand(grace_over{reports_}));
  }

  /// The reply goes when the last poller has answered.
  template <class Total>
  struct tally {
    tally(caf::event_based_actor* self, std::size_t count) : reply{self}, open{count} {}

    void add(const Total& part) {
      merge(total, part);
      if (--open == 0)
        reply.send(total);
    }

    owed_reply reply;
    std::size_t open;
    Total total;
  };

  void commit(const commit_request& request) {
    const auto answers = std::make_shared<tally<expected<void>>>(self_, pollers_.size());
    for (const auto& next : pollers_) {
      if (!next.handle)
        answers->add(outcome_);
      else
        seam::request(self_, next.handle, caf::infinite, request)
            .then([answers] { answers->add({}); },
                  [this, answers](const caf::error& reason) { answers->add(fail(from_caf(self_->system(), reason))); });
    }
  }

  void collect_status() {
    const auto answers = std::make_shared<tally<consumer_status>>(self_, pollers_.size());
    for (const auto& next : pollers_) {
      if (!next.handle)
        answers->add(next.last.status);
      else
        seam::request(self_, next.handle, caf::infinite, status_request{})
            .then([answers](const consumer_status& part) { answers->add(part); },
                  [answers, &next](const caf::error&) { answers->add(next.last.status); });
    }
  }

  void on_down(const caf::actor_addr& address, const caf::error& reason) {
    for (auto& next : pollers_)
      if (next.handle && next.handle.address() == address)
        next.handle = nullptr;
    if (reason != caf::none)
      add_failure(outcome_, from_caf(self_->system(), reason));
    if (std::ranges::any_of(pollers_, [](const poller& next) { return next.handle != nullptr; })) {
      if (stop_waiters_.empty())
        tell_pollers(stop_request{});
      return;
    }
    epitaph last{outcome_, {}};
    for (const auto& next : pollers_)
      merge(last.status, next.last.status);
    std::exchange(ending_, nullptr)->set_value(std::move(last));
    for (auto& reply : stop_waiters_)
      reply.send(outcome_);
    self_->quit(outcome_ ? caf::error{} : to_caf(outcome_.error()));
  }

  caf::event_based_actor* self_ = nullptr;
  std::shared_ptr<std::promise<epitaph>> ending_;
  std::vector<poller> pollers_;
  std::list<owed_reply> stop_waiters_;
  std::set<topic_partition> unfinished_;
  std::chrono::seconds grace_{};
  std::uint64_t reports_ = 0;
  expected<void> outcome_;
};

struct control_holder {
  control_state state;
};

} // namespace

caf::actor spawn_control(caf::actor_system& system, std::vector<poller_parts> pollers,
                         std::shared_future<epitaph>& ending) {
  auto promise = std::make_shared<std::promise<epitaph>>();
  ending = promise->get_future();
  // Detached, so that receivers which block CAF's scheduler cannot hold up a stop.
  return system.spawn<caf::detached>(
      [](caf::stateful_actor<control_holder>* self, const std::shared_ptr<std::vector<poller_parts>>& parts,
         const std::shared_ptr<std::promise<epitaph>>& end) {
        return seam::state_of(self).state.make_behavior(self, std::move(*parts), end);
      },
      std::make_shared<std::vector<poller_parts>>(std::move(pollers)), promise);
}

} // namespace weir::detail
