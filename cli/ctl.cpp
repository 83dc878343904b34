// SPDX-License-Identifier: Apache-2.0
#include "ctl.hpp"

#include "line_reader.hpp"
#include "node.hpp"
#include "output.hpp"
#include "words.hpp"

#include <weir/protocol/text.hpp>
#include <weir/protocol/type_ids.hpp>

#include <caf/actor.hpp>
#include <caf/actor_system.hpp>

namespace weir::cli {

namespace {

/// Prints each reply. A refusal does not keep later documents back.
expected<void> send_documents(const caf::actor& consumer, const ctl_command& command,
                              const std::function<std::optional<std::string>()>& next) {
  std::size_t refused = 0;
  while (const auto text = next()) {
    const auto reply = ask(consumer, *text, command.timeout);
    if (!reply)
      return fail(reply.error());
    if (auto printed = print(printable(reply->text) + '\n'); !printed)
      return printed;
    refused += reply->ok ? 0U : 1U;
  }
  if (refused > 0)
    return fail(errc::invalid_command, std::to_string(refused) + " command(s) failed");
  return {};
}

} // namespace

expected<void> run(const ctl_command& command) {
  std::optional<std::string> document;
  if (!command.words.empty())
    if (const auto made = words_to_json(command.words).map([&](const std::string& text) { document = text; }); !made)
      return made;
  node_config config;
  if (auto loaded = use_network(config, command.tls); !loaded)
    return loaded;
  caf::actor_system system{config};
  line_reader input;
  return connect(system, command.address,
                 std::min<std::chrono::milliseconds>(command.timeout, std::chrono::seconds{10}))
      .and_then([&](const caf::actor& consumer) {
        return send_documents(consumer, command, [&] {
          return command.words.empty() ? input.next(std::atomic<bool>{false}) : std::exchange(document, std::nullopt);
        });
      });
}

} // namespace weir::cli
