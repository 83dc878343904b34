// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/region_effects.hpp>

namespace weir::detail {

/// One try at something that a region does in several steps, each of which waits for an answer under a deadline.
///
/// An attempt never resets the region or destroys itself. It only notes that it has failed or finished, and its owner
/// acts on that once the attempt's code has returned. The owner may destroy an attempt at any other time too: an answer
/// from the store or from Kafka that arrives after that is dropped.
class region_attempt {
public:
  struct setup {
    const region_rules* rules;
    region_effects* effects;
    std::uint64_t round; ///< Differs for each attempt, and is not 0. The poller's and the tasks' answers repeat it.
    /// Runs after the attempt has handled an answer from the store or from Kafka. It may destroy the attempt.
    std::function<void()> after_answer;
  };

  explicit region_attempt(setup given) : setup_{std::move(given)} {}
  region_attempt(const region_attempt&) = delete;
  region_attempt& operator=(const region_attempt&) = delete;
  virtual ~region_attempt() = default;

  /// While an attempt waits, the region begins nothing else. A job in the background has a deadline, but does not
  /// count.
  [[nodiscard]] bool is_waiting() const { return wait_ != nullptr && wait_->awaited != peer::background; }
  [[nodiscard]] instant deadline() const { return wait_ ? wait_->deadline : never; }
  /// Says what the attempt has waited for in vain. It must have a deadline.
  [[nodiscard]] virtual fault timeout_fault() const;

  [[nodiscard]] bool is_finished() const { return is_finished_; }
  [[nodiscard]] const std::optional<fault>& failure() const { return failure_; }

protected:
  [[nodiscard]] const region_rules& rules() const { return *setup_.rules; }
  [[nodiscard]] region_effects& effects() const { return *setup_.effects; }
  [[nodiscard]] std::uint64_t round() const { return setup_.round; }

  /// Runs `job(store)`, which returns an `expected`. Its value goes to `then`, and its error fails the attempt.
  /// The job runs on another thread and may outlive the attempt, so it must own all that it uses.
  template <class Job, class Then>
  void use_store(milliseconds timeout, Job job, Then then, store_lane lane = store_lane::checkpoints);
  /// Runs `then` if the step succeeds, and fails the attempt otherwise.
  void transact(transaction_step step, std::function<void()> then);
  /// Waits for messages that the owner passes in. The derived class must provide the `timeout_fault` of this wait.
  void await_messages(milliseconds timeout) { begin_wait(peer::tasks, timeout); }
  /// The same, while the region goes on with other work.
  void await_in_background(milliseconds timeout) { begin_wait(peer::background, timeout); }
  [[nodiscard]] error timeout_error(std::string_view activity, const std::vector<std::string>& late) const;

  void finish() { is_finished_ = true; }
  void fail_with(fault problem) { failure_ = std::move(problem); }

private:
  enum class peer : std::uint8_t { store, background, kafka, tasks };

  struct wait {
    peer awaited;
    milliseconds timeout;
    instant deadline;
  };

  using answer_guard = std::function<void(const std::function<void()>& handle)>;

  void begin_wait(peer awaited, milliseconds timeout);
  /// Returns a function that ends the present wait and runs `handle`, or does nothing if that wait is over by then.
  [[nodiscard]] answer_guard guard_answer();
  [[nodiscard]] fault store_fault(const error& reason) const;

  setup setup_;
  std::shared_ptr<const wait> wait_; ///< The answer holds this weakly, and so can tell that it is late.
  std::optional<fault> failure_;
  bool is_finished_ = false;
};

template <class Job, class Then>
void region_attempt::use_store(milliseconds timeout, Job job, Then then, store_lane lane) {
  begin_wait(lane == store_lane::background ? peer::background : peer::store, timeout);
  effects().use_store(lane,
                      [this, guard = guard_answer(), job = std::move(job),
                       then = std::move(then)](checkpoint_store& store) -> region_effects::continuation {
                        return [this, guard, then, result = std::make_shared<decltype(job(store))>(job(store))] {
                          guard([&] {
                            if (!*result)
                              fail_with(store_fault(result->error()));
                            else if constexpr (std::is_invocable_v<Then>)
                              then();
                            else
                              then(std::move(**result));
                          });
                        };
                      });
}

} // namespace weir::detail
