// SPDX-License-Identifier: Apache-2.0
#include "sink.hpp"

#include <weir/protocol/type_ids.hpp>

#include <caf/all.hpp>

namespace weir::test {

struct sink::state {
  caf::actor handle;
  std::mutex mutex;
  std::vector<delivery> deliveries;
  policy react;
  std::map<std::size_t, caf::response_promise> held; ///< Only the actor touches it.

  void take(caf::event_based_actor* self, const text_batch& records) {
    delivery next{records.source(), records.epoch(), {}};
    for (const auto& record : records)
      next.records.push_back(record);
    const std::scoped_lock lock{mutex};
    deliveries.push_back(next);
    const auto chosen = react(next);
    if (chosen == reaction::throw_exception)
      throw std::runtime_error{"the sink throws"};
    auto promise = self->make_response_promise();
    if (chosen == reaction::acknowledge)
      promise.deliver(caf::unit);
    else if (chosen == reaction::hold)
      held.emplace(deliveries.size() - 1, std::move(promise));
    else if (chosen == reaction::refuse)
      promise.deliver(to_caf({errc::actor_failed, "the sink refuses"}));
    else if (chosen == reaction::quit)
      self->quit(caf::exit_reason::user_shutdown);
  }

  /// A negative index stands for all.
  void release(std::int64_t index) {
    for (auto& [number, promise] : held)
      if (promise.pending() && (index < 0 || std::cmp_equal(number, index)))
        promise.deliver(caf::unit);
    if (index < 0)
      react = [](const delivery&) { return reaction::acknowledge; };
  }

  void ask(std::int64_t index) const {
    caf::scoped_actor self{handle.home_system()};
    detail::seam::request(self, handle, 60s, index)
        .receive([] {}, [](const caf::error&) { BOOST_FAIL("the sink has ended"); });
  }
};

sink::sink(caf::actor_system& system, reaction always) : sink{system, [always](const delivery&) { return always; }} {}

sink::sink(caf::actor_system& system, policy react) : state_{std::make_shared<state>()} {
  state_->react = std::move(react);
  state_->handle = system.spawn([shared = state_.get()](caf::event_based_actor* self) -> caf::behavior {
    return {[self, shared](const text_batch& records) { shared->take(self, records); },
            [shared](std::int64_t index) { shared->release(index); }};
  });
}

sink::~sink() {
  const caf::scoped_actor self{state_->handle.home_system()};
  self->send_exit(state_->handle, caf::exit_reason::kill);
  self->wait_for(state_->handle);
}

const caf::actor& sink::handle() const {
  return state_->handle;
}

std::vector<delivery> sink::deliveries() const {
  const std::scoped_lock lock{state_->mutex};
  return state_->deliveries;
}

offsets sink::seen(std::int32_t partition) const {
  const std::scoped_lock lock{state_->mutex};
  offsets all;
  for (const auto& next : state_->deliveries)
    for (const auto& record : next.records)
      if (record.partition == partition)
        all.push_back(record.offset.value);
  return all;
}

std::size_t sink::count() const {
  const std::scoped_lock lock{state_->mutex};
  std::size_t total = 0;
  for (const auto& next : state_->deliveries)
    total += next.records.size();
  return total;
}

std::set<std::int32_t> sink::partitions() const {
  const std::scoped_lock lock{state_->mutex};
  std::set<std::int32_t> all;
  for (const auto& next : state_->deliveries)
    all.insert(next.source.partition);
  return all;
}

void sink::release(std::size_t index) const {
  state_->ask(static_cast<std::int64_t>(index));
}

void sink::open() const {
  state_->ask(-1);
}

} // namespace weir::test
