// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "measure.hpp"
#include "workload.hpp"

#include <weir/runtime/base/scratch_folder.hpp>
#include <weir/weir.hpp>

#include <filesystem>
#include <thread>

namespace weir::bench {

/// An actor system whose idle threads sleep.
struct bench_node {
  static caf::actor_system_config& prepare(caf::actor_system_config& target) {
    use_work_sharing(target);
    register_types(target);
    or_throw(use_network(target));
    return target;
  }

  caf::actor_system_config config;
  caf::actor_system system{prepare(config)};
};

/// A store beside the program, so that it is on a disk.
struct scratch_store {
  detail::scratch_folder folder{std::filesystem::read_symlink("/proc/self/exe").parent_path()};
  std::string path = folder.file("store.db");
};

/// The reader `weir-rdkafka` is Weir with librdkafka's fetcher. The others have the default.
inline fetcher fetcher_of(const std::string& reader) {
  return reader == "weir-rdkafka" ? fetcher::librdkafka : fetcher::automatic;
}

/// Throws if the consumer has fallen back to librdkafka, because its figures would stand under the wrong name.
inline void check_fetcher(const consumer_base& consumer, const consumer_options& options) {
  if (const auto status = consumer.status(); options.fetcher != fetcher::librdkafka && status.fetcher != "direct")
    throw std::runtime_error{"the consumer has not used the direct fetcher: " + status.fetcher_reason};
}

/// Gives the records a second, from the first acknowledgement to the last. `watch` sees the counters meanwhile.
inline double acknowledged_rate(const consumer_base& consumer, std::int64_t total,
                                const std::function<void(const consumer_counters&)>& watch = {}) {
  std::chrono::steady_clock::time_point first;
  std::int64_t at_first = 0;
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds{10})) {
    const auto status = consumer.status();
    const auto count = static_cast<std::int64_t>(status.counters.acknowledged);
    if (status.state == consumer_state::ended || status.counters.resets > 0)
      throw std::runtime_error{"the consumer has ended or reset during the measurement"};
    if (watch)
      watch(status.counters);
    if (at_first == 0)
      std::tie(first, at_first) = std::pair{std::chrono::steady_clock::now(), count};
    if (count >= total)
      return static_cast<double>(total - at_first) / seconds_since(first);
  }
}

} // namespace weir::bench
