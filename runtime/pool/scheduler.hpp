// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/base/logger.hpp>
#include <weir/runtime/pool/outage_watch.hpp>
#include <weir/runtime/pool/ready_queues.hpp>

#include <unordered_map>

namespace weir::detail {

/// Carries out what a `scheduler` decides. No call may re-enter it.
class pool_effects {
public:
  virtual ~pool_effects() = default;

  virtual void log(severity level, const std::string& line) = 0;
  virtual void send(node_id node, work_order order) = 0;
  /// Ends a remote node that was too slow. The scheduler has stopped using it.
  virtual void evict(node_id node, const std::string& reason) = 0;
  /// Puts a new local worker in the place of the one that has this request.
  virtual void replace_worker(std::uint64_t request, const std::string& reason) = 0;
  /// Hands over a finished batch's output. Failures of its records are in its `ack_state`. `derived` may have no
  /// records.
  virtual void finish(std::uint64_t id, packed_batch derived) = 0;
};

/// A pool without its actor: it decides which node gets which records, and when a record and a batch are done.
///
/// Records that must stay in order form a key queue, which one worker at a time works on. The scheduler itself retries
/// a record that fails, so the record holds up only its key queue.
class scheduler {
public:
  /// With `has_output`, a partition's batches finish in the order of their arrival, and no record is done before that.
  scheduler(pool_options options, bool has_output, pool_effects& effects, std::uint32_t seed = 1);

  /// Takes a batch. `id` must rise with each batch.
  void admit(std::uint64_t id, packed_batch batch, instant now);
  void add_node(node_id node, std::string name, std::uint32_t workers, bool is_remote) {
    workers_.add(node, std::move(name), workers, is_remote);
  }
  /// Requeues a node's records. Unless the node `has_left` by itself, they become suspects: one may have killed it.
  void lose_node(node_id node, bool has_left, instant now);
  /// Takes the report of a node that has been added. A result is ignored if the node does not hold its request.
  void receive(node_id from, work_report report, instant now);

  /// Begins no more records, and hands all batches back once the workers have answered.
  void close();

  /// Must follow every other call. Returns when the next step is due.
  instant step(instant now);

  /// Whether a worker has records whose results still count.
  [[nodiscard]] bool awaits_results() const;
  [[nodiscard]] bool has_workers() const { return workers_.capacity() > 0; }
  [[nodiscard]] consumer_gauges worker_gauges() const;
  [[nodiscard]] std::vector<node_status> nodes() const { return workers_.describe(); }

  /// Whether more batches could keep more workers busy. That does not go for the `full_topics`.
  [[nodiscard]] bool wants_more() const;
  [[nodiscard]] std::set<std::string> full_topics() const;
  /// For each partition with records that are being tried again, the first of them and why.
  [[nodiscard]] std::map<topic_partition, std::string> retries() const;

private:
  struct in_flight_request {
    node_id node{};
    request_kind kind = request_kind::plain;
    key_queue* from = nullptr;
    std::vector<std::shared_ptr<const record_block>> parts{}; ///< The front of each of the queue's first sub-batches.
    instant sent{};
    instant due = never; ///< Set once a worker is free to begin the request.
    bool is_withdrawn = false;
    bool is_stopped = false;
  };

  // scheduler.cpp
  pool_partition& partition_of(const packed_batch& batch);
  key_queue& make_unordered(sub_batch records);
  void enqueue(key_queue& target, instant now);
  void dispatch_suspects(queue_list& waiting, request_kind kind, instant now);
  void dispatch_ready(instant now);
  void try_send(node_id node, request_kind kind, key_queue& from, instant now);
  void add_records(work_request& work, in_flight_request& sent, std::size_t max_records, instant now);
  void send_request(work_request work, in_flight_request sent, instant now);
  void start_clock(in_flight_request& request, instant now) const;

  // scheduler_results.cpp
  void take_result(node_id from, work_result result, instant now);
  void take_finished(const in_flight_request& sent, const record_block& part, std::size_t count,
                     sub_batch_result& result, instant now);
  void advance(key_queue& target, std::size_t count);
  void close(std::list<sub_batch>& from, std::list<sub_batch>::iterator finished);
  void finish_jobs();
  [[nodiscard]] bool reports_records(const job& own) const { return own.owns_records && !has_output_; }

  // scheduler_retries.cpp
  /// Retries or leaves out the key queue's first record, and puts the queue where it then belongs.
  void handle_failure(key_queue& target, node_id node, record_failure cause, instant now);
  /// Returns whether the record has used up its attempts.
  bool charge_failure(sub_batch& failed, node_id node, const record_failure& cause, instant now);
  void refund_if_node_was_at_fault(attempt_history& history) const;
  void note_failure(node_id node, bool is_first, const record_failure& cause, const retry_rules& rules, instant now);
  void note_successes(node_id node, std::size_t count, std::size_t at_first_attempt);
  void note_retry(sub_batch& failed, const record_failure& cause, instant now);
  void back_off(key_queue& target, instant due);
  void wake(key_queue& target, instant now);
  static void leave_out(const job& own, record_failure cause);
  static void end_retries(sub_batch& records);

  // scheduler_losses.cpp
  void requeue(const in_flight_request& lost, bool is_suspected, instant now);
  void requeue_node(node_id node, const std::function<bool(const in_flight_request&)>& is_suspected, instant now);
  static void mark_suspects(const in_flight_request& lost);
  void evict_late(instant now);

  // scheduler_orders.cpp
  void follow_orders(pool_partition& partition);
  [[nodiscard]] bool may_begin(const sub_batch& next, instant at) const;
  [[nodiscard]] bool is_filling(const job& own, instant at) const;
  /// Drops or hands back the records at the front that no worker may begin. Returns whether there were any.
  bool drop_unwanted(key_queue& target, instant now);
  void sweep(instant now);
  void requeue_waiting(instant now);
  void recall_requests(instant now);

  pool_options options_;
  bool has_output_;
  pool_effects* effects_;
  std::minstd_rand random_;
  worker_set workers_;
  outage_watch outage_;
  std::map<const ack_state*, pool_partition> partitions_;
  std::size_t job_count_ = 0;
  std::vector<const job*> finished_;
  /// Each of these is in flight, or in exactly one of the next five.
  std::unordered_map<std::string, key_queue> key_queues_;
  ready_queues ready_;
  queue_list suspects_;
  queue_list final_suspects_; ///< Suspects that one more loss would reject.
  std::multimap<instant, key_queue*> backing_off_;
  std::vector<key_queue*> paused_;
  std::unordered_map<std::uint64_t, in_flight_request> in_flight_requests_;
  std::map<node_id, work_order> orders_; ///< To be sent at the end of the step.
  std::uint64_t serial_ = 0;
  bool has_new_orders_ = false;
  bool wants_new_records_ = false; ///< A probe has looked for a record that has not been tried.
  bool is_closed_ = false;
  instant next_sweep_;
  instant next_retry_line_;
};

} // namespace weir::detail
