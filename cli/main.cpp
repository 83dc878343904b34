// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "output.hpp"

#include <weir/protocol/text.hpp>

#include <spdlog/cfg/env.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <unistd.h>

#include <csignal>
#include <iostream>

namespace {

using namespace weir;

expected<void> run(const cli::print_command& command) {
  return cli::print(command.text);
}

expected<void> run_any(const cli::any_command& parsed) {
  return std::visit([](const auto& command) { return run(command); }, parsed);
}

} // namespace

int main(int argc, char** argv) try {
  // With these signals ignored, a closed pipe and a file size limit show as errors of write().
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  spdlog::set_default_logger(spdlog::stderr_color_mt("weir"));
  // At a terminal, each log line first erases the progress bar whose place it takes.
  spdlog::set_pattern(std::string{isatty(STDERR_FILENO) == 1 ? "\x1b[K" : ""} + "%H:%M:%S.%e %^%l%$: %v");
  spdlog::cfg::load_env_levels();
  const auto outcome = cli::parse_command_line(argc, argv).and_then(run_any);
  if (outcome)
    return 0;
  std::cerr << "weir: " << printable(outcome.error().message) << '\n';
  return outcome.error().code == errc::invalid_option || outcome.error().code == errc::unsupported ? 2 : 1;
} catch (const std::exception& thrown) {
  std::cerr << "weir: " << thrown.what() << '\n';
  return 1;
}
