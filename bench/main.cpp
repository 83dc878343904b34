// SPDX-License-Identifier: Apache-2.0
#include "execute.hpp"
#include "measure.hpp"
#include "nexmark/job.hpp"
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
    std::cerr << "usage: weir-bench CLUSTER_DIR [OPTION VALUE]... SCENARIO...\n"
                 "CLUSTER_DIR is the folder of a cluster that scripts/kafka runs. bench/run --help lists the rest.\n";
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
  if (words[0] == "--serve" && words[1] == "nexmark") {
    weir::bench::nexmark::serve_jobs();
    return 0;
  }
  const auto wanted = weir::bench::read_plan(words);
  fmt::print("librdkafka {}\n", weir::bench::librdkafka_version());
  for (const auto& name : wanted.scenarios) {
    weir::bench::run_scenario(name, wanted);
    std::cout.flush();
  }
  return 0;
} catch (const std::exception& thrown) {
  std::cerr << "weir-bench: " << thrown.what() << '\n';
  return 1;
}
