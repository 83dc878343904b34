// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "support/scratch_dir.hpp"

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace weir::test {

/// How a child process ended, and what it printed.
struct process_result {
  int status = 0; ///< 128 and the signal's number, if one ended it.
  std::string output;
  std::string errors;
};

/// A child process. Its standard output is a pipe that fills up unless it is read, or else a file.
class process {
public:
  /// A program without a folder is one of those beside the tests.
  explicit process(std::vector<std::string> words, const std::string& output_file = {});
  process(const process&) = delete;
  process& operator=(const process&) = delete;
  ~process();

  /// Reads until this many lines have come in all.
  void read_lines(std::size_t count);
  void close_output();

  /// Writes to the process's standard input, which is a socket that stays open until the test closes it.
  void write(std::string_view text) const;
  void close_input();

  void signal(int number) const;
  /// What has been read so far.
  [[nodiscard]] const std::string& output() const { return text_; }
  [[nodiscard]] std::string errors() const;

  /// Waits for the end, reading meanwhile or only afterwards.
  process_result finish(bool keep_reading = true);

private:
  bool read_some();

  pid_t id_ = 0;
  int input_ = -1;
  int output_ = -1;
  int errors_;
  std::string text_;
};

/// Waits until it says on which port it listens.
std::string await_port(const process& listener);

std::vector<std::string> lines_of(const std::string& text);
std::string read_file(const std::string& path);

/// The path of one of the project's scripts. Tests run at the top of the source tree.
inline std::string script(const std::string& name) {
  return std::filesystem::absolute("scripts/" + name);
}

/// Runs a program to its end.
inline process_result run(std::vector<std::string> words) {
  return process{std::move(words)}.finish();
}

/// The path of a program or plugin of this build.
std::string beside_tests(const std::string& name);

} // namespace weir::test
