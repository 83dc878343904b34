// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/state/backend_position.hpp>
#include <weir/runtime/state/fair_mutex.hpp>
#include <weir/runtime/state/state_backend.hpp>

#include <atomic>

namespace weir::detail {

/// One partition's state in this process, as of a complete checkpoint. It outlasts resets, so that they only have to
/// drop what the tasks hold. A `state_lease` changes it, and queries read it.
class local_state {
public:
  enum class status : std::uint8_t { released, restoring, served };

  local_state(topic_partition source, std::shared_ptr<backend_factory> factory)
      : source_{std::move(source)}, factory_{std::move(factory)} {}

  [[nodiscard]] status present_status() const { return static_cast<status>(lease_ % status_count); }

  using visitor = std::function<expected<void>(const checkpoint_mark&, const entry_reader&)>;

  /// Calls `visit` with the last checkpoint and its entries, which stay as they are meanwhile. Fails with
  /// `errc::try_later` unless the state is served.
  expected<void> read(const visitor& visit) const;

  /// Closes the backend, and waits for the calls that use it. With `is_final`, no lease can open it again.
  void close(bool is_final);

private:
  friend class state_lease;
  class locked_reader;

  static constexpr std::uint64_t status_count = 4;

  /// The caller has a lock on `reading_` for these two.
  expected<bool> get(std::string_view key, std::string& value) const;
  [[nodiscard]] expected<entry_list> scan(key_range range, std::size_t page_bytes) const;
  /// Has the next lease rebuild the backend.
  [[nodiscard]] error note_damage(const error& cause) const;

  topic_partition source_;
  std::shared_ptr<backend_factory> factory_;
  std::atomic<std::uint64_t> lease_ = 0; ///< The last lease's number times `status_count`, plus its status.
  std::atomic<std::uint64_t> generation_ = 0;
  mutable std::atomic<bool> is_damaged_ = false;

  mutable std::mutex backoff_mutex_;
  std::string backoff_cause_;

  std::mutex writing_;         ///< It is taken first. Whoever changes the members below has both.
  mutable fair_mutex reading_; ///< Writing to the backend does not need it.
  std::unique_ptr<state_backend> backend_;
  shared_entries applying_; ///< The changes of `mark_` that the backend may not have yet.
  std::optional<checkpoint_mark> mark_;
  std::atomic<bool> is_closed_ = false;
};

/// The right to use a `local_state` for one epoch. A later lease ends it, and its calls then fail, so neither a task of
/// an old epoch nor a poller that has lost the partition can read or change what the new holder has.
class state_lease final : public checkpoint_reader {
public:
  /// It does not block.
  explicit state_lease(std::shared_ptr<local_state> state);

  [[nodiscard]] const topic_partition& source() const { return state_->source_; }

  /// Says what this lease is to queries. It does not block.
  void set_status(local_state::status next) const;

  /// Tells queries why the restore does not begin yet. An empty cause takes that back, and so does a later lease.
  void set_backoff_cause(std::string cause) const;

  /// Whether it has neither been released nor ended by a later lease.
  [[nodiscard]] bool is_held() const;
  /// Fails unless it is held, and the state is not closed.
  [[nodiscard]] expected<void> check_held() const;
  /// Fails if another poller has taken the state, or if any read of it has failed. Only a reset mends either.
  [[nodiscard]] expected<void> check_sound() const;

  expected<bool> get(std::string_view key, std::string& value) const override;
  [[nodiscard]] expected<entry_list> scan(key_range range, std::size_t page_bytes) const override;
  [[nodiscard]] std::uint64_t generation() const override { return state_->generation_; }

  struct opened {
    chain_cursor next;   ///< The first chunk that the backend lacks.
    std::string dropped; ///< Why what the backend held was dropped, if it was.
  };

  /// Opens the backend, and empties it unless what it holds belongs to `chain`. The calls below may follow, one at a
  /// time.
  expected<opened> open(const run_list& chain, const std::set<stage_id>& removed);
  /// Applies the next chunk of the chain; no entries, if the run has no chunks.
  expected<void> load(const run_info& run, std::uint32_t chunk, std::string_view entries);
  /// Shows readers a complete checkpoint, and then gives the backend its changes, which may be null.
  expected<void> apply(const checkpoint_mark& mark, const shared_entries& changes);

private:
  [[nodiscard]] expected<chain_cursor> reuse(const run_list& chain);
  expected<void> write(std::string_view entries);
  expected<void> change(const std::function<void()>& action);

  std::shared_ptr<local_state> state_;
  std::uint64_t number_ = 0;
  backend_position position_;
};

} // namespace weir::detail
