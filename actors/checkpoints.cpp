// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/checkpoints.hpp>

#include <weir/actors/region/task_rewind.hpp>
#include <weir/config/detail/combinations.hpp>
#include <weir/protocol/detail/topology.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/store/advice.hpp>
#include <weir/runtime/store/copy_errors.hpp>
#include <weir/runtime/store/layout_changes.hpp>
#include <weir/runtime/store/sql_store.hpp>
#include <weir/runtime/store/stored_states.hpp>
#include <weir/runtime/store/stored_tasks.hpp>

#include <spdlog/fmt/fmt.h>

#include <filesystem>

namespace weir {

using namespace detail;

namespace {

constexpr std::chrono::seconds operator_timeout{30};

expected<region_layout> choose_region(const std::vector<region_layout>& layouts, const std::string& name) {
  std::vector<std::string> names;
  for (const auto& next : layouts) {
    if (next.name == name || (name.empty() && layouts.size() == 1))
      return next;
    names.push_back(next.name);
  }
  return fail(errc::invalid_option,
              printable(names.empty() ? "the checkpoint store has no region"
                                      : fmt::format("name one of the store's regions: {}", fmt::join(names, ", "))));
}

expected<checkpoint_info> choose_checkpoint(const topic_partition& source, const std::vector<checkpoint_info>& all,
                                            const rewind_request& wanted) {
  const checkpoint_info* chosen = nullptr;
  for (const auto& next : all) {
    if (next.source != source)
      continue;
    if (next.is_prepared && !wanted.number && !wanted.time)
      return fail(errc::invalid_command,
                  to_string(source) + " has a prepared checkpoint; give the number of the one that counts");
    // A partition that was first seen after the time goes back to its start.
    if (wanted.number ? next.number == wanted.number
                      : !next.is_prepared && (!wanted.time || next.time <= wanted.time || next.number == 1))
      chosen = &next;
  }
  if (!chosen)
    return fail(errc::invalid_command, "the store keeps no such checkpoint of " + to_string(source) + "; see the list");
  return *chosen;
}

std::vector<checkpoint_info> as_checkpoint_list(const checkpoint_lists& kept) {
  std::vector<checkpoint_info> found;
  for (const auto& [source, marks] : kept)
    for (const auto& mark : marks)
      found.push_back(as_checkpoint_info(source, mark));
  return found;
}

/// Gives the checkpoints that a rewind copies, each with the offset at which it goes on.
std::vector<checkpoint_info> copied_by(const rewind_targets& targets, const checkpoint_lists& kept) {
  std::vector<checkpoint_info> copied;
  for (const auto& [source, target] : targets) {
    const auto& mark = *std::ranges::find(kept.at(source), target.number, &checkpoint_mark::number);
    copied.emplace_back(as_checkpoint_info(source, mark)).next = target.next.value_or(mark.next);
  }
  return copied;
}

expected<void> check_request(const rewind_request& wanted) {
  if (wanted.number && wanted.time)
    return fail(errc::invalid_option, "give a checkpoint's number or a time, not both");
  if (!wanted.topic.empty() && !wanted.partitions.empty())
    return fail(errc::invalid_option, "give a topic or partitions, not both");
  if (wanted.next &&
      (wanted.topic.empty() ? wanted.partitions.size() != 1 || *wanted.next < offset{0} : *wanted.next != offset{0}))
    return fail(errc::invalid_option, "an offset is from 0, and for exactly one partition; a whole topic takes only 0");
  return {};
}

} // namespace

expected<checkpoints> checkpoints::open(const store_address& store, const std::string& region) {
  constexpr std::size_t max_kept = 100; // So that a rewind drops no more than the region would.
  if (std::error_code ignored; !is_url(store) && !std::filesystem::exists(store.text, ignored))
    return fail(errc::invalid_option, printable("there is no checkpoint store at " + store.text));
  auto db = open_database(store, operator_timeout);
  if (!db)
    return fail(db.error());
  const auto layout = list_regions(**db).and_then([&](const auto& all) { return choose_region(all, region); });
  if (!layout)
    return fail(layout.error());
  checkpoints result;
  result.store_ = std::make_shared<sql_store>(std::move(*db), *layout, max_kept + 1);
  result.region_ = layout->name;
  result.has_shared_state_ =
      std::ranges::any_of(layout->stages, [](const auto& stage) { return stage.first.ends_with("/shared"); });
  return result;
}

expected<std::vector<checkpoint_info>> checkpoints::list() const {
  return store_->list().map(as_checkpoint_list);
}

expected<std::vector<stored_state>> checkpoints::read(const topic_partition& source, std::uint64_t number) const {
  std::vector<stored_state> found;
  const auto add = [&found](const stored_state& next) { return found.push_back(next), expected<void>{}; };
  return for_each({source}, add, number).map([&found] { return std::move(found); });
}

expected<void> checkpoints::for_each(const partition_list& sources,
                                     const std::function<expected<void>(const stored_state&)>& visit,
                                     std::uint64_t number) const {
  return store_->visit({sources.begin(), sources.end()}, checkpoint_number{number},
                       [&](const std::string& stage, const topic_partition& source, const entry_view& entry) {
                         const auto state = as_stored_state(stage, source, entry);
                         const bool is_shown = state && stage != assignment_stage &&
                                               !(state->element && is_table_stage(store_->layout(), stage));
                         return is_shown ? visit(*state) : expected<void>{};
                       });
}

expected<std::vector<checkpoint_info>> checkpoints::rewind(const rewind_request& wanted) const {
  if (const auto valid = check_request(wanted); !valid)
    return fail(valid.error());
  const auto kept = store_->list();
  const auto all = kept.map(as_checkpoint_list);
  if (!all)
    return fail(all.error());
  std::set<topic_partition> sources{wanted.partitions.begin(), wanted.partitions.end()};
  for (const auto& next : *all)
    if (!wanted.topic.empty() && next.source.topic == wanted.topic)
      sources.insert(next.source);
  if (!wanted.topic.empty() && sources.empty())
    return fail(errc::unknown_topic, printable("the region has no checkpoint of the topic '" + wanted.topic + "'"));
  const bool takes_all = sources.empty();
  const bool is_in_doubt = std::ranges::any_of(*all, &checkpoint_info::is_prepared);
  if (has_shared_state_ && !is_in_doubt && (wanted.number || (wanted.time && !sources.empty())))
    return fail(
        errc::invalid_option,
        "the region has shared state, so all its partitions must go back together; give a time, and no partition");
  for (const auto& next : *all)
    if (takes_all && (has_shared_state_ || next.source != global_partition()))
      sources.insert(next.source);
  rewind_targets targets;
  for (const auto& source : sources) {
    const auto chosen = choose_checkpoint(source, *all, wanted);
    if (!chosen)
      return fail(chosen.error());
    targets[source] = {checkpoint_number{chosen->number}, wanted.next};
  }
  return fit_rewind_to_tasks(*store_, *kept, std::move(targets), {wanted.number.has_value(), wanted.time})
      .and_then([&](const rewind_targets& fitted) {
        return store_->rewind(fitted, std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()))
            .map([&] { return copied_by(fitted, *kept); });
      });
}

expected<void> checkpoints::accept_partitions(const std::string& topic, std::int32_t count) const {
  if (topic.empty() || count < 1)
    return fail(errc::invalid_option, "give a topic, and the number of its partitions");
  if (tasks_stage_of(store_->layout()))
    return fail(
        errc::invalid_command,
        "the tasks of a region with time keep their number, because their keys and clocks would no longer fit; " +
            std::string{new_name_advice});
  return store_->accept_partitions(topic, count);
}

expected<void> checkpoints::rename_stage(const std::string& from, const std::string& to) const {
  return check_name("a stage's name", to).and_then([&] {
    return store_->change_layout([&](region_layout& layout) { detail::rename_stage(layout, from, to); });
  });
}

expected<void> checkpoints::remove_stage(const std::string& name) const {
  return store_->change_layout([&](region_layout& layout) { detail::remove_stage(layout, name); });
}

expected<void> checkpoints::copy_to(const store_address& target, bool replaces) const {
  constexpr std::chrono::minutes timeout{10}; // One statement deletes all that the target has of the region.
  const auto db = open_database(target, timeout);
  if (!db)
    return fail(as_copy_target_error(db.error()));
  return store_->copy_to(**db, replaces);
}

} // namespace weir
