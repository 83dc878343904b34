// SPDX-License-Identifier: Apache-2.0
#include "measure.hpp"
#include "plain_loop.hpp"
#include "scenarios.hpp"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <cstdlib>
#include <fstream>
#include <iostream>

namespace {

/// getrusage would count the parent's peak too.
double peak_mib() {
  std::ifstream status{"/proc/self/status"};
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  double kib = 0;
  status >> kib;
  return kib / 1024;
}

} // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> words{argv + 1, argv + argc};
  if (words.empty()) {
    std::cerr
        << "usage: weir-bench BROKERS [speed] [busy] [latency] [idle] [memory]\n"
           "                          [region] [state] [produce] [exactly-once] [pool] [remote] [priority] [metrics]\n"
           "       weir-bench CLUSTER_DIR failover\n";
    return 2;
  }
  spdlog::set_default_logger(spdlog::stderr_color_mt("bench"));
  spdlog::set_level(spdlog::level::warn);
  setenv("SPDLOG_LEVEL", "warn", 0); // NOLINT(concurrency-mt-unsafe): no other thread exists yet.
  if (words[0] == "--measure") {
    const auto figures = weir::bench::measure(std::span{words}.subspan(1));
    fmt::print("{} {}\n", fmt::join(figures, " "), peak_mib());
    return 0;
  }
  if (words.size() == 1)
    words.insert(words.end(), {"speed", "busy", "latency", "idle", "memory", "region", "state", "produce",
                               "exactly-once", "pool", "remote", "priority", "metrics"});
  fmt::print("librdkafka {}\n", weir::bench::librdkafka_version());
  for (const auto& name : std::span{words}.subspan(1)) {
    weir::bench::run_scenario(name, words[0]);
    std::cout.flush();
  }
  return 0;
} catch (const std::exception& thrown) {
  std::cerr << "weir-bench: " << thrown.what() << '\n';
  return 1;
}
