// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/closer.hpp>
#include <weir/runtime/consumer/poller_parts.hpp>
#include <weir/runtime/consumer/topic_watch.hpp>

namespace weir::detail {

/// A poller without its actor. No call blocks, and a `turn` must follow every call that changes something.
class poller_core final : private flow_effects {
public:
  poller_core(poller_parts parts, poller_port& port);
  poller_core(const poller_core&) = delete;
  poller_core& operator=(const poller_core&) = delete;
  ~poller_core() override;

  /// The first receiver starts the reading.
  void add_receiver(receiver_id receiver);
  void remove_receiver(receiver_id receiver, const std::string& reason);
  void answer(ticket sent, const std::optional<std::string>& failure);
  void commit(milliseconds timeout, completion then);
  void stop(milliseconds timeout);

  /// Does a bounded amount of work. Returns when the next turn is due, unless the bell rings first.
  instant turn();

  /// Once it has ended, this is how things stood at the last commit.
  [[nodiscard]] consumer_status status();

  /// Whether `until_end` has nothing left to do for the present assignment.
  [[nodiscard]] bool is_finished() const;
  [[nodiscard]] bool has_ended() const { return phase_ == phase::ended; }
  [[nodiscard]] const expected<void>& outcome() const { return outcome_; }
  [[nodiscard]] doorbell& bell() const { return *bell_; }

private:
  enum class phase : std::uint8_t { waiting, running, stopping, closing, ended };

  void deliver(receiver_id receiver, ticket sent, const packed_batch& batch) override;
  void start_fetching(const topic_partition& source, offset from) override;
  void stop_fetching(const topic_partition& source) override;
  void settled(const topic_partition& source, const settlement& result) override;

  instant work();
  void serve_clients();
  void follow_group(const assignment_event& event);
  void absorb(kafka::fetched next);
  instant await_close();
  void explain_stall(partition_status& partition) const;

  std::shared_ptr<doorbell> bell_;
  connections connections_;
  std::size_t budget_;
  flow flow_;
  poller_context context_;
  assignment assignment_;
  topic_watch watch_;
  phase phase_ = phase::waiting;
  bool has_assignment_ = false; ///< The group's last word was an assignment.
  instant next_service_;
  instant stop_by_ = never;
  std::string connection_problem_;
  std::map<topic_partition, std::string> fetch_problems_;
  std::vector<partition_status> last_partitions_;
  expected<void> outcome_;
  std::optional<closer> closer_;
};

} // namespace weir::detail
