// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/nodes/node_link.hpp>
#include <weir/actors/nodes/node_registry.hpp>
#include <weir/actors/pool.hpp>
#include <weir/actors/pool/pool_actor.hpp>
#include <weir/actors/pool/worker_group.hpp>
#include <weir/config/detail/codec_setup.hpp>
#include <weir/config/detail/option_binding.hpp>
#include <weir/runtime/pool/pool_wire.hpp>

namespace weir::detail {

namespace {

/// A node's workers, for one session.
class pool_service final : public node_service {
public:
  pool_service(node_port port, std::int64_t workers, const sub_batch_handler& handler)
      : port_{std::move(port)},
        workers_{port_.self->system(), workers, handler, report_later(), port_.lease, port_.decoding} {}

  expected<void> take(std::uint64_t channel, std::string_view bytes) override {
    channel_ = channel;
    return unpack_work_order(bytes).map([this](work_order order) { workers_.give(std::move(order)); });
  }

  void begin_leaving() override {
    is_leaving_ = true;
    workers_.leave();
    report();
  }

  [[nodiscard]] bool is_busy() const override { return workers_.is_busy(); }

private:
  /// Results that come while the link is busy go out together.
  std::function<void()> report_later() {
    return [link = port_.self.weak_ref(), own = std::weak_ptr{own_}] {
      link.send(continuation{[own] {
        if (const auto service = own.lock())
          (*service)->report();
      }});
    };
  }

  void report() {
    if (const work_report next{workers_.take_results(), is_leaving_};
        channel_ && (is_leaving_ || !next.results.empty()))
      port_.send(*channel_, pack_work_report(next));
  }

  node_port port_;
  std::shared_ptr<pool_service*> own_ = std::make_shared<pool_service*>(this);
  worker_group workers_;
  std::optional<std::uint64_t> channel_;
  bool is_leaving_ = false;
};

/// Gives a handler that begins no record once `guard` is closed.
sub_batch_handler guard_handler(sub_batch_handler handler, shared_guard guard) {
  return [handler = std::move(handler), guard = std::move(guard)](const packed_batch& records,
                                                                  const attempt_source& begin) {
    if (const handler_guard::call running{*guard}; running.is_admitted())
      return handler(records, [&] { return handler_guard::is_call_cancelled() ? nullptr : begin(); });
    records.ack_state->note({records.records->first(), failure_cause::unread, {}});
    return record_block{};
  };
}

} // namespace

expected<void> pool_base::launch(caf::actor_system& system, const pool_options& options, pool_work work) {
  return require_types()
      .and_then([&] { return bind::check_ranges(pool_option_table(), options); })
      .and_then([&] { return check_codecs(work.hooks, codec_use::derives); })
      .map([&] {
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
  return {system,
          options,
          std::move(work.signature),
          work.hooks,
          guard,
          [workers = options.workers, handler = guard_handler(std::move(work.handle), guard)](node_port port) {
            return std::make_unique<pool_service>(std::move(port), workers, handler);
          }};
}

} // namespace weir::detail
