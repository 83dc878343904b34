// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/handler_guard.hpp>
#include <weir/actors/detail/service_factory.hpp>
#include <weir/config/join_options.hpp>
#include <weir/config/pool_options.hpp>
#include <weir/protocol/type_ids.hpp>

#include <future>

namespace weir {

/// Works for a source on another node. It may start before the source, and joins again whenever it has lost it. It must
/// not outlive its actor system.
class worker_node {
public:
  /// See `join_pool` and `join_region`.
  worker_node(caf::actor_system& system, const join_options& options, std::string signature,
              const detail::codec_hooks& hooks, detail::shared_guard guard, detail::service_factory make);
  worker_node(worker_node&&) noexcept = default;
  worker_node& operator=(worker_node&&) = delete;

  /// Leaves, and waits until the handlers have returned from the work in hand. None is called afterwards.
  ~worker_node();

  /// Starts to leave, and does not wait for that. A pool's workers finish and report the records that they have begun.
  /// The source gives all other work of this node to others.
  void request_stop() const;

  /// Waits for a stop, or for an error that no further try can cure: a wrong option, a port that refuses this node or
  /// is no source's, or a source of another version or other types.
  [[nodiscard]] expected<void> wait() const { return std::shared_future{ending_}.get(); }

private:
  caf::actor link_;
  detail::shared_guard guard_;
  std::shared_future<expected<void>> ending_;
};

} // namespace weir
