// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/store/run_merger.hpp>

#include <algorithm>

namespace weir::detail {

run_merger::run_merger(topic_partition source, const run_list& runs) : source_{std::move(source)} {
  for (const auto& next : runs) {
    used_.push_back(cursors_.size());
    cursors_.push_back({next.id, next.chunks});
  }
}

expected<std::optional<entry_view>> run_merger::next(const chunk_reader& read) {
  const auto comes_later = [this](std::size_t left, std::size_t right) {
    const auto order = cursors_[left].entry.key <=> cursors_[right].entry.key;
    return std::is_eq(order) ? left < right : std::is_gt(order);
  };
  if (const auto filled = read_chunks(read); !filled)
    return fail(filled.error());
  for (const auto index : used_) {
    if (auto& moved = cursors_[index]; moved.next_entry < moved.chunk.size()) {
      moved.entry = moved.chunk[moved.next_entry++];
      heap_.push_back(index);
      std::ranges::push_heap(heap_, comes_later);
    }
  }
  used_.clear();
  if (heap_.empty())
    return std::nullopt;
  const auto first = cursors_[heap_.front()].entry;
  for (; !heap_.empty() && cursors_[heap_.front()].entry.key == first.key; heap_.pop_back()) {
    used_.push_back(heap_.front());
    std::ranges::pop_heap(heap_, comes_later);
  }
  return first;
}

expected<void> run_merger::read_chunks(const chunk_reader& read) {
  std::vector<chunk_place> places;
  std::vector<cursor*> emptied;
  for (const auto index : used_) {
    if (auto& next = cursors_[index]; next.next_entry == next.chunk.size() && next.next_chunk < next.chunks) {
      places.push_back({source_, next.run, next.next_chunk++});
      emptied.push_back(&next);
    }
  }
  if (places.empty())
    return {};
  auto chunks = read(places);
  if (!chunks)
    return fail(chunks.error());
  for (std::size_t index = 0; auto* next : emptied) {
    next->chunk = std::move(chunks->at(index++));
    next->next_entry = 0;
    bytes_read_ += next->chunk.bytes().size();
  }
  return {};
}

} // namespace weir::detail
