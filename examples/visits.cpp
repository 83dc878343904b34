// SPDX-License-Identifier: Apache-2.0
// Keeps each user's visits of the last day on disk, and says how many one user has.
#include <weir/weir.hpp>

#include <iostream>

namespace {

using visit = weir::record<std::string, std::string>;
using pages_by_time = weir::state_map<std::pair<weir::timestamp, std::int64_t>, std::string>;

void note_visit(const visit& next, pages_by_time& pages, weir::output<std::string, std::int64_t>& out) {
  const auto time = next.timestamp.value_or(weir::timestamp{});
  pages.put({time, next.offset.value}, next.value.value_or(""));
  pages.scan({weir::timestamp::min(), 0}, {time - std::chrono::days{1}, 0},
             [&pages](const auto& key, const std::string& /*page*/) { pages.erase(key); });
  out.emit(next.key, std::ssize(pages));
}

void keep_count(const weir::record<std::string, std::int64_t>& next, std::int64_t& count) {
  count = next.value.value_or(0);
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: visits BROKERS TOPIC, and then a user's name on each line of the input\n";
    return 2;
  }
  caf::actor_system_config config;
  weir::register_types(config);
  caf::actor_system system{config};

  const weir::region region{{.store = "visits.db", .state_directory = weir::rocksdb_in("state")}};
  region.input<std::string, std::string>()
      .per_key<pages_by_time, std::string, std::int64_t>({"pages"}, note_visit)
      .per_key<std::int64_t>({"counts"}, keep_count);

  const auto running =
      weir::spawn_region(system, {.brokers = argv[1], .topics = {argv[2]}, .group_id = "visits"}, region);
  if (!running) {
    std::cerr << running.error().message << '\n';
    return 1;
  }
  for (std::string user; std::getline(std::cin, user);) {
    const auto count = running->get<std::int64_t>("counts", user);
    std::cout << (count ? std::to_string(count->value_or(0)) : count.error().message) << '\n';
  }
  return running->stop() ? 0 : 1;
}
