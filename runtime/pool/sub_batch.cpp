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

raw_record sub_batch::front() const {
  auto rest = rest_;
  return record_block::read(rest);
}

std::shared_ptr<const record_block> sub_batch::head(std::size_t count) const {
  if (count >= records_->size() && passed_ == 0)
    return records_;
  auto part = std::make_shared<record_block>();
  for (auto rest = rest_; !rest.empty() && part->size() < count;)
    part->append(record_block::read(rest));
  return part;
}

void sub_batch::advance(std::size_t count) {
  for (passed_ += count; count > 0; --count)
    record_block::read(rest_);
  history = {};
}

sub_batch sub_batch::split_off(std::size_t count) {
  const auto from = indexes_.empty() ? indexes_.end() : indexes_.begin() + static_cast<std::ptrdiff_t>(passed_);
  sub_batch part{*parent, head(count), {from, indexes_.empty() ? from : from + static_cast<std::ptrdiff_t>(count)}};
  part.history = history;
  part.losses = losses;
  advance(count);
  return part;
}

void sub_batch::keep_output(const record_block& derived, std::size_t count) const {
  auto sources = rest_;
  offset origin;
  std::size_t passed = 0;
  for (auto rest = derived.bytes(); !rest.empty() && !indexes_.empty();) {
    auto next = record_block::read(rest);
    const auto index = static_cast<std::size_t>(next.offset.value);
    if (index >= count)
      return;
    if (passed <= index)
      parent->results.emplace_back(indexes_[passed_ + index], record_block{});
    for (; passed <= index; ++passed)
      origin = record_block::read(sources).offset;
    next.offset = origin;
    parent->results.back().second.append(next);
  }
}

std::vector<ordered_sub_batch> cut_into_sub_batches(job& parent, pool_order order, bool has_output) {
  struct part {
    std::optional<std::string_view> key;
    std::shared_ptr<record_block> records = std::make_shared<record_block>();
    std::vector<std::uint32_t> indexes{};
  };
  const auto& batch = parent.batch;
  const auto common_key = order == pool_order::partition ? std::optional<std::string_view>{""} : std::nullopt;
  std::vector<ordered_sub_batch> sub_batches;
  if (order != pool_order::key && !batch.ack_state->has_exhausted()) {
    std::vector<std::uint32_t> indexes(has_output ? batch.records->size() : 0);
    std::iota(indexes.begin(), indexes.end(), 0U);
    sub_batches.emplace_back(common_key, sub_batch{parent, batch.records, std::move(indexes)});
    return sub_batches;
  }
  std::vector<part> parts;
  std::unordered_map<std::optional<std::string_view>, std::size_t> by_key;
  std::uint32_t position = 0;
  for (auto rest = batch.records->bytes(); !rest.empty(); ++position) {
    const auto next = record_block::read(rest);
    if (batch.ack_state->is_exhausted(next.offset))
      continue;
    const auto key = order == pool_order::key ? next.key : common_key;
    const auto index = by_key.try_emplace(key, parts.size()).first->second;
    auto& own = index < parts.size() ? parts[index] : parts.emplace_back(part{key});
    own.records->append(next);
    if (has_output)
      own.indexes.push_back(position);
  }
  sub_batches.reserve(parts.size());
  for (auto& next : parts)
    sub_batches.emplace_back(next.key, sub_batch{parent, std::move(next.records), std::move(next.indexes)});
  return sub_batches;
}

} // namespace weir::detail
