// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <sys/types.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace weir::bench {

/// A program that has an absolute path, or else lies beside this one, with pipes to its input and from its output.
class child_process {
public:
  explicit child_process(std::vector<std::string> words);
  child_process(const child_process&) = delete;
  child_process& operator=(const child_process&) = delete;
  /// Kills the process, unless it has finished.
  ~child_process();

  [[nodiscard]] pid_t id() const { return id_; }

  void say(const std::string& line) const;

  /// Waits for its next line. Gives nothing at the end of its output.
  [[nodiscard]] std::optional<std::string> hear() const;

  /// Waits for more of its output, and gives the part of `buffer` that holds it. That is empty at the end.
  [[nodiscard]] std::string_view hear_some(std::span<char> buffer) const;

  /// Waits for its end, and returns its CPU seconds. Throws if it has failed.
  double finish();

private:
  std::string command_;
  pid_t id_ = 0;
  int input_ = -1;
  int output_ = -1;
};

/// What a child process printed, and the resources that it used.
struct run {
  std::vector<double> figures; ///< Every word of the output that is a number.
  double cpu_seconds = 0;
  double peak_mib = 0;
};

/// Runs a `child_process` to its end.
run execute(std::vector<std::string> words);

/// The peak resident memory of a running process. getrusage would count its parent's too.
double peak_mib(pid_t process);

} // namespace weir::bench
