// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/handler_guard.hpp>
#include <weir/config/configuration.hpp>
#include <weir/config/producer_options.hpp>
#include <weir/protocol/type_ids.hpp>

#include <future>

namespace weir {

namespace detail {
class producer_meter;
class submissions;
} // namespace detail

/// A running producer. Any thread may use it. It must not outlive its actor system.
///
/// Its methods block, so an actor sends a `record_set` to `actor()` instead. A batch handler that delegates the set
/// there acknowledges its batch when Kafka has confirmed the records, and so holds its consumer back.
class producer {
public:
  /// Gets the result of a `submit`.
  using handler = std::function<void(const expected<delivery_report>&)>;

  /// See `spawn_producer`.
  static expected<producer> spawn(caf::actor_system& system, const producer_options& options);

  producer(producer&&) noexcept = default;
  producer& operator=(producer&&) = delete;

  /// Asks the producer to deliver what it has and to end. If it was given functions of yours (a `submit` handler, an
  /// interceptor, a token provider), this waits as `stop` does, and none is called afterwards. Otherwise it does not
  /// wait.
  ~producer();

  /// Waits until Kafka has confirmed all records. After an error, some of them may have been delivered.
  [[nodiscard]] expected<delivery_report> send(record_set records) const;

  /// Waits until Kafka has confirmed one record.
  template <class Key, class Value>
  [[nodiscard]] expected<delivered> send(const outgoing<Key, Value>& one) const {
    return send(std::move(record_set{}.add(one))).map(first_of);
  }

  /// Waits only for room in `memory_budget`, and gives the future of what `send` would return. The future gets its
  /// result even if the producer is destroyed first. `flush` counts the set as submitted.
  [[nodiscard]] std::future<expected<delivery_report>> send_async(record_set records) const;

  /// The same for one record.
  template <class Key, class Value>
  [[nodiscard]] std::future<expected<delivered>> send_async(const outgoing<Key, Value>& one) const {
    const auto result = std::make_shared<std::promise<expected<delivered>>>();
    auto awaited = result->get_future();
    enqueue(std::move(record_set{}.add(one)),
            [result](const expected<delivery_report>& outcome) { result->set_value(outcome.map(first_of)); });
    return awaited;
  }

  /// Waits only for room in `memory_budget`. `then` runs on the producer's thread, and must not block or throw.
  /// Without it, a failure is logged.
  void submit(record_set records, handler then = {}) const;

  /// Waits for the sets that any thread has submitted before this call, and gives the first failure among them. It
  /// leaves out what `send` has returned, and what an earlier flush has, unless that was another thread's flush of a
  /// set of this thread.
  [[nodiscard]] expected<void> flush() const;

  /// Delivers what it has, and ends. An error says that something was not delivered by the deadline.
  [[nodiscard]] expected<void> stop(std::chrono::milliseconds timeout = default_timeout) const;

  /// Goes on with other brokers. It first waits for the records that the old client has, at most for `broker_timeout`;
  /// those that are left fail.
  [[nodiscard]] expected<void> apply(const update_brokers_request& wanted) const;

  /// Logs in anew, and waits for the old client's records likewise.
  [[nodiscard]] expected<void> apply(const update_credentials_request& wanted) const;

  /// Asks Kafka how many partitions a topic has.
  [[nodiscard]] expected<std::int32_t> partition_count(std::string topic) const;

  /// Gives the counters, and does not block.
  [[nodiscard]] producer_status status() const;

  /// The effective settings, as they followed from the options and the properties at the start.
  [[nodiscard]] const weir::configuration& configuration() const { return configuration_; }

  /// The producer's actor. It handles `record_set`, `stop_request` and the two requests of `apply`, the last three also
  /// as a `json_request`.
  [[nodiscard]] const caf::actor& actor() const { return actor_; }

private:
  friend class monitor;

  producer() = default;

  static delivered first_of(const delivery_report& report) { return report.records.front(); }

  void enqueue(record_set records, handler then) const;

  caf::actor actor_;
  weir::configuration configuration_;
  std::shared_ptr<detail::submissions> submissions_;
  std::shared_ptr<const detail::producer_meter> meter_;
  detail::shared_guard guard_ = std::make_shared<detail::handler_guard>();
};

/// Checks the options, and connects. It blocks until Kafka has answered, so that a wrong option, an unreachable broker,
/// and a `topic` that is missing or denied all show here.
inline expected<producer> spawn_producer(caf::actor_system& system, const producer_options& options) {
  return producer::spawn(system, options);
}

} // namespace weir
