// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/poller_context.hpp>
#include <weir/runtime/control/preparation.hpp>

namespace weir::detail {

/// Lets `command_runner` address all of a consumer's pollers as one. Each call is answered exactly once.
class poller_set {
public:
  virtual ~poller_set() = default;

  [[nodiscard]] virtual const desired_state& desired() const = 0;
  virtual void commit(milliseconds timeout, completion then) = 0;

  /// Asks which partitions the pollers hold. They defer rebalances from then on, so a `change` must follow at once, if
  /// only one that changes nothing.
  virtual void collect_assignments(std::function<void(const assignment_snapshot&)> then) = 0;

  /// `then` runs when the partitions that are no longer selected have been released, and the seeks are committed. If a
  /// poller fails meanwhile, its successor gets the desired state, but not the seeks.
  virtual void change(const desired_state_change& wanted, completion then) = 0;

  /// Ends the pollers, and starts others that go on where they were.
  virtual void replace(const desired_state& next, std::function<void()> then) = 0;

  virtual void after(milliseconds delay, std::function<void()> action) = 0;
};

/// Carries out commands one after the other, each whole or not at all: all that can fail comes before the first change.
class command_runner {
public:
  command_runner(poller_set& pollers, side_thread& lookups) : pollers_{&pollers}, lookups_{&lookups} {}

  void submit(command wanted, completion then);

  /// Refuses the commands that have not changed anything yet, and all later ones.
  void close();

private:
  struct queued_command {
    command wanted;
    completion then;
  };

  using shared_preparation = std::shared_ptr<const preparation>;

  void begin_next();
  void commit_first(const shared_preparation& ready);
  void await_targets(const shared_preparation& ready, instant deadline);
  void apply(const shared_preparation& ready, std::map<topic_partition, partition_seek> seeks);
  void finish(const expected<void>& outcome);

  poller_set* pollers_;
  side_thread* lookups_;
  std::deque<queued_command> commands_; ///< The first command is under way.
  bool is_applying_ = false;
  bool is_closed_ = false;
};

} // namespace weir::detail
