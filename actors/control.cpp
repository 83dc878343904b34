// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/control.hpp>

#include <weir/actors/errand.hpp>
#include <weir/actors/poller.hpp>

#include <caf/stateful_actor.hpp>

#include <algorithm>
#include <set>

namespace weir::detail {

namespace {

/// How long `until_end` waits for partitions that it has not seen. Other members may hold them, or a rebalance in two
/// rounds may be about to bring them; the second round follows the first within a heartbeat or two.
constexpr std::chrono::seconds grace_period{7};

void merge(consumer_status& total, const consumer_status& part) {
  total.group_id = part.group_id;
  total.counters += part.counters;
  total.partitions.insert(total.partitions.end(), part.partitions.begin(), part.partitions.end());
  std::ranges::sort(total.partitions, {}, &partition_status::source);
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
          stop_waiters_.push_back(self_->make_response_promise());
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
    if (!std::ranges::all_of(pollers_, [](const poller& next) { return next.last.is_finished; }))
      return;
    if (unfinished_.empty())
      tell_pollers(stop_request{});
    else
      seam::send_later(self_, grace_period, make_errand(grace_over{reports_}));
  }

  void commit(const commit_request& request) {
    struct tally {
      caf::response_promise promise;
      std::size_t open;
      expected<void> outcome;
    };
    const auto shared = std::make_shared<tally>(tally{self_->make_response_promise(), pollers_.size(), {}});
    const auto count = [shared](const expected<void>& outcome) {
      shared->outcome = shared->outcome ? outcome : shared->outcome;
      if (--shared->open == 0)
        reply(shared->promise, shared->outcome);
    };
    for (const auto& next : pollers_) {
      if (!next.handle)
        count(outcome_);
      else
        seam::request(self_, next.handle, caf::infinite, request)
            .then([count] { count({}); },
                  [this, count](const caf::error& reason) { count(fail(from_caf(self_->system(), reason))); });
    }
  }

  void collect_status() {
    struct tally {
      caf::response_promise promise;
      std::size_t open;
      consumer_status total;
    };
    const auto shared = std::make_shared<tally>(tally{self_->make_response_promise(), pollers_.size(), {}});
    const auto count = [shared](const consumer_status& part) {
      merge(shared->total, part);
      if (--shared->open == 0)
        shared->promise.deliver(shared->total);
    };
    for (const auto& next : pollers_) {
      if (!next.handle)
        count(next.last.status);
      else
        seam::request(self_, next.handle, caf::infinite, status_request{})
            .then(count, [count, &next](const caf::error&) { count(next.last.status); });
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
    for (auto& promise : stop_waiters_)
      reply(promise, outcome_);
    self_->quit(outcome_ ? caf::error{} : to_caf(outcome_.error()));
  }

  caf::event_based_actor* self_ = nullptr;
  std::shared_ptr<std::promise<epitaph>> ending_;
  std::vector<poller> pollers_;
  std::vector<caf::response_promise> stop_waiters_;
  std::set<topic_partition> unfinished_;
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
  return system.spawn<caf::detached>([parts = std::make_shared<std::vector<poller_parts>>(std::move(pollers)),
                                      promise](caf::stateful_actor<control_holder>* self) {
    return seam::state_of(self).state.make_behavior(self, std::move(*parts), promise);
  });
}

} // namespace weir::detail
