// SPDX-License-Identifier: Apache-2.0
#include "execute.hpp"
#include "measure.hpp"
#include "plain_loop.hpp"
#include "reader.hpp"
#include "scenarios.hpp"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <cstdlib>
#include <unistd.h>

#include <iostream>

int main(int argc, char** argv) try {
  const std::vector<std::string> words{argv + 1, argv + argc};
  if (words.size() < 2) {
    std::cerr << "usage: weir-bench BROKERS SCENARIO...\n       weir-bench CLUSTER_DIR failover|peers-WORKLOAD...\n"
                 "bench/run calls it; docs/performance.md names the scenarios.\n";
    return 2;
  }
  spdlog::set_default_logger(spdlog::stderr_color_mt("bench"));
  spdlog::set_level(spdlog::level::warn);
  setenv("SPDLOG_LEVEL", "warn", 0); // NOLINT(concurrency-mt-unsafe): no other thread exists yet.
  if (words[0] == "--measure") {
    const auto figures = weir::bench::measure(std::span{words}.subspan(1));
    fmt::print("{} {}\n", fmt::join(figures, " "), weir::bench::peak_mib(getpid()));
    return 0;
  }
  if (words[0] == "--read") {
    weir::bench::serve_reader(std::span{words}.subspan(1));
    return 0;
  }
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
