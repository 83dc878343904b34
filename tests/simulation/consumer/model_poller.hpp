// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "world.hpp"

#include <weir/runtime/consumer/poller_core.hpp>
#include <weir/runtime/consumer/poller_report.hpp>

namespace weir::test::simulated {

/// The actor that handles a process's batches, one after the other.
struct model_receiver {
  enum class verdict : std::uint8_t { done, fail, retry_from };

  channel mailbox;
  std::deque<verdict> planned{}; ///< For the next batches.
};

/// Stands where the poller's actor does, around a real `poller_core`. It checks what the core sends.
class model_poller final : private detail::poller_port, public std::enable_shared_from_this<model_poller> {
public:
  using report_handler = std::function<void(const detail::poller_report&, const expected<void>& outcome)>;

  model_poller(world& shared, detail::poller_parts parts, shared_client client, model_receiver& receiver,
               report_handler on_end);

  /// Connects the waker, and attaches the receiver.
  void begin();

  /// Sends the poller a message, which a poll follows. A poller that has ended drops the message.
  void post(std::function<void(detail::poller_core&)> message);

  /// Tells the ledger of the seeks in a change that the poller is about to apply.
  void note_seeks(const detail::desired_state_change& wanted);
  void note_crash();

  /// The poller's thread gets no time for so long.
  void stall(duration length) { mailbox_.hold(length); }

  [[nodiscard]] model_client& client() const { return *client_; }

  /// The poller whose code is running, so that a line of the log can be put down to it.
  static inline model_poller* running = nullptr;

private:
  /// What has been sent of a partition since it was assigned.
  struct run {
    bool is_announced = false; ///< The listener has answered `assigned`, and has been told nothing since.
    weir::epoch epoch{};
    std::uint64_t sequence = 0;
    offset last = no_offset;
  };

  void deliver(detail::receiver_id receiver, detail::request_id sent, const detail::packed_batch& batch) override;
  void announce(const assignment_event& event, std::chrono::milliseconds timeout,
                std::function<void(const expected<start_offsets>&)> then) override;
  void produce(record_set records, detail::completion then) override;
  void tell_region(detail::source_event next) override;

  void poll_once();
  void check_order(const detail::packed_batch& batch);
  void handle(detail::request_id sent, const detail::packed_batch& batch);
  void note_announcement(const assignment_event& event);
  void note_unclean_end();

  world* world_;
  shared_client client_;
  model_receiver* receiver_;
  report_handler on_end_;
  std::size_t index_;
  channel mailbox_;
  std::map<std::int32_t, run> runs_;
  std::set<std::int32_t> assigned_;
  instant alarm_ = detail::never;
  bool has_ended_uncleanly_ = false;
  detail::poller_core core_;
};

} // namespace weir::test::simulated
