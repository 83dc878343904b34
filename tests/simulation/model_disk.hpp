// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model_store.hpp"

#include <weir/runtime/state/backend_position.hpp>
#include <weir/runtime/state/state_backend.hpp>

namespace weir::test {

/// The state directory of one machine. It outlasts the machine's processes, and has the writes to each backend.
struct model_disk {
  std::map<topic_partition, std::vector<std::pair<std::string, std::string>>> writes;
  bool fails_next_write = false;
};

/// Makes memory backends that begin with what a `model_disk` has.
class model_backends final : public detail::backend_factory {
public:
  /// Without `checks_ancestry`, a backend claims that its state is the store's own of the same depth.
  model_backends(model_disk& disk, model_store& store, bool checks_ancestry)
      : disk_{&disk}, store_{&store}, checks_ancestry_{checks_ancestry} {}

  expected<std::unique_ptr<detail::state_backend>> open(const topic_partition& source) override {
    return std::make_unique<backend>(*this, source);
  }

  expected<void> remove(const topic_partition& source) override {
    ++store_->events["rebuilt"];
    disk_->writes.erase(source);
    return {};
  }

  void remove_all_but(const std::set<topic_partition>& /*sources*/) override {}
  void close() override {}

private:
  class backend final : public detail::state_backend {
  public:
    backend(model_backends& factory, topic_partition source) : factory_{&factory}, source_{std::move(source)} {
      const auto& writes = factory.disk_->writes[source_];
      factory.store_->events["reopened"] += writes.empty() ? 0U : 1U;
      for (const auto& [entries, position] : writes)
        std::ignore = inner_->write(entries, position);
    }

    expected<bool> get(std::string_view key, std::string& value) const override { return inner_->get(key, value); }

    [[nodiscard]] expected<detail::entry_list> scan(detail::key_range range, std::size_t page_bytes) const override {
      return inner_->scan(range, page_bytes);
    }

    expected<void> write(std::string_view entries, std::string_view position) override {
      if (std::exchange(factory_->disk_->fails_next_write, false))
        return fail(errc::client_failed, "the disk is full");
      factory_->disk_->writes[source_].emplace_back(entries, position);
      return inner_->write(entries, position);
    }

    [[nodiscard]] expected<std::string> position() const override {
      auto claimed = detail::decode_position(inner_->position().value());
      if (factory_->checks_ancestry_ || !claimed)
        return inner_->position();
      const auto& stored = factory_->store_->rows[source_];
      for (const auto& run : stored.chain(stored.newest().state))
        for (auto* state : {&claimed->whole, &claimed->reached})
          if (state->depth == run.result().depth)
            *state = run.result();
      return detail::encode_position(*claimed);
    }

  private:
    model_backends* factory_;
    topic_partition source_;
    std::unique_ptr<detail::state_backend> inner_ = detail::make_memory_backend();
  };

  model_disk* disk_;
  model_store* store_;
  bool checks_ancestry_;
};

} // namespace weir::test
