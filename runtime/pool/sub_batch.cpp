// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/pool/sub_batch.hpp>

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace weir::detail {

record_block job::take_output() {
  std::ranges::sort(results, {}, &std::pair<std::uint32_t, record_block>::first);
  record_block all;
  for (const auto& [position, derived] : std::exchange(results, {}))
    all.append(derived);
  return all;
}

sub_batch sub_batch::part(std::size_t from, std::size_t until) const {
  record_block kept;
  sub_batch result{parent, {}, {}, 0, losses};
  auto rest = records->bytes();
  for (std::size_t index = 0; index < until; ++index) {
    if (const auto next = record_block::read(rest); index >= from) {
      kept.append(next);
      result.indexes.push_back(indexes[index]);
    }
  }
  result.records = std::make_shared<record_block>(std::move(kept));
  return result;
}

std::vector<sub_batch> sub_batch::split_by_record() const {
  std::vector<sub_batch> all;
  for (auto rest = records->bytes(); !rest.empty();) {
    auto one = std::make_shared<record_block>();
    one->append(record_block::read(rest));
    all.push_back({parent, std::move(one), {indexes[all.size()]}, all.empty() ? attempts : 0, losses});
  }
  return all;
}

std::size_t sub_batch::count_before(offset at) const {
  std::size_t count = 0;
  for (auto rest = records->bytes(); !rest.empty() && record_block::read(rest).offset < at;)
    ++count;
  return count;
}

void sub_batch::keep_output(const record_block& derived, std::size_t count) const {
  auto sources = records->bytes();
  offset origin;
  std::size_t passed = 0;
  for (auto rest = derived.bytes(); !rest.empty();) {
    auto next = record_block::read(rest);
    const auto index = static_cast<std::size_t>(next.offset.value);
    if (index >= count)
      return;
    if (passed <= index)
      parent->results.emplace_back(indexes[index], record_block{});
    for (; passed <= index; ++passed)
      origin = record_block::read(sources).offset;
    next.offset = origin;
    parent->results.back().second.append(next);
  }
}

std::vector<ordered_sub_batch> cut_into_sub_batches(job& parent, pool_order order, std::size_t shares) {
  const auto& batch = parent.batch;
  std::vector<ordered_sub_batch> sub_batches;
  if (order == pool_order::partition && !batch.ack_state->has_exhausted()) { // The whole batch is one sub-batch.
    auto& indexes = sub_batches.emplace_back("", sub_batch{&parent, batch.records, {}}).second.indexes;
    indexes.resize(batch.records->size());
    std::iota(indexes.begin(), indexes.end(), 0U);
    return sub_batches;
  }
  const auto share = order == pool_order::none ? batch.records->size() / shares + 1 : 1;
  std::vector<std::shared_ptr<record_block>> blocks;
  std::unordered_map<std::string_view, std::size_t> by_key;
  std::uint32_t position = 0;
  for (auto rest = batch.records->bytes(); !rest.empty(); ++position) {
    const auto next = record_block::read(rest);
    if (batch.ack_state->is_exhausted(next.offset))
      continue;
    std::optional<std::string_view> key;
    if (order != pool_order::none)
      key = order == pool_order::key ? next.key : "";
    auto index = key ? by_key.try_emplace(*key, sub_batches.size()).first->second : sub_batches.size();
    if (!key && !blocks.empty() && blocks.back()->size() < share)
      --index;
    if (index == sub_batches.size())
      sub_batches.emplace_back(key, sub_batch{&parent, blocks.emplace_back(std::make_shared<record_block>()), {}});
    blocks[index]->append(next);
    sub_batches[index].second.indexes.push_back(position);
  }
  return sub_batches;
}

} // namespace weir::detail
