// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/errand.hpp>
#include <weir/actors/hub.hpp>
#include <weir/actors/network.hpp>
#include <weir/actors/node_link.hpp>
#include <weir/actors/pool.hpp>
#include <weir/actors/pool_actor.hpp>
#include <weir/actors/pool_worker.hpp>
#include <weir/config/option_binding.hpp>
#include <weir/runtime/nodes/pool_wire.hpp>

#include <deque>

namespace weir::detail {

namespace {

/// A node's workers, for one session.
class pool_service final : public node_service {
public:
  pool_service(node_port port, const join_options& options, const piece_handler& handler) : port_{std::move(port)} {
    const auto interceptors = share_interceptors(options.interceptors);
    while (std::ssize(workers_) < options.workers)
      workers_.emplace_back(port_.self->system(), handler, port_.lease, interceptors);
  }

  expected<void> take(std::uint64_t channel, std::string_view bytes) override {
    return unpack_parcel(bytes).and_then([&](parcel work) -> expected<void> {
      if (work.worker >= workers_.size())
        return fail(errc::unreadable_data, "it is for a worker that this node does not have");
      workers_[work.worker].give(std::move(work), [channel, send = port_.send](const parcel_result& result) {
        send(channel, pack_result(result));
      });
      return {};
    });
  }

private:
  node_port port_;
  std::deque<pool_worker> workers_;
};

caf::message as_it_is(const packed_batch& batch) {
  return caf::make_message(batch);
}

} // namespace

pool_base::~pool_base() {
  if (actor_)
    seam::send_anonymously(actor_, stop_request{});
}

expected<void> pool_base::launch(caf::actor_system& system, const pool_options& options, pool_work work) {
  return require_types().and_then([&] { return bind::check_ranges(pool_option_table(), options); }).map([&] {
    if (system.has_middleman())
      hub_ = spawn_hub(system, work.signature, options.silence, options.logger);
    has_output_ = work.has_output;
    actor_ = spawn_pool_actor(system, options, std::move(work), hub_);
    if (hub_)
      end_hub_with(hub_, actor_);
  });
}

expected<std::uint16_t> pool_base::listen(const std::string& address) const {
  return publish(hub_ ? hub_ : actor_, address); // Without a network it fails, and says so.
}

void pool_base::read_from(const consumer_base& source) const {
  source.attach({actor_}, as_it_is);
}

void pool_base::read_from(const pool_base& source) const {
  source.hand_to(actor_, as_it_is);
}

void pool_base::hand_to(const caf::actor& next, batch_wrapper wrap) const {
  if (!has_output_)
    throw std::invalid_argument{"weir: the pool's handler takes no output, so a next stage would get nothing"};
  if (!next || &next.home_system() != &actor_.home_system() || next.node() != actor_.node() || next == actor_)
    throw std::invalid_argument{"weir: a pool's next stage must be another actor of its own actor system"};
  seam::send_anonymously(actor_, make_errand(attach_receivers{{next}, std::move(wrap)}));
}

worker_node join_pool(caf::actor_system& system, const join_options& options, pool_work work) {
  return {system, options, std::move(work.signature), [options, handler = std::move(work.handle)](node_port port) {
            return std::make_unique<pool_service>(std::move(port), options, handler);
          }};
}

} // namespace weir::detail
