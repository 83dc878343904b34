// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/transaction.hpp>

#include <algorithm>
#include <utility>

namespace weir::test {

/// A group's commits, an output topic, and the transactions that write both.
struct model_kafka {
  /// The partition and offset of the input that a record of the output stems from.
  using origin = std::pair<std::int32_t, std::int64_t>;

  /// The open transaction of one transactional id.
  struct transaction {
    std::uint64_t producer = 0; ///< 0 once it is fenced.
    std::vector<origin> records{};
    detail::commit_map offsets{};
  };

  expected<void> send(std::uint64_t id, std::uint64_t producer, const std::vector<origin>& records) {
    if (is_transactional && transactions[id].producer != producer)
      return fail(errc::fenced, "the producer is fenced");
    auto& target = is_transactional ? transactions[id].records : output;
    target.insert(target.end(), records.begin(), records.end());
    return {};
  }

  expected<void> transact(std::uint64_t id, std::uint64_t producer, const detail::transaction_step& step) {
    auto& open = transactions[id];
    if (step.action == detail::transaction_action::open)
      open = {producer};
    if (is_transactional && open.producer != producer)
      return fail(errc::fenced, "the producer is fenced");
    open.offsets.insert(step.offsets.begin(), step.offsets.end());
    if (step.action == detail::transaction_action::commit) {
      output.insert(output.end(), open.records.begin(), open.records.end());
      for (const auto& [source, commit] : open.offsets)
        commits[source] = commit;
      open = {producer};
    }
    return {};
  }

  [[nodiscard]] expected<detail::commit_map> stable_commits(const partition_list& sources) const {
    for (const auto& [id, open] : transactions)
      for (const auto& source : sources)
        if (open.offsets.contains(source))
          return fail(errc::timed_out, "a transaction holds offsets");
    return commits;
  }

  bool is_transactional = false;
  std::map<std::uint64_t, transaction> transactions;
  detail::commit_map commits;
  std::vector<origin> output; ///< What a reader with read_committed sees.
};

} // namespace weir::test
