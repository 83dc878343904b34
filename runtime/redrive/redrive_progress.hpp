// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/types.hpp>
#include <weir/runtime/offsets/offset_ranges.hpp>
#include <weir/runtime/redrive/letter_choice.hpp>

namespace weir::detail {

/// Which letters of one partition are done: sent back, or passed over on request. It is kept in a group's commit.
///
/// All before the position are done. Beyond it, it has the choices that were sent and the offsets that each has
/// covered. Unlike a list of the letters, that does not grow with their number.
class redrive_progress {
public:
  /// Begins without a commit.
  redrive_progress(offset beginning, bool is_in_doubt) : position_{beginning}, is_in_doubt_{is_in_doubt} {}

  /// Another program's commit stands for its position alone. Fails if the metadata is damaged, or of a later version.
  static expected<redrive_progress> read(const stored_commit& stored);

  /// Whether a redrive has made the commit, in whatever version.
  static bool is_in(const stored_commit& stored);

  [[nodiscard]] stored_commit to_commit() const;

  [[nodiscard]] offset position() const { return position_; }

  /// Nothing from this offset on is done.
  [[nodiscard]] offset limit() const;

  /// Whether letters may have been sent under a commit that Kafka has forgotten.
  [[nodiscard]] bool is_in_doubt() const { return is_in_doubt_; }
  void end_doubt() { is_in_doubt_ = false; }

  [[nodiscard]] bool is_done(const raw_message& letter) const;

  /// Notes that the letters of the choice are done, from `from` to before `to`.
  void note_done(const letter_choice& choice, offset from, offset to);

  /// Notes that all letters before `to` are done.
  void advance(offset to);

private:
  struct part {
    letter_choice choice;
    offset_ranges offsets{};
  };

  offset position_;
  bool is_in_doubt_;
  std::vector<part> parts_;
};

} // namespace weir::detail
