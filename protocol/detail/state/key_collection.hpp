// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state/task_entries.hpp>

namespace weir::detail {

/// The map or list of one key, as bytes, while one record is handled. Each element has an entry of its own, and the
/// key's entry has the size. Its calls throw `state_failure`.
class key_collection {
public:
  using visitor = std::function<bool(std::string_view element, std::string_view bytes)>;

  key_collection(task_entries& entries, std::optional<std::string_view> key);

  [[nodiscard]] task_context& context() const { return entries_->context(); }
  [[nodiscard]] std::uint64_t size() const { return head_.size; }
  /// The number of a list's first element.
  [[nodiscard]] std::uint64_t first() const { return head_.first; }
  void set_first(std::uint64_t number) { head_.first = number; }

  /// The bytes last until the next call.
  [[nodiscard]] std::optional<std::string_view> get(std::string_view element);
  void put(std::string_view element, std::string_view bytes);
  bool erase(std::string_view element);
  void clear();
  void scan(std::string_view from, std::optional<std::string_view> until, const visitor& visit);

  /// Stores the size and the lower bound. It must follow the changes and scans.
  void finish();

  /// Whether the key may still be as Kafka has it, and not as the interceptors give it.
  [[nodiscard]] bool has_raw_key() const { return stored_.size > 0 && !stored_.is_intercepted; }
  void move_to(key_collection& target);

private:
  struct head {
    std::uint64_t size = 0;
    std::uint64_t first = 0;
    bool is_intercepted = false;
    std::string lowest; ///< No element is before it, so a scan need not walk over the deletions there.

    friend bool operator==(const head&, const head&) = default;
  };

  task_entries* entries_;
  std::string key_;
  std::string value_;
  head stored_;
  head head_;
  std::uint64_t puts_ = 0;
};

} // namespace weir::detail
