// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "fixture.hpp"
#include "process.hpp"

#include <map>
#include <set>
#include <sstream>

namespace weir::test {

/// The `PARTITION OFFSET` lines that workers append to one file.
class worker_log {
public:
  static constexpr std::int64_t keys = 50;

  /// Adds `count` records to each of two partitions. The key of each is its offset modulo `keys`.
  void feed(fixture& target, std::int64_t count) {
    std::vector<input> records;
    for (const auto end = fed_ + count; fed_ < end; ++fed_)
      for (const auto partition : {0, 1})
        records.push_back({"value", std::to_string(fed_ % keys), partition});
    target.kafka.produce(target.topic, records);
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::size_t lines() const { return entries().size(); }

  [[nodiscard]] bool has_all() const {
    const auto all = entries();
    return std::ssize(std::set<entry>{all.begin(), all.end()}) == 2 * fed_;
  }

  /// Whether each record comes only after the one before it of its key. It may come again.
  [[nodiscard]] bool keeps_key_order() const {
    std::set<entry> done;
    return std::ranges::all_of(entries(), [&done](const entry& next) {
      done.insert(next);
      return next.second < keys || done.contains({next.first, next.second - keys});
    });
  }

private:
  using entry = std::pair<int, std::int64_t>;

  [[nodiscard]] std::vector<entry> entries() const {
    std::vector<entry> all;
    std::istringstream text{read_file(path_)};
    for (entry next; text >> next.first >> next.second;)
      all.push_back(next);
    return all;
  }

  scratch_dir files_;
  std::string path_ = files_.write("lines", "");
  std::int64_t fed_ = 0;
};

} // namespace weir::test
