// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/consumer_base.hpp>

#include <weir/actors/control.hpp>
#include <weir/actors/errand.hpp>

#include <caf/scoped_actor.hpp>

#include <stdexcept>

namespace weir {

using namespace detail;

consumer_base::~consumer_base() {
  if (control_)
    request_stop();
}

expected<void> consumer_base::launch(caf::actor_system& system, const consumer_options& options) {
  if (!seam::is_usable<caf::id_block::weir>())
    return fail(errc::invalid_option, "CAF does not know Weir's messages; call weir::register_types(config) before "
                                      "the actor system is made");
  return prepare_pollers(options).map(
      [&](std::vector<poller_parts> pollers) { control_ = spawn_control(system, std::move(pollers), ending_); });
}

void consumer_base::attach(std::vector<caf::actor> receivers, batch_wrapper wrap) const {
  for (const auto& next : receivers)
    if (!next || &next.home_system() != &control_.home_system() || next.node() != control_.node())
      throw std::invalid_argument{"weir: a receiver must be an actor of the consumer's own actor system"};
  seam::send_anonymously(control_, make_errand(attach_receivers{std::move(receivers), std::move(wrap)}));
}

void consumer_base::attach_function(std::function<void(const packed_batch&)> handler) const {
  auto receiver = control_.home_system().spawn<caf::detached>(
      [handler = std::move(handler)](caf::event_based_actor* self, const caf::actor_addr& address) -> caf::behavior {
        const auto control = caf::actor_cast<caf::actor>(address);
        if (!control)
          return {};
        seam::monitor(self, control, [self](const caf::actor_addr&, const caf::error&) { self->quit(); });
        return {[handler](const packed_batch& batch) { handler(batch); }};
      },
      control_.address());
  attach({std::move(receiver)}, [](const packed_batch& batch) { return caf::make_message(batch); });
}

void consumer_base::attach_listener(const caf::actor& listener) const {
  seam::send_anonymously(control_, make_errand(detail::attach_listener{listener}));
}

expected<void> consumer_base::commit(std::chrono::milliseconds timeout) const {
  expected<void> outcome;
  caf::scoped_actor self{control_.home_system()};
  seam::request(self, control_, caf::infinite, commit_request{timeout})
      .receive([] {}, [&](const caf::error& reason) { outcome = fail(from_caf(self->system(), reason)); });
  // The actors had ended, or did so meanwhile, so their last commit is the answer.
  return outcome || outcome.error().code == errc::commit_failed ? outcome : wait();
}

void consumer_base::request_commit() const {
  seam::send_anonymously(control_, commit_request{});
}

expected<void> consumer_base::stop(std::chrono::milliseconds timeout) const {
  request_stop(timeout);
  return wait();
}

void consumer_base::request_stop(std::chrono::milliseconds timeout) const {
  seam::send_anonymously(control_, stop_request{timeout});
}

expected<void> consumer_base::wait() const {
  return std::shared_future{ending_}.get().outcome;
}

consumer_status consumer_base::status() const {
  consumer_status current;
  caf::scoped_actor self{control_.home_system()};
  seam::request(self, control_, caf::infinite, status_request{})
      .receive([&](const consumer_status& reply) { current = reply; },
               [&](const caf::error&) { current = std::shared_future{ending_}.get().status; });
  return current;
}

} // namespace weir
