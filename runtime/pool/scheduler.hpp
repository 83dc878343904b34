// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/base/logger.hpp>
#include <weir/runtime/pool/sub_batch.hpp>
#include <weir/runtime/pool/worker_set.hpp>

#include <deque>
#include <unordered_map>

namespace weir::detail {

/// Carries out what a `scheduler` decides. No call may re-enter it.
class pool_effects {
public:
  virtual ~pool_effects() = default;

  virtual void log(severity level, const std::string& line) = 0;
  virtual void send(node_id node, work_request work) = 0;
  /// Ends a node that was too slow. The scheduler has stopped using it.
  virtual void evict(node_id node, const std::string& reason) = 0;
  /// Hands over a finished batch's output. Failures of its records are in its `ack_state`. `derived` may have no
  /// records.
  virtual void finish(std::uint64_t id, packed_batch derived) = 0;
};

/// A pool without its actor: it decides which worker gets which records, and when a batch is done.
///
/// Records that must stay in order form a key queue, which one worker at a time works on. The scheduler itself retries
/// a record that fails, so the record holds up only its key queue.
class scheduler {
public:
  /// With `keeps_order`, a partition's batches finish in the order of their arrival.
  scheduler(pool_options options, bool keeps_order, pool_effects& effects);

  /// Takes a batch. `id` must rise with each batch.
  void admit(std::uint64_t id, packed_batch batch);
  void add_node(node_id node, std::uint32_t workers, bool is_remote) { workers_.add(node, workers, is_remote); }
  /// Requeues a node's records. Unless the node `has_left` by itself, they become suspects: one may have killed it.
  void lose_node(node_id node, bool has_left, instant now);
  /// Takes a worker's result. It is ignored if the node does not hold that request.
  void receive(node_id from, work_result result, instant now);

  /// Must follow every other call. Returns when the next step is due.
  instant step(instant now);

  [[nodiscard]] bool has_workers() const { return workers_.capacity() > 0; }
  [[nodiscard]] consumer_gauges worker_gauges() const { return workers_.worker_gauges(); }

  /// Whether more batches could keep more workers busy.
  [[nodiscard]] bool wants_more() const;
  /// For each partition with a record that waits to be tried again, one such record and why.
  [[nodiscard]] const std::map<topic_partition, std::string>& retries() const { return retries_; }

private:
  enum class phase : std::uint8_t { idle, ready, in_flight, backing_off };

  /// The sub-batches that must be handled in order.
  struct key_queue {
    std::string name;
    std::deque<sub_batch> sub_batches{};
    phase state = phase::idle;
    unsigned failures = 0;
    std::string problem{};
  };

  struct in_flight_request {
    worker_id worker;
    request_kind kind = request_kind::plain;
    key_queue* from = nullptr;
    std::size_t sub_batches = 0;
    instant sent;
    instant due = never;   ///< Set once the worker has answered its earlier requests.
    bool has_many = false; ///< The request has more than one record.
  };

  /// The unfinished batches of one partition.
  struct partition_jobs {
    std::map<std::uint64_t, job> jobs;
    std::optional<instant> recalled_since;
  };

  /// Key queues that wait for a worker. The one with the oldest record goes first, so that commits advance.
  using queue = std::map<std::pair<std::uint64_t, std::uint32_t>, key_queue*>;

  // scheduler.cpp
  void enqueue(key_queue& target);
  void dispatch(queue& waiting, request_kind kind, instant now);
  void send_request(worker_id worker, request_kind kind, key_queue* from, instant now);
  void start_clock(worker_id worker, instant now);
  [[nodiscard]] milliseconds time_slice() const { return std::min(options_.work_timeout, forever) / 4; }
  void close_front(key_queue& target);
  void finish_jobs();

  // scheduler_failures.cpp
  /// Retries or skips the key queue's first record. Returns whether the queue now backs off.
  bool handle_failure(key_queue& target, record_failure cause, instant now);
  void requeue_work(node_id node, const std::function<bool(const in_flight_request&)>& is_suspected, instant now);
  static void mark_suspects(key_queue& target, std::size_t sub_batches);
  void evict_late(instant now);
  void sweep(instant now);
  void return_batches(const std::set<const job*>& unwanted, const std::set<const job*>& recalled);

  pool_options options_;
  bool keeps_order_;
  pool_effects* effects_;
  worker_set workers_;
  std::map<topic_partition, partition_jobs> partitions_;
  std::size_t job_count_ = 0;
  std::vector<const job*> finished_;
  std::unordered_map<std::string, key_queue> key_queues_;
  queue ready_;
  queue suspects_;
  queue final_suspects_;                                        ///< Suspects that one more loss would reject.
  std::map<worker_id, std::vector<std::uint64_t>> requests_of_; ///< Each worker's requests, oldest first.
  std::multimap<instant, key_queue*> backing_off_;
  std::map<std::uint64_t, in_flight_request> in_flight_requests_;
  std::map<topic_partition, std::string> retries_;
  std::uint64_t serial_ = 0;
  std::size_t sub_batches_per_request_ = 1; ///< Grows while requests are answered quickly.
  instant next_sweep_;
};

} // namespace weir::detail
