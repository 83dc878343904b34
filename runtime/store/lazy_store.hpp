// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/store.hpp>

#include <functional>
#include <memory>

namespace weir::detail {

/// Opens a store when it is first used, on that thread, and again after each failure: a connection may keep a fault
/// that its store has got over, as SQLite's does with a file that was read-only.
class lazy_store final : public checkpoint_store {
public:
  using opener = std::function<expected<std::unique_ptr<checkpoint_store>>()>;

  explicit lazy_store(opener open) : open_{std::move(open)} {}

  expected<std::map<topic_partition, restored_partition>> take(const std::set<topic_partition>& sources) override {
    return use(&checkpoint_store::take, sources);
  }

  expected<void> write(const std::map<topic_partition, partition_update>& updates, timestamp time,
                       checkpoint_status status) override {
    return use(&checkpoint_store::write, updates, time, status);
  }

  expected<void> settle(const owner_map& owners, bool counts) override {
    return use(&checkpoint_store::settle, owners, counts);
  }

  expected<std::map<topic_partition, std::vector<checkpoint_mark>>> list() override {
    return use(&checkpoint_store::list);
  }

  expected<log_change> refuse(const topic_partition& source, const log_change& change) override {
    return use(&checkpoint_store::refuse, source, change);
  }

  expected<std::vector<entry_list>> read_chunks(const std::vector<chunk_place>& places) override {
    return use(&checkpoint_store::read_chunks, places);
  }

  expected<std::map<topic_partition, pruned_partition>> prune(const owner_map& owners) override {
    return use(&checkpoint_store::prune, owners);
  }

  expected<void> write_merge(const merge_part& part) override { return use(&checkpoint_store::write_merge, part); }

private:
  template <class Call, class... Arguments>
  std::invoke_result_t<Call, checkpoint_store&, const Arguments&...> use(Call call, const Arguments&... arguments) {
    if (!store_) {
      auto opened = open_();
      if (!opened)
        return fail(opened.error());
      store_ = std::move(*opened);
    }
    auto result = std::invoke(call, *store_, arguments...);
    if (!result && result.error().code != errc::fenced)
      store_.reset();
    return result;
  }

  opener open_;
  std::unique_ptr<checkpoint_store> store_;
};

} // namespace weir::detail
