// SPDX-License-Identifier: Apache-2.0
#include <weir/testing/timed_rig.hpp>

#include <weir/actors/region/task_planning.hpp>
#include <weir/config/detail/codec_setup.hpp>
#include <weir/protocol/detail/figures.hpp>
#include <weir/runtime/base/scratch_folder.hpp>
#include <weir/runtime/consumer/poller_parts.hpp>
#include <weir/runtime/kafka/library.hpp>
#include <weir/runtime/state/state_queries.hpp>
#include <weir/runtime/timed/task_topics.hpp>
#include <weir/testing/detail/rig_member.hpp>

namespace weir::testing {

using namespace detail;

class timed_rig::state {
public:
  state(const region_graph& first, timed_rig_options given)
      : options{std::move(given)},
        world{options.wall_time.value_or(std::chrono::floor<milliseconds>(std::chrono::system_clock::now())),
              options.seed} {
    const auto is_count = [](std::int32_t count) { return count >= 1 && count <= 1000; };
    if (!is_count(options.partitions) || !std::ranges::all_of(options.partitions_of | std::views::values, is_count) ||
        options.members < 1 || options.members > 100)
      or_throw<void>(fail(errc::invalid_option, "a timed_rig takes 1 to 1000 partitions, and 1 to 100 members"));
    start(first, false);
  }

  void start(region_graph next, bool until_end) {
    members.clear();
    graph = std::move(next);
    graph.options.store = folder.file("store.db");
    auto reads = options.consumer;
    reads.brokers = "rig";
    reads.group_id = "rig";
    reads.topics = source_topics(graph);
    reads.properties["schema.registry.url"] = rig_registry_url;
    if (reads.topics.empty())
      or_throw<void>(fail(errc::invalid_option, "the region has no stream_of or table_of, so it takes a rig"));
    for (const auto& topic : reads.topics)
      world.add_topic(topic,
                      options.partitions_of.contains(topic) ? options.partitions_of.at(topic) : options.partitions);
    checked = or_throw(settle_options(reads));
    or_throw(check_codecs(graph.hooks, codec_use::reads, checked.codecs.get()));
    input = or_throw(make_output_settings({}, checked, kafka::loaded_library()));
    is_until_end = until_end;
    ends.clear();
    members.resize(static_cast<std::size_t>(options.members));
    for (std::size_t index = 0; index < members.size(); ++index)
      replace_member(index);
    owners.clear();
    for (const auto& group : layout.groups)
      for (std::int32_t partition = 0; partition < group.partitions; ++partition)
        grant({group.lead(), partition}, owners.size() % members.size());
  }

  /// A checkpoint that adds records to a rekey topic gives the next tasks more to do.
  void settle() {
    deadline = std::chrono::steady_clock::now() + options.timeout;
    for (bool is_settled = false; !is_settled;) {
      run(true);
      const auto before = world.appended();
      std::size_t stored = 0;
      for (const auto& next : members)
        next->poller().request(region_request_kind::checkpoint,
                               [&stored](const expected<void>& outcome) { stored += outcome ? 1U : 0U; });
      run(false);
      is_settled = stored == members.size() && world.appended() == before;
    }
  }

  void move_wall_clock(timestamp to) {
    world.wall_time = std::max(world.wall_time, to);
    for (const auto& next : members)
      next->wake();
  }

  timed_rig_options options;
  rig_world world;
  scratch_folder folder;
  region_graph graph;
  task_layout layout;
  producer_settings input;
  std::vector<std::unique_ptr<rig_member>> members;

private:
  void replace_member(std::size_t index) {
    members[index].reset();
    auto own = checked;
    if (graph.options.state_directory.open)
      graph.options.state_directory.path = folder.file("state" + std::to_string(index));
    if (world.happens(2)) // Its tasks then have no room for the senders of a rekey topic that are ahead.
      own.memory_budget = 1024;
    const auto plan = or_throw(plan_region(
        graph, own, [this](task_layout& tasks, checkpoint_store&) { return set_task_counts(tasks, world.topics()); }));
    layout = own.region->tasks;
    for (const auto& group : layout.groups)
      for (const auto& next : group.inputs)
        world.add_topic(next.topic, group.partitions);
    for (const auto& topic : own.region->output_topics)
      world.add_topic(topic, 1);
    if (!own.dead_letter_topic.empty())
      world.add_topic(own.dead_letter_topic, 1);
    if (is_until_end && ends.empty())
      for (const auto& [topic, count] : world.topics())
        for (topic_partition source{topic, 0}; source.partition < count; ++source.partition)
          ends[source] = world.log(source).end;
    members[index] = std::make_unique<rig_member>(world, std::move(own), plan, ends);
  }

  void grant(const topic_partition& lead, std::size_t member) { members[owners[lead] = member]->poller().grant(lead); }

  /// Runs until nothing is left to happen. It keeps to one kind of action for a while, so that others get far behind.
  void run(bool with_faults) {
    std::vector<rig_member::action> actions;
    for (std::size_t choice = 0;; actions.clear()) {
      if (std::chrono::steady_clock::now() >= deadline)
        or_throw<void>(fail(errc::timed_out, "the region has not come to rest within the rig's timeout. " +
                                                 members.front()->poller().report().problem));
      if (with_faults && world.happens(calm))
        cause_fault();
      for (const auto& next : members)
        next->add_actions(actions);
      choice = world.happens(3) ? world.draw(1024) : choice;
      if (!actions.empty())
        actions[choice % actions.size()]();
      else if (!skip_backoff())
        return;
    }
  }

  bool skip_backoff() {
    auto due = never;
    for (const auto& next : members)
      due = next->poller().is_open() ? due : std::min(due, next->due());
    if (due != never)
      world.now = due;
    return due != never;
  }

  /// Faults become rarer, so that a run of any length gets to its end.
  void cause_fault() {
    calm += calm / 8;
    const auto index = world.draw(members.size());
    auto& poller = members[index]->poller();
    const auto leads = poller.leads();
    const auto kind = world.draw(8);
    if (kind < 5) {
      poller.request(kind == 0 ? region_request_kind::reset : region_request_kind::checkpoint,
                     [](const expected<void>&) {});
    } else if (kind < 7 && !leads.empty()) {
      const auto lead = leads[world.draw(leads.size())];
      poller.revoke(lead, [this, lead] { grant(lead, world.draw(members.size())); });
    } else {
      replace_member(index);
      for (const auto& [lead, owner] : owners)
        if (owner == index)
          grant(lead, world.draw(members.size()));
    }
  }

  settings checked;
  std::map<topic_partition, std::size_t> owners;
  bool is_until_end = false;
  offset_map ends;
  std::size_t calm = 24; ///< A fault comes once in so many actions.
  instant deadline;
};

timed_rig::timed_rig(const region& graph, const timed_rig_options& options)
    : state_{std::make_unique<state>(*graph.graph_, options)} {}

timed_rig::~timed_rig() = default;

void timed_rig::append(record_set records) {
  state_->world.append(or_throw(rig_world::prepare(std::move(records), state_->input)));
}

void timed_rig::settle() {
  state_->settle();
}

void timed_rig::advance_watermark(timestamp watermark) {
  record_set heartbeats;
  auto latest = no_time;
  for (const auto& group : state_->layout.groups) {
    for (const auto& next : group.inputs) {
      // The rig's logs, like Kafka's, take -1 for no timestamp.
      const auto time = to_event_time(watermark) + next.delay == -1 ? 0 : to_event_time(watermark) + next.delay;
      for (std::int32_t partition = 0; partition < group.partitions && !next.is_rekey(); ++partition)
        heartbeats.add({next.topic, partition, {no_offset, time, {}, {}, {}}});
      latest = std::max(latest, time);
    }
  }
  state_->move_wall_clock(to_timestamp(latest));
  state_->world.append(heartbeats);
  settle();
}

void timed_rig::advance_wall_clock(milliseconds time) {
  settle();
  state_->move_wall_clock(wall_time() + time);
  settle();
}

timestamp timed_rig::wall_time() const {
  return state_->world.wall_time;
}

void timed_rig::restart() {
  state_->start(state_->graph, false);
  settle();
}

void timed_rig::restart(const region& graph) {
  state_->start(*graph.graph_, false);
  settle();
}

void timed_rig::run_until_end() {
  state_->start(state_->graph, true);
  settle();
  for (const auto& member : state_->members)
    for (const auto& lead : member->poller().leads())
      if (!member->poller().report().ended.contains(lead))
        or_throw<void>(fail(errc::timed_out, "the task of " + to_string(lead) + " does not end"));
  restart();
}

std::vector<raw_message> timed_rig::read_all(const std::string& topic) const {
  const auto count = state_->world.topics().find(topic);
  if (count == state_->world.topics().end())
    or_throw<void>(fail(errc::unknown_topic, "nothing of this rig writes to '" + topic + "'"));
  std::vector<raw_message> all;
  for (topic_partition source{topic, 0}; source.partition < count->second; ++source.partition)
    std::ranges::copy(state_->world.log(source).records, std::back_inserter(all));
  return all;
}

std::vector<stored_state> timed_rig::states(const std::string& stage) const {
  std::vector<stored_state> all;
  for (const auto& member : state_->members) {
    const auto& topic = or_throw(find_queried_stage(member->state(), stage))->topic;
    for (const auto& lead : member->poller().leads()) {
      state_query wanted{.stage = stage, .partitions = {lead}};
      for (bool has_more = topic.empty() || topic == lead.topic; has_more; has_more = !wanted.resume.empty()) {
        auto reply = or_throw(answer_query(member->state(), wanted));
        std::ranges::move(reply.states, std::back_inserter(all));
        wanted.resume = reply.resume;
      }
    }
  }
  std::ranges::stable_sort(all, {}, &stored_state::source);
  return all;
}

consumer_status timed_rig::status() const {
  consumer_status status{.group_id = "rig", .partitions = {}, .counters = {}, .state = consumer_state::reading};
  for (const auto& member : state_->members) {
    const auto& report = member->poller().report();
    status.counters += report.counters;
    join_figures(gauge_figures, status.gauges, report.gauges);
    for (const auto& lead : member->poller().leads())
      if (const auto task = report.tasks.find(lead); task != report.tasks.end())
        status.gauges.timers += status.tasks.emplace_back(task->second).timers;
  }
  std::ranges::sort(status.tasks, {}, &task_status::source);
  return status;
}

} // namespace weir::testing
