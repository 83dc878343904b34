// SPDX-License-Identifier: Apache-2.0
#include "execute.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <spdlog/fmt/fmt.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>

namespace weir::bench {

run execute(std::vector<std::string> words) {
  words[0] = std::filesystem::read_symlink("/proc/self/exe").replace_filename(words[0]);
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  std::array<int, 2> ends{};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  pid_t child = 0;
  if (pipe2(ends.data(), O_CLOEXEC) != 0 || posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) != 0 ||
      posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ) != 0)
    throw std::runtime_error{"cannot start " + words[0]};
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::stringstream output;
  for (char next = 0; read(ends[0], &next, 1) == 1;)
    output << next;
  close(ends[0]);
  int status = 0;
  rusage usage{};
  if (wait4(child, &status, 0, &usage) != child || status != 0)
    throw std::runtime_error{fmt::format("this failed: {}", fmt::join(words, " "))};
  run result;
  for (std::string word; output >> word;)
    if (double figure = 0; std::istringstream{word} >> figure)
      result.figures.push_back(figure);
  for (const auto& time : {usage.ru_utime, usage.ru_stime})
    result.cpu_seconds += static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  return result;
}

} // namespace weir::bench
