// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/batch_wrapper.hpp>
#include <weir/actors/detail/exit_status.hpp>
#include <weir/config/configuration.hpp>
#include <weir/config/consumer_options.hpp>
#include <weir/protocol/type_ids.hpp>

#include <future>

namespace weir {

namespace detail {

struct region_graph;
class stage_base;

template <class, class, class, class, class>
class linked_stage;

template <class, class>
class record_source;

} // namespace detail

/// A running consumer, apart from its types. Any thread may use it. It must not outlive its actor system.
///
/// `commit`, `stop`, `wait`, `status`, `apply`, `apply_json` and `brokers` block, so an actor sends their requests to
/// `actor()` instead.
class consumer_base {
public:
  consumer_base(consumer_base&&) noexcept = default;
  consumer_base& operator=(consumer_base&&) = delete;

  /// Asks the consumer to stop, and does not wait for it.
  ~consumer_base();

  /// Sends an `assignment_event` to `listener` for each change. Call it before the first receiver is given.
  template <class Handle>
  void notify(const Handle& listener) const {
    attach_listener(caf::actor_cast<caf::actor>(listener));
  }

  /// Commits what is acknowledged, and waits for Kafka to confirm it.
  [[nodiscard]] expected<void> commit(std::chrono::milliseconds timeout = default_timeout) const;
  void request_commit() const;

  /// Waits for the batches in flight, commits and leaves the group. It returns by the deadline; an error says who was
  /// late and what is not committed.
  [[nodiscard]] expected<void> stop(std::chrono::milliseconds timeout = default_timeout) const;
  void request_stop(std::chrono::milliseconds timeout = default_timeout) const;

  /// Waits for the end: a stop, `until_end`, or an error.
  [[nodiscard]] expected<void> wait() const;

  /// After the end, this is how things stood at the last commit.
  [[nodiscard]] consumer_status status() const;

  /// Carries out a command, whole or not at all.
  [[nodiscard]] expected<void> apply(const command& wanted) const;

  /// Carries out any request that is written as a JSON document.
  [[nodiscard]] json_reply apply_json(std::string text) const;

  /// Asks Kafka which brokers are alive.
  [[nodiscard]] expected<broker_list> brokers() const;

  /// What the options and their properties came to at the start.
  [[nodiscard]] const weir::configuration& configuration() const { return configuration_; }

  /// Handles the requests of messages.hpp and commands.hpp. Its exit reason is the outcome: see `from_caf`.
  [[nodiscard]] const caf::actor& actor() const { return control_; }

protected:
  consumer_base() = default;

  /// The codecs are the names of the built-in ones in use, or empty.
  [[nodiscard]] expected<void> launch(caf::actor_system& system, const consumer_options& options,
                                      std::string_view key_codec, std::string_view value_codec,
                                      const detail::region_graph* graph = nullptr);

  /// Throws `std::invalid_argument` for a null handle, or one of another actor system.
  void attach(std::vector<caf::actor> receivers, detail::batch_wrapper wrap) const;

  /// Attaches a detached actor that runs `handler`, and ends with the consumer.
  void attach_function(std::function<void(const detail::packed_batch&)> handler) const;

private:
  friend class detail::stage_base;
  friend class monitor;

  void attach_listener(const caf::actor& listener) const;

  caf::actor control_;
  weir::configuration configuration_;
  std::shared_future<detail::exit_status> ending_;
};

} // namespace weir
