// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/region_options.hpp>
#include <weir/runtime/store/database.hpp>
#include <weir/runtime/store/store.hpp>

namespace weir::detail {

namespace sql {
class locked_rows;
class partition_rows;
} // namespace sql

/// The checkpoint that a rewind copies.
struct rewind_target {
  checkpoint_number number{};
  std::optional<offset> next{};    ///< Replaces that checkpoint's offset.
  bool only_moves_forward = false; ///< `next` may be lower only where the log has lost records, and only by those.
  /// If set, the rewind fails with `errc::try_later` unless this is still the partition's newest checkpoint.
  std::optional<checkpoint_mark> newest{};
};

/// The checkpoint store in any SQL database, with the calls that operators need on top of a region's. A call that
/// writes is one transaction, which locks the rows of its partitions. It first migrates them if they are in format
/// version 1, while a call that reads leaves them as they are.
class sql_store final : public checkpoint_store {
public:
  /// `layout` is the one that the store has. It keeps the last `kept` complete checkpoints of each partition.
  sql_store(std::unique_ptr<sql::database> db, region_layout layout, std::size_t kept);

  [[nodiscard]] const region_layout& layout() const { return layout_; }

  expected<std::map<topic_partition, restored_partition>> take(const std::set<topic_partition>& sources) override;
  expected<void> write(const std::map<topic_partition, partition_update>& updates, timestamp time,
                       checkpoint_status status) override;
  expected<void> settle(const owner_map& owners, bool counts) override;
  expected<std::map<topic_partition, std::vector<checkpoint_mark>>> list() override;
  expected<log_change> refuse(const topic_partition& source, const log_change& found) override;
  expected<std::vector<entry_list>> read_chunks(const std::vector<chunk_place>& places) override;
  expected<std::map<topic_partition, pruned_partition>> prune(const owner_map& owners) override;
  expected<void> write_merge(const merge_part& part) override;

  using entry_visitor =
      std::function<expected<void>(const std::string& stage, const topic_partition& source, const entry_view& entry)>;

  /// Visits the entries of one checkpoint of each partition; of the last complete one, if the number is 0. They come in
  /// the order of their keys, and then of their partitions. It fences nobody, and keeps nobody waiting.
  expected<void> visit(const std::set<topic_partition>& sources, checkpoint_number number, const entry_visitor& each);

  /// Adds a copy of a checkpoint as the newest, drops a prepared one, and fences the partitions' owners. It lifts a
  /// refusal, and fails if it would go on at an offset that the refusal has made void.
  expected<void> rewind(const std::map<topic_partition, rewind_target>& targets, timestamp time);

  /// Sets the number of partitions that a topic may have. It fences nobody.
  expected<void> accept_partitions(const std::string& topic, std::int32_t count);

  /// Changes the stored layout, and fences all owners. `alter` may throw `sql::failure`.
  expected<void> change_layout(const std::function<void(region_layout&)>& alter);

  /// Copies the region, as of one moment, into another store in one transaction. If that store has the region, it
  /// fails unless `replaces` is set, and then fences the owners there.
  expected<void> copy_to(sql::database& target, bool replaces);

  /// Adds the stages of `wanted`, creating the region if it may, and migrates the region.
  expected<void> open(const region_layout& wanted, sql::if_missing missing);

private:
  using source_finder = std::function<std::set<topic_partition>()>;

  /// Locks the rows of partitions, lets `work` change them, and saves them.
  expected<void> change(const source_finder& sources, const std::function<void(sql::locked_rows&)>& work);
  /// Does the same for an operator, but first tries `work` on a copy of the rows, so that a request which it refuses
  /// migrates nothing. `work` may change only those rows.
  expected<void> try_and_change(const source_finder& sources, const std::function<void(sql::locked_rows&)>& work);
  /// Changes the layout in the store, and migrates the region. It throws.
  void open_layout(sql::if_missing missing, const std::function<region_layout()>& next);
  [[nodiscard]] region_layout present_layout() const;
  [[nodiscard]] std::set<topic_partition> partitions_of(const std::optional<std::string>& topic) const;
  void count_for_new_partitions(std::map<topic_partition, restored_partition>& taken) const;
  void complete(sql::partition_rows& rows) const;

  static void require_owner(const sql::partition_rows& rows, const topic_partition& source, owner_number owner);
  static void require_kept(const sql::partition_rows& rows, const topic_partition& source, checkpoint_number number);

  std::unique_ptr<sql::database> db_;
  region_layout layout_;
  std::size_t kept_;
  bool is_open_ = false; ///< The tables and the layout are in the present format.
};

/// Opens a region for its members. Stages that the store does not know are added; a region that lacks a stored stage
/// is refused.
expected<std::unique_ptr<sql_store>> open_store(std::unique_ptr<sql::database> db, const region_layout& layout,
                                                std::size_t kept, sql::if_missing missing = sql::if_missing::create);

/// Lists the regions in a database, and changes nothing.
expected<std::vector<region_layout>> list_regions(sql::database& db);

inline bool is_url(const store_address& address) {
  return address.text.find("://") != std::string::npos;
}

expected<std::unique_ptr<sql::database>> open_database(const store_address& address, std::chrono::milliseconds timeout,
                                                       sql::if_missing missing = sql::if_missing::create);

} // namespace weir::detail
