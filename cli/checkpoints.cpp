// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "field.hpp"
#include "output.hpp"

#include <weir/protocol/detail/base64.hpp>
#include <weir/protocol/json_writer.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/store/copy_errors.hpp>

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

/// Decodes a state's key into JSON. Returns null if JSON cannot hold the key exactly as that type.
nlohmann::ordered_json as_json(const std::string& key, field_decoder decode) {
  field typed;
  if (!decode(key, typed))
    return nullptr;
  return std::visit(
      [&key]<class T>(const T& value) -> nlohmann::ordered_json {
        using json = nlohmann::ordered_json;
        if constexpr (std::is_same_v<T, blob>) {
          return detail::to_base64(key);
        } else if constexpr (std::is_same_v<T, std::string>) {
          return utf8::is_valid(value) ? json(value) : json();
        } else {
          return std::isfinite(static_cast<double>(value)) ? json(value) : json();
        }
      },
      typed);
}

std::string state_line(const stored_state& state, field_decoder decode_key) {
  const auto& [stage, version, key, bytes, source, element] = state;
  nlohmann::ordered_json line{
      {"topic", source.topic}, {"partition", source.partition}, {"stage", stage}, {"version", version}};
  if (const auto exact = key ? as_json(*key, decode_key) : nlohmann::ordered_json(); key && exact.is_null())
    line["key_base64"] = detail::to_base64(*key);
  else
    line["key"] = exact;
  if (element)
    line["element"] = detail::to_base64(*element);
  line["state"] = detail::to_base64(bytes);
  return printable(line.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace)) + '\n';
}

expected<void> print_states(const checkpoints& store, const topic_partition& source,
                            const checkpoints_command& command) {
  constexpr std::size_t buffer_bytes = 64U << 10U;
  const auto decode_key = decoder_for(command.key_type, {});
  std::string text;
  const auto add = [&](const stored_state& state) {
    text += state_line(state, decode_key);
    return text.size() < buffer_bytes ? expected<void>{} : print(std::exchange(text, {}));
  };
  return store.for_each({source}, add, command.wanted.number.value_or(0)).and_then([&text] { return print(text); });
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
      outcome = print_states(store, next.source, command);
  return outcome;
}

/// Prints the checkpoints that the rewind has added. A running region may store others just before and after them, so
/// they are known by their offsets and their time.
expected<void> rewind_and_print(const checkpoints& store, const rewind_request& wanted) {
  const auto begun = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  const auto copied = store.rewind(wanted);
  const auto ended = std::chrono::system_clock::now();
  if (!copied)
    return fail(copied.error());
  const auto all = store.list();
  if (!all)
    return fail(all.error().code, "the rewind is done, but its checkpoints cannot be listed: " + all.error().message);
  std::vector<checkpoint_info> made;
  std::string notes;
  for (const auto& original : *copied) {
    const auto found = std::find_if(all->rbegin(), all->rend(), [&](const checkpoint_info& next) {
      return next.source == original.source && next.number > original.number && next.next == original.next &&
             !next.is_prepared && next.time >= begun && next.time <= ended;
    });
    if (found == all->rend())
      notes += name_of(original.source) + " is rewound, and the region has already replaced that checkpoint\n";
    else
      made.push_back(*found);
  }
  return print_table(made).and_then([&notes] { return print(notes); });
}

} // namespace

expected<void> run(const checkpoints_command& command) {
  const bool restores = command.action == checkpoints_action::restore;
  const bool copies = restores || command.action == checkpoints_action::backup;
  const auto opened = checkpoints::open(file_or_postgres(restores ? command.backup : command.store), command.region);
  if (!opened && copies)
    return fail(detail::as_copy_source_error(opened.error()));
  return opened.and_then([&](const checkpoints& store) {
    if (copies)
      return store.copy_to(file_or_postgres(restores ? command.store : command.backup), command.replaces);
    if (command.action == checkpoints_action::rename_stage)
      return store.rename_stage(command.stage, command.new_name);
    if (command.action == checkpoints_action::remove_stage)
      return store.remove_stage(command.stage);
    if (command.action == checkpoints_action::accept)
      return store.accept_partitions(command.topic, command.partition_count);
    if (command.action != checkpoints_action::rewind)
      return show_or_list(store, command);
    auto wanted = command.wanted;
    wanted.topic = command.topic;
    return rewind_and_print(store, wanted);
  });
}

} // namespace weir::cli
