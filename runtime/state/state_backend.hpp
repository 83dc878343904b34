// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state/entry_reader.hpp>
#include <weir/protocol/position.hpp>

#include <set>

namespace weir::detail {

/// Holds one partition's entries on this machine. It is only a cache of the checkpoint store.
///
/// One thread at a time writes, while others read. A reader may see part of a write. After a crash, a backend has some
/// first part of the writes that it was given, each of them whole. Every failure is `errc::client_failed`.
class state_backend : public entry_reader {
public:
  /// Applies entries and deletions, which are in their packed form and in order, and sets the position.
  virtual expected<void> write(std::string_view entries, std::string_view position) = 0;

  /// Does the same, unless it would have to wait for the backend's work in the background. Returns whether it has.
  virtual expected<bool> try_write(std::string_view entries, std::string_view position) {
    return write(entries, position).map([] { return true; });
  }

  /// What the last write has set, or an empty text.
  [[nodiscard]] virtual expected<std::string> position() const = 0;
};

/// Makes the backends of one region in one process. Any thread may use it, and it outlives them.
class backend_factory {
public:
  virtual ~backend_factory() = default;

  /// Opens what is left of the partition's last backend, which must be closed. If nothing is, the new one is empty.
  virtual expected<std::unique_ptr<state_backend>> open(const topic_partition& source) = 0;

  /// Deletes what is left of the partition's last backend, which must be closed.
  virtual expected<void> remove(const topic_partition& source) = 0;

  /// Does the same for all partitions but these and those that are open, also for those of earlier processes.
  virtual void remove_all_but(const std::set<topic_partition>& sources) = 0;

  /// Leaves what the backends have written to another process, and opens no more. They must all be closed.
  virtual void close() = 0;
};

/// What a factory for a `local_directory` is made from.
struct backend_setup {
  std::string path;
  std::string region;
  std::size_t memory = 0; ///< The bytes that all its backends share.
};

std::unique_ptr<state_backend> make_memory_backend();
std::unique_ptr<backend_factory> make_memory_factory();

} // namespace weir::detail
