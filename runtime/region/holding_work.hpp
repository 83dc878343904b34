// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/work.hpp>
#include <weir/runtime/base/time.hpp>

namespace weir::detail {

/// Work that keeps records back, and sends them on in its own time. It answers a batch, with no records, when its
/// successors have handled all of that batch. So `drain` only has to send what is held.
class holding_work : public task_work {
public:
  /// Sends some records of a batch, with its `ack_state`. `then` runs when they are handled, unless the epoch ends
  /// first.
  using emitter = std::function<void(const packed_batch& run, std::function<void()> then)>;

  void connect(emitter next) { emit_ = std::move(next); }

  /// Must follow each message. Returns when the next step is due.
  virtual instant step(instant now, bool is_busy) = 0;

protected:
  void emit(const packed_batch& run, std::function<void()> then) const { emit_(run, std::move(then)); }

private:
  emitter emit_;
};

} // namespace weir::detail
