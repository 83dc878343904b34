// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "journal.hpp"
#include "model_topic.hpp"

namespace weir::test::simulated {

/// Knows of each record whether it still has to be handled, and how often it may be. It starts from exactly once, and
/// each fault relaxes that only as far as docs/concepts.md does.
class ledger {
public:
  /// `max_lost` is what a crash may lose of a partition under at-most-once. It is 0 under at-least-once.
  ledger(const model_topic& topic, journal& notes, std::int64_t max_lost)
      : topic_{&topic}, notes_{&notes}, max_lost_{max_lost} {}

  /// Gives the id of the record that is appended next.
  std::size_t add(std::int32_t partition, bool is_control_record);

  /// Some client has that position, so it cannot be expected to see what a truncation puts before it.
  void note_position(std::int32_t partition, std::int64_t position);
  void note_new_topic();
  /// The log is about to lose its records from there on.
  void note_truncation(std::int32_t partition, std::int64_t from);

  /// `is_owner` is false for a member that has not heard yet that the group has dropped it.
  void note_handled(std::int32_t partition, std::int64_t at, std::size_t id, bool is_owner);
  void check_committed_before_delivery(std::int32_t partition, std::int64_t at, std::size_t id);

  /// Kafka has stored a commit of Weir's.
  void note_commit(std::int32_t partition, std::int64_t position);
  void note_foreign_commit(std::int32_t partition, std::int64_t position);

  /// The owner knows that it has to go back. That holds unless it ends before it could commit.
  void note_rewind(std::int32_t partition, std::int64_t position);

  /// A crash, an expulsion, or a revocation that Weir reported as failed. The next start lies between the two offsets.
  void note_unclean_end(std::int32_t partition, std::int64_t lowest, std::int64_t highest);

  void allow_again(std::int32_t partition, std::int64_t from);
  void excuse(std::int32_t partition, std::int64_t before, std::int64_t from = 0);

  /// The first offset whose record still has to be handled.
  [[nodiscard]] std::optional<std::int64_t> first_owed(std::int32_t partition) const;

private:
  enum class obligation : std::uint8_t {
    none,
    provisional, ///< The obligation lapses at an unclean end.
    eventual,    ///< A commit that was meant for another log may pass it for a while.
    firm,        ///< Under at-least-once, no commit may pass it.
  };

  struct entry {
    obligation owed = obligation::firm;
    int allowed = 1;
    bool was_committed = false;
  };

  template <class Action>
  void for_each(std::int32_t partition, std::int64_t from, std::int64_t before, Action visit);

  const model_topic* topic_;
  journal* notes_;
  std::int64_t max_lost_;
  std::vector<entry> entries_; ///< By id.
  std::array<std::int64_t, partition_count> furthest_{};
};

} // namespace weir::test::simulated
