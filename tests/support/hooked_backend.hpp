// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/state/state_backend.hpp>

#include <atomic>

namespace weir::test {

/// What a test tells the backends of a `hooked_backends`, and learns from them.
struct backend_hooks {
  std::atomic<int> sound_scans = INT32_MAX; ///< The scan after so many fails, and no other.
  std::atomic<bool> is_stalled = false;
  std::atomic<bool> holds_scans = false;
  std::atomic<bool> is_scan_held = false;
};

/// Makes backends in memory that fail or stall on request.
class hooked_backends final : public detail::backend_factory {
public:
  explicit hooked_backends(backend_hooks& hooks) : hooks_{&hooks} {}

  expected<std::unique_ptr<detail::state_backend>> open(const topic_partition& /*source*/) override {
    return std::make_unique<backend>(*hooks_);
  }

  expected<void> remove(const topic_partition& /*source*/) override { return {}; }
  void remove_all_but(const std::set<topic_partition>& /*sources*/) override {}
  void close() override {}

private:
  class backend final : public detail::state_backend {
  public:
    explicit backend(backend_hooks& hooks) : hooks_{&hooks} {}

    expected<bool> get(std::string_view key, std::string& value) const override { return plain_->get(key, value); }
    [[nodiscard]] expected<std::string> position() const override { return plain_->position(); }

    [[nodiscard]] expected<detail::entry_list> scan(detail::key_range part, std::size_t page_bytes) const override {
      hooks_->is_scan_held = hooks_->holds_scans.load();
      hooks_->holds_scans.wait(true);
      if (hooks_->sound_scans-- == 0)
        return fail(errc::client_failed, "a block is damaged");
      return plain_->scan(part, page_bytes);
    }

    expected<void> write(std::string_view entries, std::string_view reached) override {
      return plain_->write(entries, reached);
    }

    expected<bool> try_write(std::string_view entries, std::string_view reached) override {
      return hooks_->is_stalled ? false : plain_->try_write(entries, reached);
    }

  private:
    backend_hooks* hooks_;
    std::unique_ptr<detail::state_backend> plain_ = detail::make_memory_backend();
  };

  backend_hooks* hooks_;
};

} // namespace weir::test
