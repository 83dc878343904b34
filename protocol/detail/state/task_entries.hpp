// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state/state_schema.hpp>
#include <weir/protocol/detail/work.hpp>

#include <stdexcept>

namespace weir::detail {

/// Leaves a handler, or the handling of a batch.
struct state_failure : std::runtime_error {
  explicit state_failure(fault problem)
      : std::runtime_error{problem.reason.message}, cause{std::make_shared<const fault>(std::move(problem))} {}

  std::shared_ptr<const fault> cause; ///< It is shared, so that copying the exception cannot throw.
};

/// What one task's state shares among its partitions.
struct task_context {
  state_schema schema;
  std::size_t added_bytes = 0;  ///< By how much its memory has grown since the last capture.
  std::size_t record_bytes = 0; ///< The size of the present records, as a guess at the size of a new state.
  bool is_intercepted = false;  ///< Interceptors have made the keys of the present records.
  /// It fails the batch even if a handler has caught the exception, and is not laid on any record.
  std::optional<fault> failure{};

  [[noreturn]] void fail_with(error reason, failure_class kind);

  /// Fails if the entry is too large to be stored.
  void check_size(const entry_view& entry);

  /// Gives the bytes of an entry's value in the stage's present version. They last until the next call.
  std::string_view state_bytes(std::string_view value);

  std::string migrated{};
};

/// One task's view of one partition's entries. It reads its own changes first, then those that it has captured, and
/// then the last complete checkpoint. Its calls throw `state_failure`.
class task_entries {
public:
  task_entries(task_context& context, std::shared_ptr<const checkpoint_reader> checkpoint)
      : context_{&context}, checkpoint_{std::move(checkpoint)} {}

  [[nodiscard]] task_context& context() const { return *context_; }

  bool get(std::string_view key, std::string& value);
  /// Calls `visit` for each entry of the range until that returns false. It may change entries.
  void visit(key_range range, const std::function<bool(const entry_view&)>& visit);

  /// Sets or deletes an entry, and returns whether there was one.
  bool put(const entry_view& entry);

  /// Sets an entry that is known to be missing, or deletes one that a visit has just given. Neither reads the
  /// checkpoint, and `undo` takes neither back.
  void insert(std::string_view key, std::string_view value);
  void erase(const entry_view& visited);

  /// `undo` takes back the changes since the last call of this.
  void keep_changes() { undo_.clear(); }
  void undo();

  /// Gives the changes since the last capture, together with `others`, which a cache in front has kept to itself.
  shared_entries capture(entry_list others = {});

private:
  struct change {
    std::optional<std::string> value;
    std::size_t stored_bytes = 0; ///< The live bytes of the entry that it replaces.
  };

  static constexpr std::size_t node_bytes = 160;

  bool get_captured(std::string_view key, std::string& value);
  /// Gives null once the checkpoint has the captured changes.
  const entry_list* captured();

  task_context* context_;
  std::shared_ptr<const checkpoint_reader> checkpoint_;
  std::map<std::string, change, std::less<>> changes_;
  std::vector<std::pair<std::string, std::optional<change>>> undo_;
  shared_entries captured_;
  std::uint64_t captured_in_ = 0; ///< The checkpoint's generation at that capture.
};

} // namespace weir::detail
