// SPDX-License-Identifier: Apache-2.0

#include "execute.hpp"

#include <spdlog/fmt/fmt.h>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <utility>

namespace weir::bench {

child_process::child_process(std::vector<std::string> words) : command_{fmt::format("{}", fmt::join(words, " "))} {
  words[0] = std::filesystem::read_symlink("/proc/self/exe").replace_filename(words[0]);
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  std::array<int, 2> to_child{};
  std::array<int, 2> from_child{};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (pipe2(to_child.data(), O_CLOEXEC) != 0 || pipe2(from_child.data(), O_CLOEXEC) != 0 ||
      posix_spawn_file_actions_adddup2(&actions, to_child[0], STDIN_FILENO) != 0 ||
      posix_spawn_file_actions_adddup2(&actions, from_child[1], STDOUT_FILENO) != 0 ||
      posix_spawn(&id_, argv[0], &actions, nullptr, argv.data(), environ) != 0)
    throw std::runtime_error{"cannot start " + words[0]};
  posix_spawn_file_actions_destroy(&actions);
  close(to_child[0]);
  close(from_child[1]);
  input_ = to_child[1];
  output_ = from_child[0];
}

child_process::~child_process() {
  if (id_ != 0 && kill(id_, SIGKILL) == 0)
    waitpid(id_, nullptr, 0);
  close(input_);
  close(output_);
}

void child_process::say(const std::string& line) const {
  if (const auto bytes = line + '\n'; write(input_, bytes.data(), bytes.size()) != std::ssize(bytes))
    throw std::runtime_error{"cannot write to this: " + command_};
}

std::optional<std::string> child_process::hear() const {
  std::string line;
  for (char next = 0; read(output_, &next, 1) == 1; line += next)
    if (next == '\n')
      return line;
  return std::nullopt;
}

std::string child_process::expect(const std::string& start) const {
  const auto line = hear().value_or("");
  if (!line.starts_with(start))
    throw std::runtime_error{fmt::format("this said '{}' where '{}' was due: {}", line, start, command_)};
  return line.substr(start.size());
}

bool child_process::has_spoken(std::chrono::milliseconds within) const {
  pollfd wanted{output_, POLLIN, 0};
  return poll(&wanted, 1, static_cast<int>(within.count())) > 0;
}

std::string_view child_process::hear_some(std::span<char> buffer) const {
  const auto size = read(output_, buffer.data(), buffer.size());
  if (size < 0)
    throw std::runtime_error{"cannot read from this: " + command_};
  return {buffer.data(), static_cast<std::size_t>(size)};
}

double child_process::finish() {
  int status = 0;
  rusage usage{};
  if (wait4(std::exchange(id_, 0), &status, 0, &usage) < 0 || status != 0)
    throw std::runtime_error{"this failed: " + command_};
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

std::vector<std::string> jvm_words(const std::string& main_class, const std::string& peer,
                                   const std::string& first_jars) {
  const std::string peers = std::filesystem::read_symlink("/proc/self/exe").replace_filename("peers");
  const auto jars =
      fmt::format("{0}/{1}/*:{0}/*:{0}/{2}-disk/*", peers, first_jars, peer.starts_with("flink") ? "flink" : "streams");
  return {"/usr/bin/env", "java", "-Xmx1g", "-XX:+UseParallelGC", "-cp", jars, main_class, peer};
}

run execute(std::vector<std::string> words) {
  child_process program{std::move(words)};
  std::stringstream output;
  while (const auto line = program.hear())
    output << *line << '\n';
  run result{{}, program.finish()};
  for (std::string word; output >> word;)
    if (double figure = 0; std::istringstream{word} >> figure)
      result.figures.push_back(figure);
  return result;
}

double cpu_seconds_of(pid_t process) {
  clockid_t its_clock{};
  timespec used{};
  if (clock_getcpuclockid(process, &its_clock) != 0 || clock_gettime(its_clock, &used) != 0)
    throw std::runtime_error{"a measured process has ended"};
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

void reset_peak(pid_t process) {
  std::ofstream{fmt::format("/proc/{}/clear_refs", process)} << "5";
}

double peak_mib(pid_t process) {
  std::ifstream status{fmt::format("/proc/{}/status", process)};
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  double kib = 0;
  status >> kib;
  return kib / 1024;
}

} // namespace weir::bench
