// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "field.hpp"
#include "output.hpp"

#include <weir/protocol/json_writer.hpp>
#include <weir/protocol/text.hpp>

#include <nlohmann/json.hpp>
#include <spdlog/fmt/chrono.h>
#include <utf8cpp/utf8.h>

#include <cmath>
#include <set>

namespace weir::cli {

namespace {

std::string name_of(const topic_partition& source) {
  return source.topic.empty() ? "(shared)" : printable(to_string(source));
}

expected<void> print_table(const std::vector<checkpoint_info>& rows) {
  constexpr std::string_view layout = "{:<30} {:>10} {:>14}  {:<24}  {}\n";
  auto text = fmt::format(layout, "PARTITION", "CHECKPOINT", "NEXT OFFSET", "TIME", "STATUS");
  for (const auto& next : rows) {
    const auto time = fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(std::chrono::system_clock::to_time_t(next.time)),
                                  next.time.time_since_epoch().count() % 1000);
    text += fmt::format(layout, name_of(next.source), next.number, next.next.value, time,
                        next.is_prepared ? "prepared" : "complete");
  }
  return print(text);
}

std::string in_base64(std::string_view bytes) {
  std::string encoded;
  const auto view = std::as_bytes(std::span{bytes});
  append_text(encoded, blob{view.begin(), view.end()});
  return encoded;
}

/// Decodes a state's key into JSON. Returns null if JSON cannot hold the key exactly as that type.
nlohmann::ordered_json as_json(const std::string& key, field_decoder decode) {
  field typed;
  if (!decode(key, typed))
    return nullptr;
  return std::visit(
      [&key]<class T>(const T& value) -> nlohmann::ordered_json {
        using json = nlohmann::ordered_json;
        if constexpr (std::is_same_v<T, blob>) {
          return in_base64(key);
        } else if constexpr (std::is_same_v<T, std::string>) {
          return utf8::is_valid(value) ? json(value) : json();
        } else {
          return std::isfinite(static_cast<double>(value)) ? json(value) : json();
        }
      },
      typed);
}

expected<void> print_states(const topic_partition& source, const std::vector<stored_state>& states,
                            field_decoder decode_key) {
  std::string text;
  for (const auto& [stage, version, key, bytes] : states) {
    nlohmann::ordered_json line{
        {"topic", source.topic}, {"partition", source.partition}, {"stage", stage}, {"version", version}};
    if (const auto exact = key ? as_json(*key, decode_key) : nlohmann::ordered_json(); key && exact.is_null())
      line["key_base64"] = in_base64(*key);
    else
      line["key"] = exact;
    line["state"] = in_base64(bytes);
    text += printable(line.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace)) + '\n';
  }
  return print(text);
}

expected<void> show_or_list(const checkpoints& store, const checkpoints_command& command) {
  auto rows = store.list();
  if (!rows)
    return fail(rows.error());
  const auto& chosen = command.wanted.partitions;
  for (const auto& source : chosen)
    if (std::ranges::count(*rows, source, &checkpoint_info::source) == 0)
      return fail(errc::unknown_partition, "the region has no checkpoint of " + name_of(source));
  std::erase_if(*rows, [&](const checkpoint_info& next) {
    return !chosen.empty() && std::ranges::count(chosen, next.source) == 0;
  });
  if (command.action == checkpoints_action::list)
    return print_table(*rows);
  std::set<topic_partition> shown;
  expected<void> outcome;
  for (const auto& next : *rows)
    if (outcome && shown.insert(next.source).second)
      outcome = store.read(next.source, command.wanted.number.value_or(0)).and_then([&](const auto& states) {
        return print_states(next.source, states, decoder_for(command.key_type, {}));
      });
  return outcome;
}

} // namespace

expected<void> run(const checkpoints_command& command) {
  return checkpoints::open(file_or_postgres(command.store), command.region).and_then([&](const checkpoints& store) {
    if (command.action == checkpoints_action::accept)
      return store.accept_partitions(command.topic, command.partition_count);
    if (command.action != checkpoints_action::rewind)
      return show_or_list(store, command);
    auto wanted = command.wanted;
    wanted.topic = command.topic;
    return store.rewind(wanted).and_then(print_table);
  });
}

} // namespace weir::cli
