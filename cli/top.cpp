// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "full_screen.hpp"
#include "node.hpp"
#include "output.hpp"
#include "stop_watch.hpp"
#include "top_view.hpp"

#include <weir/actors/network.hpp>

#include <caf/actor_system.hpp>

#include <unistd.h>

namespace weir::cli {
namespace {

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
    const auto [width, height] = full_screen::size();
    if (auto shown = full_screen::show(render_top(earlier, last, width, height)); !shown)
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
