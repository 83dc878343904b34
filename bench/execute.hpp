// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <sys/types.h>

#include <chrono>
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

  /// Waits for its next line, and gives what follows `start` in it. Throws if the line begins otherwise.
  std::string expect(const std::string& start) const; // NOLINT(modernize-use-nodiscard): often nothing follows.

  /// Whether it has written more, or has ended, within that time.
  [[nodiscard]] bool has_spoken(std::chrono::milliseconds within) const;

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

/// The words that start a peer on the JVM. bench/run puts the peers into bin/peers. `first_jars` is a folder in
/// there, whose jars go ahead of the others.
std::vector<std::string> jvm_words(const std::string& main_class, const std::string& peer,
                                   const std::string& first_jars = "");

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

/// Makes `peak_mib` count from now.
void reset_peak(pid_t process);

/// The CPU time that a running process has used.
double cpu_seconds_of(pid_t process);

} // namespace weir::bench
