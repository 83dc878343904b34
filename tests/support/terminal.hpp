// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "process.hpp"

namespace weir::test {

/// A terminal of 80 by 24 that runs a shell command.
class terminal {
public:
  explicit terminal(const std::string& command) {
    const auto bin = std::filesystem::read_symlink("/proc/self/exe").parent_path().string();
    tmux({"new-session", "-d", "-x", "80", "-y", "24",
          "PATH='" + bin + "':$PATH; " + command + "; echo ended $?; read line"});
  }

  terminal(const terminal&) = delete;
  terminal& operator=(const terminal&) = delete;
  ~terminal() { tmux({"kill-server"}); }

  [[nodiscard]] std::string screen() const { return tmux({"capture-pane", "-p"}); }

  std::string tmux(std::vector<std::string> words) const { // NOLINT(modernize-use-nodiscard)
    words.insert(words.begin(), {"/usr/bin/tmux", "-u", "-f", "/dev/null", "-S", home_.path() + "/socket"});
    return run(words).output;
  }

private:
  scratch_dir home_;
};

} // namespace weir::test
