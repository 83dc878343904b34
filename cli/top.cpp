// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "descriptors.hpp"
#include "node.hpp"
#include "output.hpp"
#include "stop_watch.hpp"
#include "top_view.hpp"

#include <weir/actors/network.hpp>

#include <caf/actor_system.hpp>

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

namespace weir::cli {
namespace {

/// The terminal's alternate screen, with keys that need no Enter.
class full_screen {
public:
  full_screen() : has_keys_{tcgetattr(STDIN_FILENO, &before_) == 0} {
    auto direct = before_;
    direct.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
    direct.c_cc[VSUSP] = _POSIX_VDISABLE; // Ctrl-Z would leave the terminal in this mode.
    if (has_keys_)
      tcsetattr(STDIN_FILENO, TCSANOW, &direct);
    std::ignore = print("\x1b[?1049h\x1b[?25l");
  }

  full_screen(const full_screen&) = delete;
  full_screen& operator=(const full_screen&) = delete;

  ~full_screen() {
    std::ignore = print("\x1b[?25h\x1b[?1049l");
    if (has_keys_)
      tcsetattr(STDIN_FILENO, TCSANOW, &before_);
  }

  static expected<void> show(const top_sample& earlier, const top_sample& now) {
    winsize size{};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size); // NOLINT(cppcoreguidelines-pro-type-vararg)
    std::string frame;
    for (const auto& line :
         render_top(earlier, now, size.ws_col > 0 ? size.ws_col : 80, size.ws_row > 0 ? size.ws_row : 24))
      frame += (frame.empty() ? "\x1b[H\x1b[K" : "\n\x1b[K") + line;
    return print(frame + "\x1b[J");
  }

  /// Waits briefly for a key, and returns whether it was `q`, or the input has ended.
  [[nodiscard]] bool wants_to_quit() const {
    char key = 0;
    return is_ready(has_keys_ ? STDIN_FILENO : -1, POLLIN, std::chrono::milliseconds{50}) &&
           (read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == 'Q');
  }

private:
  termios before_{};
  bool has_keys_;
};

expected<top_sample> ask_status(const caf::actor& consumer) {
  return ask(consumer, R"({"action":"STATUS"})", std::chrono::seconds{10})
      .and_then([](const json_reply& reply) -> expected<top_sample> {
        auto status = nlohmann::json::parse(reply.text);
        if (!reply.ok)
          return fail(errc::stopped, status.value("error", "the consumer gives no status"));
        return top_sample{std::move(status), std::chrono::steady_clock::now()};
      });
}

expected<void> print_once(const caf::actor& consumer, const top_sample& first, std::chrono::milliseconds interval) {
  std::this_thread::sleep_for(interval);
  return ask_status(consumer).and_then([&](const top_sample& second) {
    std::string text;
    for (const auto& line : render_top(first, second, 160, SIZE_MAX))
      text += line + '\n';
    return print(text);
  });
}

expected<void> follow(const caf::actor& consumer, top_sample last, std::chrono::milliseconds interval,
                      const std::atomic<bool>& stopping) {
  const full_screen screen;
  for (auto earlier = last;;) {
    if (auto shown = full_screen::show(earlier, last); !shown)
      return shown;
    while (std::chrono::steady_clock::now() < last.time + interval)
      if (screen.wants_to_quit() || stopping)
        return {};
    auto next = ask_status(consumer);
    if (!next)
      return fail(next.error());
    earlier = std::exchange(last, std::move(*next));
  }
}

} // namespace

expected<void> run(const top_command& command) {
  std::atomic<bool> stopping = false;
  stop_watch watch;
  node_config config;
  if (auto loaded = use_network(config, command.tls); !loaded)
    return loaded;
  caf::actor_system system{config};
  return connect(system, command.address).and_then([&](const caf::actor& consumer) {
    return ask_status(consumer).and_then([&](const top_sample& first) {
      if (isatty(STDOUT_FILENO) != 1)
        return print_once(consumer, first, command.interval);
      watch.on_stop([&stopping] { stopping = true; });
      return follow(consumer, first, command.interval, stopping);
    });
  });
}

} // namespace weir::cli
