// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state/state_schema.hpp>
#include <weir/runtime/base/time.hpp>
#include <weir/runtime/state/local_state.hpp>

namespace weir::detail {

/// What is known of a region's state when it starts.
struct state_plan {
  region_layout layout{};
  std::vector<state_schema> schemas{};
  std::set<std::string> topics{}; ///< Those that the options name.
  bool has_pattern = false;       ///< It may also read topics that this member has never heard of.
  /// The inputs of tasks that are no lead. They store only a position, so they get no RocksDB instance.
  std::set<std::string> followers{};
};

/// A region's state in this process, which its pollers and queries share. Any thread may use it.
class region_state {
public:
  /// A partition's state is kept for so long after its release, in case the partition comes back.
  static constexpr std::chrono::minutes retention{5};

  region_state(state_plan plan, std::unique_ptr<backend_factory> factory)
      : plan_{std::move(plan)}, factory_{std::move(factory)} {}

  [[nodiscard]] const state_plan& plan() const { return plan_; }
  /// Returns null if the region has no such stage with state.
  [[nodiscard]] const state_schema* find_schema(std::string_view stage) const;

  /// Ends the partition's last lease. It does not block.
  std::shared_ptr<state_lease> lease(const topic_partition& source);

  /// Returns null unless the partition is leased.
  [[nodiscard]] std::shared_ptr<const local_state> find(const topic_partition& source) const;
  [[nodiscard]] partition_list leased() const;

  void note_partition_count(const std::string& topic, std::int32_t count);
  /// The topics that the region is known to read. The count of one is 0 until it is known.
  [[nodiscard]] std::map<std::string, std::int32_t> partition_counts() const;

  /// Drops what has been released for longer than `retention`, as far as earlier calls have seen that. It blocks.
  void expire(instant now);

  /// Closes the backends, so that another process can open them, and fails all later calls. It blocks.
  void close();
  [[nodiscard]] bool is_closed() const { return is_closed_; }

private:
  struct kept_state {
    std::shared_ptr<local_state> state;
    instant released_since = never;
  };

  state_plan plan_;
  std::shared_ptr<backend_factory> factory_;
  std::shared_ptr<backend_factory> memory_factory_ = make_memory_factory();
  std::atomic<bool> is_closed_ = false;
  mutable std::mutex mutex_;
  std::map<topic_partition, kept_state> states_;
  std::map<std::string, std::int32_t> partition_counts_;
  instant first_expiry_ = never;
};

} // namespace weir::detail
