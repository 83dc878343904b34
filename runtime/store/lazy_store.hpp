// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/store.hpp>

#include <functional>
#include <memory>

namespace weir::detail {

/// Opens a store when it is first used, on that thread, and again until that succeeds.
class lazy_store final : public checkpoint_store {
public:
  using opener = std::function<expected<std::unique_ptr<checkpoint_store>>()>;

  explicit lazy_store(opener open) : open_{std::move(open)} {}

  expected<std::map<topic_partition, tenancy>> take(const std::set<topic_partition>& sources) override {
    return ready().and_then([&] { return store_->take(sources); });
  }

  expected<void> write(const std::map<topic_partition, partition_update>& updates, timestamp time,
                       checkpoint_status status) override {
    return ready().and_then([&] { return store_->write(updates, time, status); });
  }

  expected<void> settle(const std::map<topic_partition, owner_number>& owners, bool counts) override {
    return ready().and_then([&] { return store_->settle(owners, counts); });
  }

  expected<std::map<topic_partition, std::vector<checkpoint_mark>>> list() override {
    return ready().and_then([&] { return store_->list(); });
  }

  expected<partition_states> read(const topic_partition& source, checkpoint_number number) override {
    return ready().and_then([&] { return store_->read(source, number); });
  }

  expected<void> rewind(const std::map<topic_partition, rewind_target>& targets, timestamp time) override {
    return ready().and_then([&] { return store_->rewind(targets, time); });
  }

private:
  expected<void> ready() {
    if (store_)
      return {};
    auto opened = open_();
    if (!opened)
      return fail(opened.error());
    store_ = std::move(*opened);
    return {};
  }

  opener open_;
  std::unique_ptr<checkpoint_store> store_;
};

} // namespace weir::detail
