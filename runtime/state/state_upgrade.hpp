// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state/entry_reader.hpp>
#include <weir/protocol/detail/state/state_schema.hpp>

#include <deque>

namespace weir::detail {

/// Brings one partition's stored state up to the types of the running program, a slice at a time.
///
/// Each slice is made from the last checkpoint and goes into the next, beneath the tasks' changes. The tasks migrate
/// what they read by themselves, so records flow meanwhile. A stage's header says which type its states have, and
/// whether all have that yet.
class state_upgrade {
public:
  /// Reads the stages' headers, and refuses state that the stages cannot use. `schemas` must outlive the result.
  static expected<state_upgrade> begin(const std::vector<state_schema>& schemas, const topic_partition& source,
                                       const entry_reader& state);

  /// Reads about `slice_bytes` more, and adds the changes to `pending`.
  expected<void> advance(const entry_reader& state, std::size_t slice_bytes);

  /// What the next checkpoint must store. It may be null.
  [[nodiscard]] const shared_entries& pending() const { return pending_; }
  void note_stored() { pending_.reset(); }

  [[nodiscard]] bool has_read_all() const { return stages_.empty(); }
  /// Whether `pending` has migrated states, so that it should be stored before more is read.
  [[nodiscard]] bool has_slice() const { return pending_ && has_slice_; }
  [[nodiscard]] std::uint64_t migrated() const { return migrated_; }
  /// Whether some stage has a `migrate` function, which no state needs once `pending` is stored.
  [[nodiscard]] bool has_migrated_all() const { return has_migrate_ && has_read_all(); }

private:
  struct unread_stage {
    const state_schema* schema;
    std::string from;
    bool checks; ///< No complete header has vouched for the states of the present version.
  };

  expected<void> add_stage(const state_schema& schema, const entry_reader& state);
  expected<void> upgrade(const unread_stage& stage, const entry_view& entry, entry_list& slice);
  void set_header(const state_schema& schema, bool is_complete);

  std::deque<unread_stage> stages_;
  shared_entries pending_;
  bool has_slice_ = false;
  bool has_migrate_ = false;
  std::uint64_t migrated_ = 0;
};

} // namespace weir::detail
