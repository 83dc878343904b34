// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "line_reader.hpp"
#include "node.hpp"
#include "output.hpp"

#include <weir/protocol/text.hpp>
#include <weir/protocol/type_ids.hpp>

#include <boost/algorithm/string/predicate.hpp>
#include <caf/actor.hpp>
#include <caf/actor_system.hpp>
#include <nlohmann/json.hpp>

#include <span>

namespace weir::cli {

namespace {

void move_target_into_list(nlohmann::json& document) {
  const auto* list = document.contains("partition") ? "topicPartitionOffsets" : "topics";
  nlohmann::json entry;
  for (const auto* name : {"topic", "partition", "offset", "time", "weight"})
    if (document.contains(name)) {
      entry[name] = document[name];
      document.erase(name);
    }
  document[list] = nlohmann::json::array({entry});
}

/// Turns `seek topic=orders partition=0 offset=5` into a command's JSON document. A single word that is JSON already
/// stays as it is.
expected<std::string> words_to_json(const std::vector<std::string>& words) {
  using nlohmann::json;
  if (words.size() == 1 && words.front().find_first_of("{[\"") != std::string::npos)
    return words.front();
  if (words.front().find('=') != std::string::npos)
    return fail(errc::invalid_option, "the first word must be an action; see weir ctl --help");
  constexpr std::array text_fields{"topic", "pattern", "stage", "key", "from", "until", "resume"};
  json document{{"action", words.front()}};
  for (const auto& word : std::span{words}.subspan(1)) {
    const auto equals = word.find('=');
    if (equals == std::string::npos) // It may be part of a password, so it is not quoted.
      return fail(errc::invalid_option,
                  "a word after the action is not FIELD=VALUE; quote a JSON document as one word");
    const auto name = word.substr(0, equals);
    const auto text = word.substr(equals + 1);
    const bool is_property = name.find('.') != std::string::npos;
    auto& field = is_property ? document["properties"][name] : document[name];
    if (!field.is_null())
      return fail(errc::invalid_option, "the field " + name + " is given twice; write a list as JSON");
    const auto number = json::parse(text, nullptr, false);
    const bool is_text = is_property || name.ends_with("Base64") || std::ranges::count(text_fields, name) > 0;
    field = number.is_number() && !is_text ? number : json(text);
  }
  // Without a partition, the command ADD would silently ignore the offset or the time.
  if (boost::iequals(words.front(), "add") && !document.contains("partition") &&
      (document.contains("offset") || document.contains("time")))
    return fail(errc::invalid_option,
                "add takes an offset or a time only with a partition; add the topic, and then seek");
  if (document.contains("topic") || document.contains("partition"))
    move_target_into_list(document);
  return document.dump(-1, ' ', false, json::error_handler_t::replace);
}

/// Sends each document that `next` gives, and prints its reply. It goes on after a command is refused.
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
