// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/state/state_queries.hpp>

#include <weir/protocol/commands.hpp>
#include <weir/protocol/detail/state/task_entries.hpp>
#include <weir/protocol/detail/topology.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/store/stored_states.hpp>
#include <weir/runtime/store/stored_tasks.hpp>
#include <weir/runtime/store/task_record.hpp>

namespace weir::detail {

namespace {

/// A task has all its state in its lead, which has the same number as each of its other partitions.
partition_list leads_of(const state_schema& schema, partition_list targets) {
  if (schema.topic.empty())
    return targets;
  if (targets.empty())
    targets = {everything()};
  for (auto& target : targets)
    target.topic = schema.topic;
  return targets;
}

/// The partitions that a query has to read.
struct queried_partitions {
  queried_partitions(const region_state& state, const state_schema& schema, partition_list targets) {
    if (schema.scope == stage_scope::shared) {
      sources = {global_partition()};
      return;
    }
    const auto counts = state.partition_counts();
    if (targets.empty() || std::ranges::count(targets, everything()) > 0) {
      targets.clear();
      for (const auto& [topic, count] : counts)
        targets.push_back({topic, all_partitions});
      if (counts.empty() || state.plan().has_pattern)
        unknown = "topics that it does not know of";
    }
    for (const auto& target : targets) {
      const auto count = counts.find(target.topic);
      if (target.partition != all_partitions)
        sources.insert(target);
      else if (count == counts.end() || count->second == 0)
        unknown = "the topic " + target.topic;
      else
        for (std::int32_t partition = 0; partition < count->second; ++partition)
          sources.insert({target.topic, partition});
    }
  }

  std::set<topic_partition> sources;
  std::string unknown; ///< What it would have to read too, but cannot list.
};

/// Where a state stands in a reply.
using reply_place = std::pair<std::string, topic_partition>;

constexpr std::int8_t resume_version = 1;

/// The checksum ties the place to all that chooses the query's states. Another query would miss those before the place.
std::string encode_resume(const state_query& query, const reply_place& place) {
  std::string bytes;
  wire::put(bytes, resume_version);
  wire::put_sized(bytes, place.first);
  wire::put_sized(bytes, place.second.topic);
  wire::put(bytes, place.second.partition);
  auto checked = bytes;
  wire::put_sized(checked, query.stage);
  for (const auto* bound : {&query.key, &query.from, &query.until})
    wire::put_sized(checked, *bound);
  for (const auto& target : std::set<topic_partition>{query.partitions.begin(), query.partitions.end()}) {
    wire::put_sized(checked, target.topic);
    wire::put(checked, target.partition);
  }
  wire::put(bytes, stable_hash(checked));
  return bytes;
}

expected<reply_place> decode_resume(const state_query& query) {
  std::string_view bytes = query.resume;
  if (bytes.empty())
    return reply_place{"", {"", 0}};
  std::int8_t version = 0;
  std::optional<std::string_view> key;
  std::optional<std::string_view> topic;
  std::int32_t partition = 0;
  if (!wire::get(bytes, version) || version != resume_version || !wire::get_sized(bytes, key) ||
      !wire::get_sized(bytes, topic) || !wire::get(bytes, partition))
    return fail(errc::invalid_command, "resume is not that of an earlier reply");
  reply_place place{std::string{key.value_or("")}, {std::string{topic.value_or("")}, partition}};
  if (encode_resume(query, place) != query.resume)
    return fail(errc::invalid_command, "resume is not that of a reply to this query; give the stage, keys and "
                                       "partitions of the query that it came from, or leave it out");
  return place;
}

/// Keeps the first states of all that it is given, as many as a reply takes.
class reply_builder {
public:
  explicit reply_builder(std::size_t limit) : limit_{limit} {}

  /// Returns whether a later state of the same partition could still be among the first.
  bool add(reply_place place, stored_state state) {
    constexpr std::size_t max_bytes = 4U << 20U;
    if (end_ && place >= *end_)
      return false;
    bytes_ += size_of(*states_.emplace(std::move(place), std::move(state)).first);
    while (states_.size() > limit_ || bytes_ - size_of(*states_.rbegin()) >= max_bytes)
      end_before(states_.rbegin()->first);
    return true;
  }

  /// Leaves this place, and all behind it, to the next reply.
  void end_before(reply_place place) {
    if (!end_ || place < *end_)
      end_ = std::move(place);
    for (auto next = states_.lower_bound(*end_); next != states_.end(); next = states_.erase(next))
      bytes_ -= size_of(*next);
  }

  void move_into(state_reply& reply, const state_query& query) {
    if (end_)
      reply.resume = encode_resume(query, *end_);
    for (auto& [place, state] : states_)
      reply.states.push_back(std::move(state));
  }

private:
  using state_map = std::map<reply_place, stored_state>;

  static std::size_t size_of(const state_map::value_type& next) {
    return next.first.first.size() + next.second.bytes.size();
  }

  std::size_t limit_;
  state_map states_;
  std::size_t bytes_ = 0;
  std::optional<reply_place> end_;
};

expected<void> read_partition(const state_schema& schema, const state_query& query, const reply_place& resume,
                              const topic_partition& source, const entry_reader& entries, instant deadline,
                              reply_builder& found) {
  constexpr std::size_t min_states = 100; // A scan gets on however busy the machine is.
  auto from = state_key(schema.id, query.key ? query.key : query.from);
  std::size_t count = 0;
  const auto add = [&](const entry_view& entry) {
    auto state = as_stored_state(schema.stage, source, entry);
    if (!state)
      return true;
    const bool is_replaced = state->element && schema.type.kind == state_kind::value; // It is a table's history.
    reply_place place{entry.key, source};
    if (++count <= min_states || std::chrono::steady_clock::now() < deadline)
      return is_replaced || found.add(std::move(place), std::move(*state));
    found.end_before(std::move(place));
    return false;
  };
  if (std::string value; query.key && schema.type.kind == state_kind::value && query.resume.empty())
    return entries.get(from, value).map([&](bool exists) { std::ignore = exists && add({from, value}); });
  auto until = query.until ? state_key(schema.id, query.until) : stage_end_key(schema.id);
  if (query.key)
    until = state_end_key(from);
  from = std::max(from, source < resume.second ? key_after(resume.first) : resume.first);
  return from < until ? visit_entries(pages_of(entries), {from, until}, add) : expected<void>{};
}

/// The size of each key, or 0 if it is not known.
std::size_t key_size_of(const state_schema& schema) {
  const auto& name = schema.key_codec;
  if (name == "int32" || name == "uint32" || name == "float32")
    return 4;
  return name == "int64" || name == "uint64" || name == "float64" ? 8 : 0;
}

expected<void> check_query(const state_query& query) {
  if (query.key && (query.from || query.until))
    return fail(errc::invalid_command, "a query takes a key or a range, not both");
  if (query.from && query.until && *query.from > *query.until)
    return fail(errc::invalid_command, "from is behind until; keys are ordered by their bytes, so negative numbers "
                                       "follow the others, and need a scan of their own");
  if (query.limit < 1 || query.limit > max_query_limit)
    return fail(errc::invalid_command, "a query's limit is from 1 to 10,000");
  return {};
}

/// Refuses what no member can have, because a client would go on asking after `errc::not_owner`.
expected<void> check_targets(const region_state& state, const partition_list& targets) {
  if (targets.empty())
    return {};
  const auto counts = state.partition_counts();
  for (const auto& target : targets) {
    if (target == everything() || state.find(target))
      continue;
    const auto count = counts.find(target.topic);
    if (count == counts.end() && !counts.empty() && !state.plan().has_pattern) {
      std::string names;
      for (const auto& [topic, ignored] : counts)
        names += (names.empty() ? "" : ", ") + topic;
      return fail(errc::unknown_topic, printable("the region does not read the topic '" + target.topic.substr(0, 250) +
                                                 "'; it reads [" + names + ']'));
    }
    if (count != counts.end() && count->second > 0 && target.partition != all_partitions &&
        (target.partition < 0 || target.partition >= count->second))
      return fail(errc::unknown_partition, printable("there is no " + to_string(target) + "; the topic had " +
                                                     std::to_string(count->second) + " partition(s) when last seen"));
  }
  return {};
}

error not_owner_error(const region_state& state, const partition_list& missing, const std::string& unknown) {
  auto own = state.leased();
  std::erase(own, global_partition());
  return {errc::not_owner,
          printable("the state may be in " + (missing.empty() ? unknown : to_string(missing)) +
                    ", and this member has " + (own.empty() ? "no partition" : "only " + to_string(own)) +
                    "; ask the other members, or name the partitions to look in")};
}

/// Gives the clock of the task that a partition leads, and refuses a target that is no input of that task.
expected<std::optional<timestamp>> read_watermark(const region_state& state, const state_schema& schema,
                                                  const partition_list& targets, const entry_reader& entries) try {
  const auto stage = tasks_stage_of(state.plan().layout);
  const auto task = stage ? task_entry{*stage, entries}.stored() : std::nullopt;
  if (!task)
    return std::nullopt;
  for (const auto& target : targets)
    if (!schema.topic.empty() && target != everything() &&
        std::ranges::count(task->reads.topics, target.topic, &read_topic::name) == 0)
      return fail(errc::unknown_topic, "the tasks of the stage '" + schema.stage + "' do not read " + target.topic +
                                           "; its state is in the partitions of " + schema.topic);
  const auto watermark = task->position.watermark;
  return is_set(watermark) ? std::optional{to_timestamp(watermark)} : std::nullopt;
} catch (const state_failure& failure) {
  return fail(failure.cause->reason);
}

/// A migration may still be under way.
expected<void> to_present_version(const state_schema& schema, state_reply& reply) {
  for (auto& next : reply.states) {
    if (!schema.check || next.version == schema.type.version)
      continue;
    std::string migrated;
    if (const auto bytes = schema.in_present_version(next.version, next.bytes, migrated); !bytes)
      return fail(bytes.error());
    next.bytes = std::move(migrated);
    next.version = schema.type.version;
  }
  return {};
}

expected<state_reply> read_reply(const region_state& state, const state_schema& schema, const state_query& query,
                                 const reply_place& resume, milliseconds patience) {
  if (query.key && schema.scope != stage_scope::key)
    return fail(errc::invalid_command, "the stage '" + schema.stage + "' has no state per key; ask without a key");
  if (const auto size = key_size_of(schema); query.key && size > 0 && query.key->size() != size)
    return fail(key_type_error(schema));
  const auto leads = leads_of(schema, query.partitions);
  if (schema.scope != stage_scope::shared)
    if (const auto known = check_targets(state, query.partitions).and_then([&] { return check_targets(state, leads); });
        !known)
      return fail(known.error());
  const queried_partitions wanted{state, schema, leads};
  state_reply reply;
  reply_builder found{query.limit};
  partition_list missing;
  expected<void> outcome;
  for (const auto& source : wanted.sources) {
    const auto local = state.find(source);
    if (!local) {
      missing.push_back(source);
      continue;
    }
    const auto read = local->read([&](const checkpoint_mark& mark, const entry_reader& entries) {
      reply.checkpoints.push_back(as_checkpoint_info(source, mark));
      const auto share = std::chrono::microseconds{patience} / std::ssize(wanted.sources);
      return read_watermark(state, schema, query.partitions, entries).and_then([&](std::optional<timestamp> watermark) {
        reply.checkpoints.back().watermark = watermark;
        return read_partition(schema, query, resume, source, entries, std::chrono::steady_clock::now() + share, found);
      });
    });
    if (!read && read.error().code != errc::try_later) // What was found may be a part of a map or list.
      return fail(read.error());
    outcome = outcome ? read : outcome;
  }
  found.move_into(reply, query);
  if (!query.key || reply.states.empty()) { // A key that is found is an answer, wherever else it might be.
    if (!outcome)
      return fail(outcome.error());
    if (!missing.empty() || !wanted.unknown.empty())
      return fail(not_owner_error(state, missing, wanted.unknown));
  }
  return to_present_version(schema, reply).map([&reply] { return std::move(reply); });
}

} // namespace

expected<const state_schema*> find_queried_stage(const region_state& state, const std::string& name) {
  if (const auto* schema = state.find_schema(name))
    return schema;
  std::string names;
  for (const auto& next : state.plan().schemas)
    names += (names.empty() ? "" : ", ") + next.stage;
  return fail(errc::invalid_command,
              printable("the region has no stage '" + name.substr(0, 250) + "' with state; it has [" + names + ']'));
}

error key_type_error(const state_schema& schema) {
  return {errc::invalid_command, "a key of the stage '" + schema.stage + "' must have the type " + schema.key_codec};
}

expected<state_reply> answer_query(const region_state& state, const state_query& query, milliseconds patience) {
  if (state.is_closed())
    return fail(errc::stopped, "the region has ended; its checkpoint store has its state");
  return check_query(query).and_then([&] { return find_queried_stage(state, query.stage); }).and_then([&](auto schema) {
    return decode_resume(query).and_then(
        [&](const reply_place& resume) { return read_reply(state, *schema, query, resume, patience); });
  });
}

} // namespace weir::detail
