// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/commands.hpp>
#include <weir/runtime/logger.hpp>
#include <weir/runtime/producer/shipment.hpp>
#include <weir/runtime/threads/side_thread.hpp>

#include <list>

namespace weir::detail {

/// A producer without its actor. Only interceptors may block it, and a `turn` must follow `stop`, and any call after
/// which it `needs_turn`.
///
/// Sets are sent in the order of their arrival. Those beyond `memory_budget` wait; as much again may, and more is
/// refused.
class producer_core {
public:
  /// `client` rings `bell`. `group` is the consumer's, for transactions.
  producer_core(producer_settings options, std::shared_ptr<kafka::sender> client, std::shared_ptr<doorbell> bell,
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

  /// Delivers what it has, until the deadline. A transaction is aborted instead.
  void stop(milliseconds timeout);

  instant turn();
  [[nodiscard]] bool needs_turn() const { return !finished_.empty(); }

  [[nodiscard]] bool has_ended() const { return phase_ == phase::ended; }
  /// Whether all was delivered that it had when it was told to stop.
  [[nodiscard]] const expected<void>& outcome() const { return outcome_; }

private:
  enum class phase : std::uint8_t { running, stopping, closing, ended };

  struct job {
    std::unique_ptr<shipment> records;
    produce_handler then;
  };
  using job_list = std::list<job>;

  /// New settings, which wait for the records that the old client has.
  struct replacement {
    settings connection;
    instant deadline;
    completion then;
  };

  template <class Check>
  void check_and_replace(Check check, completion then);
  void admit();
  void report_buffer(std::size_t bytes);
  void answer_finished();
  void answer(job_list::iterator done, const std::optional<error>& cause);
  void replace_client(replacement wanted);
  void close();
  [[nodiscard]] bool is_transactional() const { return options_.connection.properties.contains("transactional.id"); }

  producer_settings options_;
  std::string group_;
  logger log_;
  std::shared_ptr<doorbell> bell_;
  std::unique_ptr<side_thread> side_;
  job_list waiting_;
  job_list sent_;
  std::vector<job_list::iterator> finished_;
  std::map<topic_partition, std::vector<job_list::iterator>> late_; ///< They wait for a diagnosis.
  std::size_t waiting_bytes_ = 0;
  std::size_t sent_bytes_ = 0;
  std::size_t reported_bytes_ = 0;
  std::shared_ptr<kafka::sender> client_; // It reads the records of `sent_`, so it goes before them.
  std::optional<replacement> replacement_;
  bool is_checking_ = false;
  phase phase_ = phase::running;
  instant stop_by_ = never;
  expected<void> outcome_;
};

} // namespace weir::detail
