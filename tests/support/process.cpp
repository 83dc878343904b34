// SPDX-License-Identifier: Apache-2.0
#include "process.hpp"

#include "wait.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <utility>

namespace weir::test {

process::process(std::vector<std::string> words, const std::string& output_file)
    : errors_{memfd_create("errors", MFD_CLOEXEC)} {
  words[0] = beside_tests(words[0]);
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  std::array<int, 2> ends{};
  BOOST_REQUIRE(pipe2(ends.data(), O_CLOEXEC) == 0);
  std::array<int, 2> inputs{};
  BOOST_REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, inputs.data()) == 0);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, errors_, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, inputs[0], STDIN_FILENO);
  if (output_file.empty())
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  else
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output_file.c_str(),
                                     O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY, 0600);
  const auto problem = posix_spawn(&id_, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  close(inputs[0]);
  input_ = inputs[1];
  output_ = ends[0];
  BOOST_REQUIRE_MESSAGE(problem == 0, "cannot start " << words[0]);
}

process::~process() {
  if (id_ != 0) {
    signal(SIGKILL);
    waitpid(id_, nullptr, 0);
  }
  close_input();
  close_output();
  close(errors_);
}

bool process::read_some() {
  std::array<char, 16'384> buffer{};
  pollfd ready{output_, POLLIN, 0};
  const auto size = poll(&ready, 1, 0) > 0 ? read(output_, buffer.data(), buffer.size()) : 0;
  text_.append(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  return size > 0;
}

void process::read_lines(std::size_t count) {
  const auto has_enough = [&] {
    while (std::cmp_less(std::ranges::count(text_, '\n'), count))
      if (!read_some())
        return false;
    return true;
  };
  BOOST_REQUIRE_MESSAGE(eventually(has_enough), "too few lines came; " << errors());
}

void process::close_output() {
  if (output_ >= 0)
    close(std::exchange(output_, -1));
}

void process::write(std::string_view text) const {
  BOOST_REQUIRE(send(input_, text.data(), text.size(), MSG_NOSIGNAL) == std::ssize(text));
}

void process::close_input() {
  if (input_ >= 0)
    close(std::exchange(input_, -1));
}

void process::signal(int number) const {
  if (id_ != 0)
    kill(id_, number);
}

std::string process::errors() const {
  return read_file("/proc/self/fd/" + std::to_string(errors_));
}

process_result process::finish(bool keep_reading) {
  int status = 0;
  const auto has_ended = [&] {
    while (keep_reading && read_some()) {
    }
    return waitpid(id_, &status, WNOHANG) == id_;
  };
  BOOST_REQUIRE_MESSAGE(eventually(has_ended), "the process did not end; " << errors());
  id_ = 0;
  while (read_some()) {
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), text_, errors()};
}

std::string await_port(const process& listener) {
  const std::string lead = " on port ";
  BOOST_REQUIRE_MESSAGE(eventually([&] { return contains(listener.errors(), lead); }), listener.errors());
  const auto said = listener.errors();
  return std::to_string(std::stoi(said.substr(said.find(lead) + lead.size())));
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream{text};
  for (std::string line; std::getline(stream, line);)
    lines.push_back(line);
  return lines;
}

std::string read_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream{path}.rdbuf();
  return text.str();
}

std::string beside_tests(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

} // namespace weir::test
