// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/batch_wrapper.hpp>

namespace weir::detail {

/// A receiver for a thread that is no actor. The blocking `reader` takes its batches from it, one at a time.
class inbox {
public:
  explicit inbox(const caf::actor& control);
  inbox(inbox&&) noexcept;
  inbox& operator=(inbox&&) = delete;
  ~inbox();

  [[nodiscard]] caf::actor handle() const;

  /// Acknowledges the batch held, and waits for another. Gives nothing at the deadline, or if the consumer has ended.
  std::optional<packed_batch> next(std::chrono::steady_clock::time_point deadline);

  /// Acknowledges the batch held, and hands back all later ones unread until the consumer has ended.
  void refuse_rest();

  [[nodiscard]] bool has_ended() const;

private:
  struct state;
  std::unique_ptr<state> state_;
};

} // namespace weir::detail
