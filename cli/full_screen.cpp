// SPDX-License-Identifier: Apache-2.0
#include "full_screen.hpp"

#include "descriptors.hpp"
#include "output.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

namespace weir::cli {

full_screen::full_screen() : has_keys_{tcgetattr(STDIN_FILENO, &before_) == 0} {
  auto direct = before_;
  direct.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  direct.c_cc[VSUSP] = _POSIX_VDISABLE; // Ctrl-Z would leave the terminal in this mode.
  if (has_keys_)
    tcsetattr(STDIN_FILENO, TCSANOW, &direct);
  std::ignore = print("\x1b[?1049h\x1b[?25l");
}

full_screen::~full_screen() {
  std::ignore = print("\x1b[?25h\x1b[?1049l");
  if (has_keys_)
    tcsetattr(STDIN_FILENO, TCSANOW, &before_);
}

std::pair<std::size_t, std::size_t> full_screen::size() {
  winsize found{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &found); // NOLINT(cppcoreguidelines-pro-type-vararg)
  return {found.ws_col > 0 ? found.ws_col : 80, found.ws_row > 0 ? found.ws_row : 24};
}

expected<void> full_screen::show(const std::vector<std::string>& lines) {
  std::string frame;
  for (const auto& line : lines)
    frame += (frame.empty() ? "\x1b[H\x1b[K" : "\n\x1b[K") + line;
  return print(frame + "\x1b[J");
}

bool full_screen::wants_to_quit() const {
  char key = 0;
  return is_ready(has_keys_ ? STDIN_FILENO : -1, POLLIN, std::chrono::milliseconds{50}) &&
         (read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == 'Q');
}

} // namespace weir::cli
