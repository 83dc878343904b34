// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/batch_wrapper.hpp>
#include <weir/actors/detail/exit_status.hpp>
#include <weir/actors/detail/handler_guard.hpp>
#include <weir/config/configuration.hpp>
#include <weir/config/consumer_options.hpp>
#include <weir/protocol/type_ids.hpp>

#include <future>

namespace weir {

namespace detail {

struct region_graph;
class region_state;
class stage_base;

template <class, class, class, class, class>
class linked_stage;

template <class, class>
class record_source;

} // namespace detail

/// A running consumer, apart from its types. Any thread may use it. It must not outlive its actor system.
///
/// All calls that return a result block, so an actor sends their requests to `actor()` instead. A call that waits for
/// the batches in flight, such as `stop` or `unsubscribe`, fails at once if one of the consumer's own functions makes
/// it.
class consumer_base {
public:
  consumer_base(consumer_base&&) noexcept = default;
  consumer_base& operator=(consumer_base&&) = delete;

  /// Stops the consumer. If it calls functions of yours (`for_each`, `on_assignment`, a region's stages), this waits as
  /// `stop` does, and then until those have returned. None is called afterwards, so they may capture by reference
  /// whatever is declared before the consumer. If all receivers are actors, it does not wait for their batches,
  /// but its interceptors and decoders are not called afterwards either.
  ~consumer_base();

  /// Sends an `assignment_event` to `listener` for each change. Call it before the first receiver is given.
  /// Throws `std::invalid_argument` if the options have a listener in `on_assignment`.
  template <class Handle>
  void notify(const Handle& listener) const {
    attach_listener(caf::actor_cast<caf::actor>(listener));
  }

  /// Commits what is acknowledged, and waits for Kafka to confirm it.
  [[nodiscard]] expected<void> commit(std::chrono::milliseconds timeout = default_timeout) const;

  /// Starts a commit, and does not wait for it.
  void request_commit() const;

  /// Waits for the batches in flight, commits and leaves the group. It returns by the deadline; an error says who was
  /// late and what is not committed.
  [[nodiscard]] expected<void> stop(std::chrono::milliseconds timeout = default_timeout) const;

  /// Starts a stop, and does not wait for it. `wait` gives the outcome.
  void request_stop(std::chrono::milliseconds timeout = default_timeout) const;

  /// Waits for the end: a stop, `until_end`, or an error.
  [[nodiscard]] expected<void> wait() const;

  /// Gives each partition's offsets, lag and state, and the counters. Once the consumer has ended, they are those of
  /// its last commit.
  [[nodiscard]] consumer_status status() const;

  /// Sends no more batches of these partitions, also after a rebalance. Batches that were sent are still handled. A
  /// target may have `all_partitions` as its partition.
  [[nodiscard]] expected<void> pause(partition_list targets = {everything()}) const;

  /// Ends a `pause`.
  [[nodiscard]] expected<void> resume(partition_list targets = {everything()}) const;

  /// Moves a partition that this consumer holds, and commits its new offset. The target may have `all_partitions` as
  /// its partition, or be `everything()`.
  [[nodiscard]] expected<void> seek(topic_partition target, place to) const;

  /// Moves a partition so that the record at `to` comes next.
  [[nodiscard]] expected<void> seek(topic_partition target, offset to) const;

  /// Adds topics to those that the consumer reads. It needs the option `control_input`.
  [[nodiscard]] expected<void> subscribe(std::vector<std::string> topics) const;

  /// Commits these topics, and stops reading them. It needs the option `control_input`.
  [[nodiscard]] expected<void> unsubscribe(std::vector<std::string> topics) const;

  /// Carries out any command, whole or not at all.
  [[nodiscard]] expected<void> apply(const command& wanted) const;

  /// Carries out any request that is written as a JSON document.
  [[nodiscard]] json_reply apply_json(std::string text) const;

  /// Asks Kafka which brokers are alive.
  [[nodiscard]] expected<broker_list> brokers() const;

  /// The effective settings, as they followed from the options and the properties at the start.
  [[nodiscard]] const weir::configuration& configuration() const { return configuration_; }

  /// The control actor. It handles the requests of messages.hpp and commands.hpp. Its exit reason is the outcome: see
  /// `from_caf`.
  [[nodiscard]] const caf::actor& actor() const { return control_; }

protected:
  /// @cond
  consumer_base() = default;

  /// Starts the actors. The codecs are the names of the built-in ones in use, or empty. A graph has its own hooks.
  [[nodiscard]] expected<void> launch(caf::actor_system& system, const consumer_options& options,
                                      std::string_view key_codec, std::string_view value_codec,
                                      const detail::region_graph* graph = nullptr,
                                      const detail::codec_hooks& hooks = {});

  /// Throws `std::invalid_argument` for a null handle, or one of another actor system.
  void attach(std::vector<caf::actor> receivers, detail::batch_wrapper wrap) const;

  /// Attaches a detached actor that runs `handler`, and ends with the consumer.
  void attach_function(std::function<void(const detail::packed_batch&)> handler) const;

  [[nodiscard]] const detail::shared_guard& guard() const { return guard_; }

  /// The consumer must have been launched with a graph.
  [[nodiscard]] const detail::region_state& local_state() const { return *state_; }
  /// @endcond

private:
  friend class detail::stage_base;
  friend class monitor;

  void attach_listener(const caf::actor& listener) const;

  caf::actor control_;
  weir::configuration configuration_;
  std::shared_future<detail::exit_status> ending_;
  detail::shared_guard guard_ = std::make_shared<detail::handler_guard>();
  std::shared_ptr<const detail::region_state> state_;
  bool has_listener_function_ = false;
};

} // namespace weir
