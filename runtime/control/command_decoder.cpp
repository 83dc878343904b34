// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/control/command_decoder.hpp>

#include <weir/config/priorities.hpp>
#include <weir/config/values.hpp>
#include <weir/protocol/detail/json_text.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/control/json_fields.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

using nlohmann::json;

constexpr const char* topic_list = "topics";
constexpr const char* partition_entries = "topicPartitionOffsets";

/// Calls `take(target, fields)` for each entry of a list. A topic's name alone is short for an object.
void read_entries(json_fields& document, const char* list,
                  const std::function<void(const topic_partition&, json_fields&)>& take) {
  const auto* entries = document.find(list);
  if (!entries)
    return;
  if (!entries->is_array() || entries->empty())
    document.refuse(list, "is not a list with at least one entry");
  for (std::size_t i = 0; i < entries->size(); ++i) {
    const auto& given = (*entries)[i];
    const auto object = given.is_string() ? json{{"topic", given}} : given;
    json_fields entry{object, fmt::format("{}[{}].", list, i)};
    topic_partition target{entry.text("topic").value_or(""), all_partitions};
    if (target.topic.empty())
      entry.refuse("topic", "is missing");
    if (list == std::string_view{partition_entries}) {
      const auto partition = entry.integer("partition", 0, std::numeric_limits<std::int32_t>::max());
      if (!partition)
        entry.refuse("partition", "is missing");
      target.partition = static_cast<std::int32_t>(*partition);
    }
    take(target, entry);
  }
}

/// ADD and REMOVE are the IBM Streams operator's, which ignores fields that it does not know.
any_request read_selection(json_fields& document, bool adds) {
  std::vector<std::string> topics;
  topic_weights weights;
  read_entries(document, topic_list, [&](const topic_partition& target, json_fields& entry) {
    if (const auto weight = adds ? entry.integer("weight", 1, max_weight) : std::nullopt)
      weights[target.topic] = *weight;
    else
      topics.push_back(target.topic);
  });
  assign_request assigned;
  unassign_request unassigned;
  read_entries(document, partition_entries, [&](const topic_partition& target, json_fields& entry) {
    if (adds)
      assigned.partitions.push_back({target, entry.place_in("offset", "time")});
    unassigned.partitions.push_back(target);
  });
  const bool has_partitions = !unassigned.partitions.empty();
  const auto pattern = document.text("pattern").value_or("");
  const auto given =
      std::ranges::count(std::array{!topics.empty() || !weights.empty(), has_partitions, !pattern.empty()}, true);
  if (given != 1)
    throw bad_document{fmt::format("the command has {} of topics, topicPartitionOffsets and pattern; give exactly one",
                                   given == 0 ? "none" : "several")};
  if (has_partitions)
    return adds ? command{assigned} : command{unassigned};
  return adds ? command{subscribe_request{topics, pattern, weights}} : command{unsubscribe_request{topics, pattern}};
}

/// With no list, the command is for everything. An entry's places win over the document's.
std::vector<partition_range> read_ranges(json_fields& document, int places) {
  const auto read = [places](json_fields& fields, partition_range range) {
    if (const auto from = places >= 1 ? fields.place_in("offset", "time") : place{}; from != place{})
      range.from = from;
    if (const auto until = places >= 2 ? fields.place_in("untilOffset", "untilTime") : place{}; until != place{})
      range.until = until;
    return range;
  };
  const auto whole = read(document, {everything()});
  std::vector<partition_range> ranges;
  for (const auto* list : {topic_list, partition_entries})
    read_entries(document, list, [&](const topic_partition& target, json_fields& entry) {
      ranges.push_back(read(entry, {target, whole.from, whole.until}));
      entry.refuse_unknown();
    });
  if (ranges.empty())
    ranges.push_back(whole);
  document.refuse_unknown();
  if (places >= 1 && std::ranges::any_of(ranges, [](const partition_range& range) { return range.from == place{}; }))
    throw bad_document{"the command does not say where to go; give offset or time"};
  return ranges;
}

template <class Request>
any_request read_pause(json_fields& document) {
  Request request{{}};
  for (const auto& range : read_ranges(document, 0))
    request.targets.push_back(range.target);
  return command{request};
}

any_request read_seek(json_fields& document) {
  seek_request request;
  for (const auto& range : read_ranges(document, 1))
    request.targets.push_back({range.target, range.from});
  return command{request};
}

any_request read_replay(json_fields& document) {
  return command{replay_request{read_ranges(document, 2)}};
}

any_request read_rate(json_fields& document) {
  const auto* rate = document.find("recordsPerSecond");
  if (!rate || !rate->is_number())
    document.refuse("recordsPerSecond", "is missing or not a number; 0 lifts the limit");
  return command{rate_limit_request{rate->get<double>()}};
}

any_request read_weights(json_fields& document) {
  set_weights_request request;
  read_entries(document, topic_list, [&](const topic_partition& target, json_fields& entry) {
    const auto weight = entry.integer("weight", 1, max_weight);
    if (!weight)
      entry.refuse("weight", "is missing");
    if (!request.weights.emplace(target.topic, *weight).second)
      entry.refuse("topic", "is named twice");
    entry.refuse_unknown();
  });
  return command{request};
}

any_request read_skip(json_fields& document) {
  std::vector<skip_request> named;
  read_entries(document, partition_entries, [&](const topic_partition& target, json_fields& entry) {
    const auto at = entry.integer("offset", 0, std::numeric_limits<std::int64_t>::max());
    if (!at)
      entry.refuse("offset", "is missing");
    entry.refuse_unknown();
    named.push_back({target, {*at}});
  });
  if (named.size() != 1)
    throw bad_document{"the command takes one record; give its topic, partition and offset in topicPartitionOffsets"};
  return command{named.front()};
}

template <class Request>
any_request read_timeout(json_fields& document) {
  const auto* given = document.find("timeout");
  if (!given)
    return Request{};
  const auto timeout = parse_duration(given->is_string() ? given->get<std::string>() : given->dump());
  if (!timeout || *timeout < std::chrono::milliseconds::zero())
    document.refuse("timeout", R"(is not a duration, such as "10s")");
  return Request{*timeout};
}

place read_start(json_fields& document) {
  static const auto& words = *new std::map<std::string, place>{
      {"", {}}, {"default", place::committed()}, {"beginning", place::beginning()}, {"end", place::end()}};
  const auto word = fold_word(document.text("startPosition").value_or(""));
  const auto time = document.time("startTime");
  if (time.has_value() != (word == "time"))
    document.refuse("startTime", "goes with the startPosition time, and only with it");
  if (time)
    return place::at(*time);
  if (!words.contains(word))
    document.refuse("startPosition", "is not one of default, beginning, end and time");
  return words.at(word);
}

any_request read_brokers(json_fields& document) {
  const auto* given = document.find("brokers");
  update_brokers_request request{{}, read_start(document)};
  if (!given)
    document.refuse("brokers", "is missing");
  for (const auto& address : given->is_array() ? *given : json::array({*given})) {
    if (!address.is_string())
      document.refuse("brokers", "is not a string or a list of strings");
    request.brokers += (request.brokers.empty() ? "" : ",") + address.get<std::string>();
  }
  return command{request};
}

any_request read_credentials(json_fields& document) {
  update_credentials_request request;
  if (const auto* given = document.find("properties")) {
    json_fields properties{*given, "properties."};
    for (const auto& entry : given->items())
      if (const auto value = properties.text(entry.key()))
        request.properties[entry.key()] = *value;
  }
  return command{request};
}

template <bool IsScan>
any_request read_state_query(json_fields& document) {
  auto request = read_query(document, IsScan);
  for (const auto& range : read_ranges(document, 0))
    if (range.target != everything())
      request.query.partitions.push_back(range.target);
  return request;
}

struct action {
  const char* name;
  any_request (*read)(json_fields&);
};

constexpr std::array<action, 18> own_actions{
    {{"PAUSE", read_pause<pause_request>},
     {"RESUME", read_pause<resume_request>},
     {"SEEK", read_seek},
     {"REPLAY", read_replay},
     {"RATE_LIMIT", read_rate},
     {"SET_WEIGHTS", read_weights},
     {"SKIP", read_skip},
     {"COMMIT", read_timeout<commit_request>},
     {"STOP", read_timeout<stop_request>},
     {"STATUS", [](json_fields&) -> any_request { return status_request{}; }},
     {"BROKERS", [](json_fields&) -> any_request { return brokers_request{}; }},
     {"CHECKPOINT", [](json_fields&) -> any_request { return command{checkpoint_request{}}; }},
     {"RESET", [](json_fields&) -> any_request { return command{reset_request{}}; }},
     {"RESET_TO_INITIAL_STATE", [](json_fields&) -> any_request { return command{reset_to_initial_request{}}; }},
     {"GET", read_state_query<false>},
     {"SCAN", read_state_query<true>},
     {"UPDATE_BROKERS", read_brokers},
     {"UPDATE_CREDENTIALS", read_credentials}}};

any_request read_document(const json& object) {
  json_fields document{object, ""};
  const auto name = document.text("action");
  if (!name)
    document.refuse("action", "is missing");
  const auto word = fold_word(*name);
  if (word == "add" || word == "remove")
    return read_selection(document, word == "add");
  std::string known = "ADD, REMOVE";
  for (const auto& next : own_actions) {
    if (fold_word(next.name) == word) {
      auto request = next.read(document);
      document.refuse_unknown(); // A mistyped list would otherwise make the command one for everything.
      return request;
    }
    known.append(", ").append(next.name);
  }
  throw bad_document{
      fmt::format("the action '{}' is unknown; it is one of {}", printable(name->substr(0, 100)), known)};
}

} // namespace

expected<any_request> decode_request(std::string_view text) try {
  const auto document =
      parse_json_text(text, {"the command", errc::invalid_command, max_command_bytes, max_command_depth});
  if (!document)
    return fail(document.error());
  return read_document(*document);
} catch (const bad_document& problem) {
  return fail(errc::invalid_command, problem.what());
}

} // namespace weir::detail
