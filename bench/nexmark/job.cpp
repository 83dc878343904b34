// SPDX-License-Identifier: Apache-2.0
#include "job.hpp"

#include "../stopwatch.hpp"
#include "queries.hpp"

#include <poll.h>
#include <unistd.h>

namespace weir::bench::nexmark {

namespace {

/// Returns the most state that the status has shown.
std::uint64_t run_job(const job& task) {
  bench_node node;
  const region graph{{.store = task.folder + "/store.db",
                      .checkpoint_period = std::chrono::milliseconds{task.period_ms},
                      .state_directory = task.is_on_disk ? rocksdb_in(task.folder + "/state") : local_directory{}}};
  add_query(graph, task);
  const consumer_options options{
      .brokers = task.brokers, .group_id = task.group, .start_position = start_position::beginning};
  const auto running = or_throw(spawn_region(node.system, options, graph));
  std::uint64_t state_bytes = 0;
  for (pollfd orders{STDIN_FILENO, POLLIN, 0}; poll(&orders, 1, static_cast<int>(task.period_ms / 4)) <= 0;) {
    const auto status = running.status();
    if (status.state == consumer_state::ended)
      or_throw(running.wait());
    if (status.state == consumer_state::ended || status.counters.resets > 0)
      throw std::runtime_error{"the region has ended or reset during the measurement"};
    state_bytes = std::max(state_bytes, status.gauges.state_bytes);
  }
  check_fetcher(running, options);
  or_throw(running.stop());
  return state_bytes;
}

} // namespace

void serve_jobs() {
  std::string stop;
  for (job task; std::cin >> task; std::cin >> stop) {
    const auto state_bytes = run_job(task);
    std::cout << "closed " << state_bytes << '\n' << std::flush;
  }
}

} // namespace weir::bench::nexmark
