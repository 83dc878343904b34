// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/ack_state.hpp>
#include <weir/protocol/detail/batch_progress.hpp>
#include <weir/runtime/base/time.hpp>

#include <map>
#include <optional>
#include <vector>

namespace weir::detail {

/// Names one sending of one batch to one receiver.
enum class request_id : std::uint64_t {};

/// Narrows the cause of a batch's failure by what its receiver had done with it. A batch that was never begun is
/// `unread`, and one that was `lost` inside its own handler has `failed`.
failure_cause narrow_cause(failure_cause cause, const batch_progress& progress);

/// The batches that one receiver has not answered, and which of them are late.
///
/// A batch's time starts anew whenever the receiver takes one of its records, or moves on with an earlier batch.
/// A late batch expires only if sending it again could help, which it cannot while the receiver still has it in its
/// mailbox, in its handler, or unread in a queue.
class reply_deadlines {
public:
  struct late_batch {
    request_id sent{};
    std::optional<failure_cause> expiry; ///< Empty while the receiver still has the batch.
  };

  /// Request ids must rise. Once the batch is sent, only its copies may share `progress`.
  void add(request_id sent, std::shared_ptr<batch_progress> progress, instant now);

  /// The request must be open.
  std::shared_ptr<batch_progress> remove(request_id sent, instant now);

  /// Gives the late batches. The caller removes those that have expired.
  std::vector<late_batch> check(instant now, milliseconds timeout);

  [[nodiscard]] bool empty() const { return open_.empty(); }

private:
  struct entry {
    std::shared_ptr<batch_progress> progress;
    instant since;
    /// The last batch sent when this one's time ran out. The reply may be queued behind that batch.
    std::optional<request_id> last_in_mailbox{};
    instant spared_until{};
    bool is_excused = false; ///< An earlier batch has expired, and may have held it up.
    bool has_expired = false;
  };

  std::map<request_id, entry> open_;
};

} // namespace weir::detail
