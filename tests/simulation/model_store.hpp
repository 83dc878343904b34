// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/store.hpp>

#include <deque>

namespace weir::test {

/// A checkpoint store in memory, which keeps each partition's last two checkpoints. Whenever their runs change, it
/// shows them to `on_change`.
class model_store final : public detail::checkpoint_store {
public:
  using state = std::map<std::string, std::string>;

  struct row {
    detail::owner_number owner{};
    detail::checkpoint_number last{};
    offset initial = no_offset;
    std::deque<detail::checkpoint_mark> complete;
    std::optional<detail::checkpoint_mark> prepared;
    offset output_from = no_offset;
    detail::run_list runs;
    std::map<std::pair<detail::run_id, std::uint32_t>, std::string> chunks;

    [[nodiscard]] detail::checkpoint_mark newest() const {
      return complete.empty() ? detail::checkpoint_mark{} : complete.back();
    }

    /// These throw `std::logic_error` if a run or a chunk is missing.
    [[nodiscard]] detail::run_list chain(detail::state_id wanted) const;
    [[nodiscard]] detail::run_usage usage() const;
    [[nodiscard]] state read(detail::state_id wanted) const;
  };

  enum class failure_mode : std::uint8_t { none, fails, applies_and_fails };

  expected<std::map<topic_partition, detail::restored_partition>>
  take(const std::set<topic_partition>& sources) override;
  expected<void> write(const std::map<topic_partition, detail::partition_update>& updates, timestamp time,
                       detail::checkpoint_status status) override;
  expected<void> settle(const detail::owner_map& owners, bool counts) override;
  expected<std::vector<detail::entry_list>> read_chunks(const std::vector<detail::chunk_place>& places) override;
  expected<std::map<topic_partition, detail::pruned_partition>> prune(const detail::owner_map& owners) override;
  expected<void> write_merge(const detail::merge_part& part) override;

  // Only a region with a global partition calls `list`, and no history changes a log.
  expected<std::map<topic_partition, std::vector<detail::checkpoint_mark>>> list() override { return unused(); }
  expected<detail::log_change> refuse(const topic_partition& /*source*/,
                                      const detail::log_change& /*change*/) override {
    return unused();
  }

  bool has_fence = true;
  bool checks_base = true;
  failure_mode next_call = failure_mode::none;
  std::function<void(const detail::checkpoint_mark&, const state&)> on_change;
  std::map<topic_partition, row> rows;
  /// How often something has happened: `fenced`, `lost base`, `snapshot`, `merged deltas` and `pruned`.
  std::map<std::string, std::size_t> events;

private:
  static tl::unexpected<error> unused() { return fail(errc::unsupported, "the model has no such call"); }
  expected<void> transact(const detail::owner_map& owners, const std::function<void()>& change);
  void complete(row& stored) const;
  void publish(row& stored, const detail::merge_part& part, const detail::run_info& result);
};

} // namespace weir::test
