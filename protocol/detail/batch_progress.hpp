// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <utility>

namespace weir::detail {

/// How far one receiver has come with one batch. The receiver's threads write it, and the sender reads it.
class batch_progress {
public:
  /// The batch is about to go to an actor, in a message that has a `message_guard`.
  void watch(std::function<bool()> receiver_lives) {
    receiver_lives_ = std::move(receiver_lives);
    bits_ |= watched;
  }

  /// The receiver takes a record.
  void advance() {
    if ((bits_.load(std::memory_order_relaxed) & (begun | moved)) != (begun | moved)) // Most calls only read.
      bits_ |= begun | moved;
  }

  /// Whether the receiver has taken a record, or left its handler, since the last call.
  bool take_movement() { return (bits_.fetch_and(~moved) & moved) != 0; }

  [[nodiscard]] bool is_watched() const { return (bits_ & watched) != 0; }
  [[nodiscard]] bool is_begun() const { return (bits_ & begun) != 0; }

  /// Whether its message is still in the mailbox, or in the handler.
  [[nodiscard]] bool is_held() const { return (bits_ & (watched | left)) == watched; }

  /// Whether its message is held, or was when the receiver ended.
  [[nodiscard]] bool is_unfinished() const { return (bits_ & (watched | returned)) == watched; }

private:
  friend class message_guard;

  static constexpr unsigned watched = 1;
  static constexpr unsigned begun = 2;
  static constexpr unsigned moved = 4;
  static constexpr unsigned left = 8;
  static constexpr unsigned returned = 16;

  void leave() { bits_ |= moved | left | (receiver_lives_() ? returned : 0); }

  std::atomic<unsigned> bits_ = 0;
  std::function<bool()> receiver_lives_;
};

/// Part of the batch inside a message. CAF destroys a message when its handler has returned, so the guard's end tells
/// the sender of that. A copy or a move of the batch leaves the guard behind.
class message_guard {
public:
  message_guard() = default;
  message_guard(const message_guard& /*other*/) noexcept {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies nothing.
  message_guard& operator=(const message_guard& /*other*/) noexcept { return *this; }
  ~message_guard() { release(); }

  /// Does nothing unless `progress` is watched.
  void arm(const std::shared_ptr<batch_progress>& progress) {
    if (progress && progress->is_watched())
      progress_ = progress;
  }

  /// For a receiver that goes on with the batch outside its handler.
  void take_from(message_guard& other) {
    release();
    progress_ = std::move(other.progress_);
  }

  void release() {
    if (const auto progress = std::exchange(progress_, nullptr))
      progress->leave();
  }

private:
  std::shared_ptr<batch_progress> progress_;
};

} // namespace weir::detail
