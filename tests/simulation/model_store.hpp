// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/store.hpp>

namespace weir::test {

/// A checkpoint store in memory, which keeps each partition's last checkpoint and shows it to `on_complete`.
class model_store final : public detail::checkpoint_store {
public:
  struct snapshot {
    detail::checkpoint_mark mark;
    detail::partition_states states;
  };

  struct row {
    detail::owner_number owner{};
    detail::checkpoint_number last{};
    offset initial = no_offset;
    std::optional<snapshot> complete;
    std::optional<snapshot> prepared;
    offset output_from = no_offset;
  };

  enum class failure_mode : std::uint8_t { none, fails, applies_and_fails };

  expected<std::map<topic_partition, detail::restored_partition>>
  take(const std::set<topic_partition>& sources) override;
  expected<void> write(const std::map<topic_partition, detail::partition_update>& updates, timestamp time,
                       detail::checkpoint_status status) override;
  expected<void> settle(const std::map<topic_partition, detail::owner_number>& owners, bool counts) override;

  // Only a region with a global partition calls `list`, and no history needs the other calls.
  expected<std::map<topic_partition, std::vector<detail::checkpoint_mark>>> list() override { return unused(); }
  expected<detail::partition_states> read(const topic_partition& /*source*/,
                                          detail::checkpoint_number /*number*/) override {
    return unused();
  }
  expected<void> rewind(const std::map<topic_partition, detail::rewind_target>& /*targets*/,
                        timestamp /*time*/) override {
    return unused();
  }

  expected<detail::log_change> refuse(const topic_partition& /*source*/,
                                      const detail::log_change& /*change*/) override {
    return unused();
  }
  expected<void> accept_partitions(const std::string& /*topic*/, std::int32_t /*count*/) override { return unused(); }

  bool has_fence = true;
  bool checks_base = true;
  failure_mode next_call = failure_mode::none;
  std::function<void(const topic_partition&, const snapshot&)> on_complete;
  std::map<topic_partition, row> rows;
  std::size_t fenced_calls = 0;
  std::size_t lost_bases = 0; ///< Writes that were refused because the store had gone back.

private:
  static tl::unexpected<error> unused() { return fail(errc::unsupported, "the model has no such call"); }
  expected<void> transact(const std::map<topic_partition, detail::owner_number>& owners,
                          const std::function<void()>& change);
  void complete(const topic_partition& source);
};

} // namespace weir::test
