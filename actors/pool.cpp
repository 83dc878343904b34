// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/nodes/node_link.hpp>
#include <weir/actors/nodes/node_registry.hpp>
#include <weir/actors/pool.hpp>
#include <weir/actors/pool/pool_actor.hpp>
#include <weir/actors/pool/pool_worker.hpp>
#include <weir/config/detail/option_binding.hpp>
#include <weir/runtime/pool/pool_wire.hpp>

#include <deque>

namespace weir::detail {

namespace {

/// A node's workers, for one session.
class pool_service final : public node_service {
public:
  pool_service(node_port port, std::int64_t workers, const sub_batch_handler& handler) : port_{std::move(port)} {
    while (std::ssize(workers_) < workers)
      workers_.emplace_back(port_.self->system(), handler, port_.lease, port_.interceptors);
  }

  expected<void> take(std::uint64_t channel, std::string_view bytes) override {
    return unpack_work_request(bytes).and_then([&](work_request work) -> expected<void> {
      if (work.worker >= workers_.size())
        return fail(errc::unreadable_data, "it is for a worker that this node does not have");
      workers_[work.worker].give(std::move(work), [channel, send = port_.send](const work_result& result) {
        send(channel, pack_result(result));
      });
      return {};
    });
  }

private:
  node_port port_;
  std::deque<pool_worker> workers_;
};

/// Gives a handler that begins no record once `guard` is closed.
sub_batch_handler guard_handler(sub_batch_handler handler, shared_guard guard) {
  return [handler = std::move(handler), guard = std::move(guard)](const packed_batch& records,
                                                                  const std::function<bool()>& is_wanted) {
    if (const handler_guard::call running{*guard}; running.is_admitted())
      return handler(records, [&] { return !handler_guard::is_call_cancelled() && is_wanted(); });
    records.ack_state->note({records.records->first(), failure_cause::unread, {}});
    return record_block{};
  };
}

} // namespace

expected<void> pool_base::launch(caf::actor_system& system, const pool_options& options, pool_work work) {
  return require_types().and_then([&] { return bind::check_ranges(pool_option_table(), options); }).map([&] {
    if (system.has_middleman())
      node_registry_ = spawn_node_registry(system, work.signature, options.silence, options.logger);
    const bool has_output = work.has_output;
    work.handle = guard_handler(std::move(work.handle), guard());
    adopt(spawn_pool_actor(system, options, std::move(work), node_registry_).actor(), has_output);
    if (node_registry_)
      end_registry_with(node_registry_, actor());
  });
}

expected<std::uint16_t> pool_base::listen(const std::string& address) const {
  return listen_for_nodes(node_registry_ ? node_registry_ : actor(),
                          address); // Without a network it fails, and says so.
}

worker_node join_pool(caf::actor_system& system, const join_options& options, pool_work work) {
  const auto guard = std::make_shared<handler_guard>();
  return {system, options, std::move(work.signature), guard,
          [workers = options.workers, handler = guard_handler(std::move(work.handle), guard)](node_port port) {
            return std::make_unique<pool_service>(std::move(port), workers, handler);
          }};
}

} // namespace weir::detail
