// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/sequence_rule.hpp>
#include <weir/runtime/base/logger.hpp>
#include <weir/runtime/resequence/stream_order.hpp>

namespace weir::detail {

/// A resequencer without its actor. It holds the records of batches, and sends them on in runs: records of one batch
/// that are in order as they stand. A batch is answered when all its runs are.
class resequencer_core {
public:
  /// A run shares its batch's `ack_state`. Its `then` may call the batch's `then`, so it must not run once the receiver
  /// of that answer is gone.
  using run_sink = std::function<void(packed_batch run, completion then)>;

  /// The options must have passed `check_resequencing`.
  resequencer_core(const resequence_options& options, sequence_rule rule, run_sink sink);

  void admit(packed_batch batch, completion then, instant now);

  /// Sends all records that are held.
  void flush();

  /// Sends what may go, and returns when the next step is due. While the next stage `is_busy`, no missing record can
  /// come, so the timeouts stand still.
  instant step(instant now, bool is_busy);

private:
  struct input_batch {
    packed_batch batch;
    std::vector<raw_record> records;
    completion then;
    std::size_t open = 1; ///< Records that are not done, and one for `admit`.

    void close(std::size_t count, const expected<void>& outcome = {});
  };

  struct item {
    std::shared_ptr<input_batch> from;
    sort_key key;
  };

  struct last_seen {
    weir::epoch epoch{};
    offset last = no_offset;
  };

  void advance(instant now);
  void take_numbered(std::vector<item> items, const packed_batch& batch);
  void sort_collected();
  void send(const std::vector<item>& released);

  resequence_options options_;
  sequence_rule rule_;
  run_sink sink_;
  std::size_t size_;
  stream_order<item> numbered_;
  std::vector<item> collected_;
  instant collected_due_ = never;
  std::map<topic_partition, last_seen> seen_;
  std::set<std::shared_ptr<ack_state>> ack_states_; ///< Those of all held records, and perhaps others.
  instant clock_;                                   ///< Stands still while the next stage is busy.
  std::optional<instant> running_since_;
};

} // namespace weir::detail
