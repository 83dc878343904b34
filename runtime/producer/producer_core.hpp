// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/commands.hpp>
#include <weir/runtime/base/logger.hpp>
#include <weir/runtime/base/side_thread.hpp>
#include <weir/runtime/producer/produce_request.hpp>
#include <weir/runtime/producer/topic_limits.hpp>

#include <list>

namespace weir::detail {

/// A producer without its actor. It blocks only in interceptors. The caller must call `poll_once` after `stop`, and
/// whenever `needs_poll` is true.
///
/// Sets are sent in the order of their arrival. Up to `memory_budget` bytes are in flight, and as many again may wait;
/// further sets are refused. A set also waits until its topics have been looked up, and
/// a schema registry has given the ids of its schemas. A record beyond its topic's
/// `topic_limits` is sent while no other is under way, so that Kafka's refusal takes no sound record with it.
class producer_core {
public:
  /// `client` calls `wakeup` when it has results. `group` is the consumer's, for transactions.
  producer_core(producer_settings options, std::shared_ptr<kafka::sender> client, std::shared_ptr<waker> wakeup,
                std::string group);
  producer_core(const producer_core&) = delete;
  producer_core& operator=(const producer_core&) = delete;
  ~producer_core();

  /// With `is_bounded`, the sender keeps to a budget of its own, and is not refused.
  void submit(record_set records, bool is_bounded, produce_handler then);
  void count_partitions(const std::string& topic, std::function<void(const expected<std::int32_t>&)> then);
  void transact(transaction_step step, completion then);
  void reconnect(const update_brokers_request& wanted, completion then);
  void reconnect(const update_credentials_request& wanted, completion then);

  /// Begins to stop. The producer delivers its records until the deadline, or aborts its transaction.
  void stop(milliseconds timeout);

  instant poll_once();
  [[nodiscard]] bool needs_poll() const { return !finished_.empty() || schema_wait_.has_value(); }

  [[nodiscard]] bool has_ended() const { return phase_ == phase::ended; }
  /// Whether the producer has delivered all the records that it had when it was told to stop.
  [[nodiscard]] const expected<void>& outcome() const { return outcome_; }

private:
  enum class phase : std::uint8_t { running, stopping, closing, ended };

  struct job {
    std::unique_ptr<produce_request> records;
    produce_handler then;
    instant arrived;
    bool needs_framing = false; ///< Until that is done, `records` has not been prepared.
  };
  using job_list = std::list<job>;

  /// New settings, which take effect once the old client has finished its records.
  struct replacement {
    settings connection;
    instant deadline;
    completion then;
  };

  /// The first waiting set lacks the id of a schema.
  struct schema_wait {
    instant since;
    instant next_look;
    bool is_reported = false;
  };

  struct failed_lookup {
    error reason;
    instant began;
  };

  template <class Check>
  void check_and_replace(Check check, completion then);
  void run_step(transaction_step step, completion then);
  void abort_sent();
  void report_buffer(std::size_t bytes);
  void answer_finished();
  void answer(job_list::iterator done, const std::optional<error>& cause);
  void refuse_first_waiting(produce_result result);
  void note_failure(const error& reason);
  expected<void> replace_client(settings connection);
  void close();

  // These are in producer_admission.cpp.
  void admit();
  /// Whether the first waiting set may be sent. If not, it has been refused or waits for something that is under way.
  bool may_send_first_waiting();
  /// Completes the local frames of the first waiting set, if it has any, and prepares it. Returns as the above does.
  bool frame_first_waiting();
  /// Sends as much of the set as may go now, and returns whether later sets may follow.
  bool send_more(produce_request& records);
  void look_up(const std::string& topic);
  void open_transactions(transaction_step step, completion then);
  void set_topic_limits(const std::string& topic, const std::optional<kafka::topic_config>& config);
  void revise_limits(const std::string& topic, const produce_result& result);
  void limit_batches(std::int64_t bytes);
  [[nodiscard]] milliseconds delivery_timeout() const;

  [[nodiscard]] bool is_transactional() const { return options_.connection.properties.contains("transactional.id"); }

  producer_settings options_;
  std::string group_;
  logger log_;
  std::shared_ptr<waker> wakeup_;
  std::unique_ptr<side_thread> side_thread_;
  job_list waiting_;
  job_list sent_;
  std::vector<job_list::iterator> finished_;
  std::map<topic_partition, std::vector<job_list::iterator>> late_; ///< Timed out, and being diagnosed.
  produce_request* sending_ = nullptr;          ///< The last of `sent_`, while later sets must wait for it.
  std::optional<addressed_record> lone_record_; ///< The record of `sending_` that is in flight alone.
  std::map<std::string, topic_limits, std::less<>> topics_;
  std::map<std::string, failed_lookup> failed_lookups_;
  std::int64_t batch_bytes_;        ///< The `batch.size` of the next client.
  std::int64_t client_batch_bytes_; ///< The `batch.size` of `client_`.
  std::size_t waiting_bytes_ = 0;
  std::size_t sent_bytes_ = 0;
  std::size_t reported_bytes_ = 0;
  std::shared_ptr<kafka::sender> client_; // It reads the records of `sent_`, so it is destroyed first.
  std::optional<replacement> replacement_;
  std::optional<schema_wait> schema_wait_;
  std::size_t open_counts_ = 0; ///< Calls of `count_partitions` that are not answered yet.
  bool is_checking_ = false;
  bool is_looking_up_ = false;
  bool has_client_failed_ = false;
  bool has_set_failed_ = false;
  phase phase_ = phase::running;
  instant stop_by_ = never;
  instant close_by_ = never;
  expected<void> outcome_;
};

} // namespace weir::detail
