// SPDX-License-Identifier: Apache-2.0
#include "written_log.hpp"

#include <algorithm>

namespace weir::test {

void written_log::append(const std::vector<input>& added, const std::string& transactional_producer) {
  for (const auto& next : added)
    records.push_back({end++, next, next.timestamp, transactional_producer});
}

void written_log::end_transaction(const std::string& producer, bool commit) {
  for (auto& next : records) {
    if (next.open_in == producer) {
      next.open_in.clear();
      next.is_aborted = !commit;
    }
  }
  ++end;
}

void written_log::compact() {
  std::erase_if(records, [](const written_record& next) { return next.is_aborted; });
  std::map<std::optional<std::string>, std::int64_t> last;
  for (const auto& next : records)
    last[next.content.key] = next.offset;
  std::erase_if(records, [&last](const written_record& next) { return last[next.content.key] != next.offset; });
}

std::int64_t written_log::readable_end(isolation level) const {
  const auto open = std::ranges::find_if(records, [](const written_record& next) { return !next.open_in.empty(); });
  return level == isolation::read_committed && open != records.end() ? open->offset : end;
}

std::vector<const written_record*> written_log::readable_from(std::int64_t from, isolation level) const {
  const auto limit = readable_end(level);
  std::vector<const written_record*> readable;
  for (const auto& next : records)
    if (next.offset >= from && next.offset < limit && (level == isolation::read_uncommitted || !next.is_aborted))
      readable.push_back(&next);
  return readable;
}

} // namespace weir::test
