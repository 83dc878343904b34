// SPDX-License-Identifier: Apache-2.0
// The `cluster_api` that asks a real cluster, through a librdkafka client.
#include <weir/runtime/kafka/cluster.hpp>

#include <weir/config/values.hpp>
#include <weir/runtime/kafka/client_log.hpp>
#include <weir/runtime/kafka/descriptions.hpp>

#include <spdlog/fmt/fmt.h>

#include <set>

namespace weir::detail::kafka {

namespace {

/// librdkafka asks about one topic or about all. Beyond this number, one list of all is quicker.
constexpr std::size_t max_asked_singly = 16;

/// How soon a wait for the group's coordinator looks whether the group is denied, which librdkafka reports apart.
constexpr milliseconds first_group_wait{500};

/// Any cluster may be asked about this topic without creating one that it would not have anyway.
constexpr const char* offsets_topic = "__consumer_offsets";

/// Keeps a time from being negative, since Kafka gives negative times other meanings.
std::int64_t time_query(timestamp time) {
  return std::max<std::int64_t>(time.time_since_epoch().count(), 0);
}

milliseconds time_until(instant deadline) {
  return std::max(std::chrono::ceil<milliseconds>(deadline - std::chrono::steady_clock::now()), milliseconds{1});
}

topic_layout layout_of(const rd_kafka_metadata_topic_t& topic) {
  if (topic.err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
    return {error{errc::unknown_topic, fmt::format("the topic '{}' does not exist", topic.topic)}, {}};
  if (topic.err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
    return {error{errc::denied,
                  fmt::format("the topic '{}' cannot be used: Kafka denies this user Describe on it, which Read or "
                              "Write would include ({})",
                              topic.topic, rd_kafka_err2str(topic.err))},
            {}};
  if (topic.err != RD_KAFKA_RESP_ERR_NO_ERROR)
    return {error{errc::client_failed,
                  fmt::format("the topic '{}' cannot be used: {}", topic.topic, rd_kafka_err2str(topic.err))},
            {}};
  topic_layout layout{std::nullopt, std::vector<partition_layout>(static_cast<std::size_t>(topic.partition_cnt))};
  for (const auto& partition : items(topic.partitions, topic.partition_cnt))
    if (const auto replicas = items(partition.replicas, partition.replica_cnt),
        in_sync = items(partition.isrs, partition.isr_cnt);
        partition.id >= 0 && partition.id < topic.partition_cnt)
      layout.partitions[static_cast<std::size_t>(partition.id)] = {partition.leader >= 0,
                                                                   {replicas.begin(), replicas.end()},
                                                                   {in_sync.begin(), in_sync.end()},
                                                                   partition.leader};
  return layout;
}

std::string join_addresses(const broker_addresses& brokers) {
  std::string all;
  for (const auto& [id, address] : brokers) {
    const auto& [host, port] = address;
    all += all.empty() ? "" : ",";
    all += host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
  }
  return all;
}

std::string cluster_id(rd_kafka_t* client) {
  auto* raw = rd_kafka_clusterid(client, 0);
  std::string id = raw ? raw : "";
  rd_kafka_mem_free(client, raw);
  return id;
}

/// A list's own error, or else that of its first entry with one.
rd_kafka_resp_err_t first_error(rd_kafka_resp_err_t code, const rd_kafka_topic_partition_list_t* list) {
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR && list)
    for (const auto& entry : items(*list))
      if (entry.err != RD_KAFKA_RESP_ERR_NO_ERROR)
        return entry.err;
  return code;
}

/// The topics of the entries that Kafka has denied, or of all entries if it does not say which.
std::string name_denied_topics(const rd_kafka_topic_partition_list_t& list) {
  std::set<std::string> all;
  std::set<std::string> denied;
  for (const auto& entry : items(list)) {
    all.insert(entry.topic);
    if (entry.err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
      denied.insert(entry.topic);
  }
  return denied.empty() ? fmt::format("{}", fmt::join(all, "' or '")) : fmt::format("{}", fmt::join(denied, "' and '"));
}

bool is_final(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID || code == RD_KAFKA_RESP_ERR_FENCED_INSTANCE_ID ||
         code == RD_KAFKA_RESP_ERR__FATAL;
}

class client_cluster final : public cluster_api {
public:
  client_cluster(rd_kafka_t* client, client_log& log, cluster_memo& memo, milliseconds timeout)
      : client_{client}, log_{&log}, memo_{&memo}, timeout_{timeout} {}

  [[nodiscard]] expected<broker_list> reach(const selection& reads) const override;
  [[nodiscard]] expected<topic_map> topics(const selection& reads) const override;
  [[nodiscard]] expected<topic_id_map> topic_ids(const topic_map& topics) const override;
  [[nodiscard]] std::map<std::string, std::int64_t> min_in_sync(const std::vector<std::string>& topics) const override;

  [[nodiscard]] expected<offset_map> beginnings(const partition_list& sources) const override {
    return list_offsets(sources, RD_KAFKA_OFFSET_BEGINNING);
  }

  [[nodiscard]] expected<offset_map> ends(const partition_list& sources) const override {
    return list_offsets(sources, RD_KAFKA_OFFSET_END);
  }

  [[nodiscard]] expected<offset_map> first_at(const partition_list& sources, timestamp time) const override {
    return list_offsets(sources, time_query(time));
  }

  [[nodiscard]] expected<offset_map> first_at_each(const time_map& times) const override;

  [[nodiscard]] expected<commit_map> committed(const partition_list& sources) const override;
  [[nodiscard]] expected<void> commit(const commit_map& commits) const override;

  [[nodiscard]] timestamp now() const override {
    return std::chrono::floor<milliseconds>(std::chrono::system_clock::now());
  }

private:
  [[nodiscard]] instant deadline() const { return deadline_after(std::chrono::steady_clock::now(), timeout_); }
  [[nodiscard]] expected<broker_list> describe(const char* topic, topic_map& found, instant until) const;
  [[nodiscard]] expected<broker_list> find_brokers(const selection& reads, instant until) const;
  [[nodiscard]] broker_list note_reached(const broker_addresses& brokers) const;
  [[nodiscard]] expected<offset_map> list_offsets(const partition_list& sources, std::int64_t query) const;
  [[nodiscard]] expected<offset_map> list_offsets(const partition_list& sources, const list_ptr& list) const;
  [[nodiscard]] error explain(rd_kafka_resp_err_t code, const std::string& doing) const;
  [[nodiscard]] error explain(rd_kafka_resp_err_t code, const std::string& doing, std::string_view right,
                              const rd_kafka_topic_partition_list_t& list) const;

  /// Calls `attempt` with ever longer timeouts until it gives a result.
  template <class Attempt>
  [[nodiscard]] rd_kafka_resp_err_t await_group(instant until, Attempt attempt) const {
    for (auto wait = first_group_wait;; wait *= 2) {
      if (const auto code = attempt(to_timeout(std::min(wait, time_until(until)))))
        return *code;
      if (log_->is_group_denied())
        return RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED;
      if (std::chrono::steady_clock::now() >= until)
        return RD_KAFKA_RESP_ERR__TIMED_OUT;
    }
  }

  rd_kafka_t* client_;
  client_log* log_;
  cluster_memo* memo_;
  milliseconds timeout_;
};

error client_cluster::explain(rd_kafka_resp_err_t code, const std::string& doing) const {
  if (code != RD_KAFKA_RESP_ERR__TRANSPORT && code != RD_KAFKA_RESP_ERR__TIMED_OUT &&
      code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN && code != RD_KAFKA_RESP_ERR__WAIT_COORD)
    return {errc::client_failed, fmt::format("cannot {}: {}", doing, rd_kafka_err2str(code))};
  const auto problem = log_->last_problem();
  if (problem && problem->code != errc::unreachable)
    return {problem->code, fmt::format("cannot {}: {}", doing, problem->message)};
  return {errc::unreachable, fmt::format("cannot {}: no broker answered within {}{}", doing, format_duration(timeout_),
                                         problem ? ": " + problem->message : "")};
}

/// `right` is what the request needs on its topics. Whoever asks about a group here will also join it or commit to it.
error client_cluster::explain(rd_kafka_resp_err_t code, const std::string& doing, std::string_view right,
                              const rd_kafka_topic_partition_list_t& list) const {
  const auto deny = [&](std::string_view needed, std::string_view kind, const std::string& name) {
    return error{errc::denied, fmt::format("cannot {}: Kafka denies this user {} on the {} '{}' ({})", doing, needed,
                                           kind, name, rd_kafka_err2str(code))};
  };
  if (code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED)
    return deny("Read", "group", read_conf(rd_kafka_conf(client_), "group.id"));
  if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
    return deny(right, "topic", name_denied_topics(list));
  return explain(code, doing);
}

expected<broker_list> client_cluster::reach(const selection& reads) const {
  // The first wait is long enough to try other brokers too, since only one of them may be at fault.
  for (milliseconds waited{}, wait{1000}; waited < timeout_; waited += wait, wait *= 2) {
    auto live = find_brokers(reads, std::chrono::steady_clock::now() + std::min(wait, timeout_ - waited));
    if (live || live.error().code != errc::unreachable)
      return live;
  }
  return fail(explain(RD_KAFKA_RESP_ERR__TIMED_OUT, "reach Kafka"));
}

/// `rd_kafka_metadata` asks for all topics unless it is given one, which is slow on a large cluster.
expected<broker_list> client_cluster::find_brokers(const selection& reads, instant until) const {
  topic_map ignored;
  if (const auto named = reads.named_topics(); !named.empty())
    return describe(named.begin()->c_str(), ignored, until);
  if (const auto brokers = describe_brokers(client_, time_until(until)); !brokers.empty())
    return note_reached(brokers);
  return describe(offsets_topic, ignored, until);
}

broker_list client_cluster::note_reached(const broker_addresses& brokers) const {
  log_->clear_problem();
  broker_list live{join_addresses(brokers), cluster_id(client_)};
  memo_->note(live);
  return live;
}

/// Adds one topic, or all if `topic` is null.
expected<broker_list> client_cluster::describe(const char* topic, topic_map& found, instant until) const {
  const topic_ptr handle{topic ? rd_kafka_topic_new(client_, topic, nullptr) : nullptr};
  const rd_kafka_metadata_t* raw = nullptr;
  if (const auto code = rd_kafka_metadata(client_, topic ? 0 : 1, handle.get(), &raw, to_timeout(time_until(until))))
    return fail(explain(code, "reach Kafka"));
  const metadata_ptr metadata{raw};
  for (const auto& entry : items(metadata->topics, metadata->topic_cnt))
    found[entry.topic] = layout_of(entry);
  broker_addresses brokers;
  for (const auto& broker : items(metadata->brokers, metadata->broker_cnt))
    brokers[broker.id] = {broker.host, broker.port};
  return note_reached(brokers);
}

expected<topic_map> client_cluster::topics(const selection& reads) const {
  const auto until = deadline();
  const auto named = reads.named_topics();
  topic_map found;
  if (named.empty() && reads.patterns.empty()) // With nothing to read, this still keeps the brokers known.
    return find_brokers(reads, until).map([](const broker_list&) { return topic_map{}; });
  if (!reads.patterns.empty() || named.size() > max_asked_singly) {
    if (auto listed = describe(nullptr, found, until); !listed)
      return fail(listed.error());
    std::erase_if(found, [&reads](const auto& entry) { return !reads.touches(entry.first); });
  }
  // A list of all topics leaves out those that are missing and those that are denied alike.
  for (std::size_t asked = 0; const auto& topic : named) {
    if (found.contains(topic))
      continue;
    if (++asked > max_asked_singly)
      found[topic].problem = {errc::unknown_topic,
                              fmt::format("the topic '{}' does not exist, or this user may not describe it", topic)};
    else if (auto listed = describe(topic.c_str(), found, until); !listed)
      return fail(listed.error());
  }
  return found;
}

expected<topic_id_map> client_cluster::topic_ids(const topic_map& topics) const {
  // A leader knows the topic that it serves, where another broker might still remember its predecessor.
  std::map<std::int32_t, std::vector<std::string>> by_leader;
  for (const auto& [name, layout] : topics)
    if (const auto led = std::ranges::find(layout.partitions, true, &partition_layout::has_leader);
        led != layout.partitions.end())
      by_leader[led->leader].push_back(name);
  const auto until = deadline();
  topic_id_map found;
  for (const auto& [leader, names] : by_leader)
    if (const auto code = describe_topic_ids(client_, leader, names, time_until(until), found))
      return fail(explain(code, "look up the ids of topics"));
  return found;
}

std::map<std::string, std::int64_t> client_cluster::min_in_sync(const std::vector<std::string>& topics) const {
  std::vector<rd_kafka_ConfigResource_t*> asked;
  asked.reserve(topics.size());
  for (const auto& topic : topics)
    asked.push_back(rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str()));
  const queue_ptr replies{rd_kafka_queue_new(client_)};
  if (!asked.empty())
    rd_kafka_DescribeConfigs(client_, asked.data(), asked.size(), nullptr, replies.get());
  rd_kafka_ConfigResource_destroy_array(asked.data(), asked.size());
  const event_ptr reply{rd_kafka_queue_poll(replies.get(), asked.empty() ? 0 : to_timeout(timeout_))};
  std::map<std::string, std::int64_t> found;
  std::size_t count = 0;
  const auto* const* resources = reply ? rd_kafka_DescribeConfigs_result_resources(reply.get(), &count) : nullptr;
  for (const auto* resource : std::span{resources, count}) {
    const auto* const* entries = rd_kafka_ConfigResource_configs(resource, &count);
    for (const auto* entry : std::span{entries, count})
      if (const auto* value = rd_kafka_ConfigEntry_value(entry);
          value && rd_kafka_ConfigEntry_name(entry) == std::string_view{"min.insync.replicas"})
        found[rd_kafka_ConfigResource_name(resource)] = parse_integer(value).value_or(1);
  }
  return found;
}

expected<offset_map> client_cluster::first_at_each(const time_map& times) const {
  partition_list sources;
  for (const auto& [source, time] : times)
    sources.push_back(source);
  const auto list = make_list(sources);
  for (auto& entry : items(*list))
    entry.offset = time_query(times.at(source_of(entry)));
  return list_offsets(sources, list);
}

expected<offset_map> client_cluster::list_offsets(const partition_list& sources, std::int64_t query) const {
  auto found = list_offsets(sources, make_list(sources, query));
  if (found && query < 0)
    for (const auto& [source, at] : *found)
      if (at == no_offset)
        return fail(errc::client_failed, "Kafka gave no offset for " + to_string(source));
  return found;
}

expected<offset_map> client_cluster::list_offsets(const partition_list& sources, const list_ptr& list) const {
  if (const auto code = first_error(rd_kafka_offsets_for_times(client_, list.get(), to_timeout(timeout_)), list.get()))
    return fail(explain(code, "look up offsets of " + to_string(sources), "Describe", *list));
  offset_map found;
  for (const auto& entry : items(*list))
    found.emplace(source_of(entry), std::max(offset{entry.offset}, no_offset));
  return found;
}

expected<commit_map> client_cluster::committed(const partition_list& sources) const {
  const auto until = deadline();
  const auto list = make_list(sources);
  const auto code = await_group(until, [&](int wait) {
    const auto result = rd_kafka_committed(client_, list.get(), wait);
    return result == RD_KAFKA_RESP_ERR__TIMED_OUT ? std::nullopt : std::optional{result};
  });
  if (const auto failure = first_error(code, list.get()))
    return fail(explain(failure, "read the group's offsets", "Describe", *list));
  commit_map found;
  for (const auto& entry : items(*list))
    if (entry.offset >= 0)
      found[source_of(entry)] = {
          {entry.offset}, entry.metadata ? std::string{static_cast<char*>(entry.metadata), entry.metadata_size} : ""};
  return found;
}

expected<void> client_cluster::commit(const commit_map& commits) const {
  const auto until = deadline();
  const auto list = make_commit_list(commits);
  // A synchronous commit takes no timeout, so wait for an asynchronous one.
  const queue_ptr replies{rd_kafka_queue_new(client_)};
  auto code = rd_kafka_commit_queue(client_, list.get(), replies.get(), nullptr, nullptr);
  event_ptr reply;
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
    code = await_group(until, [&](int wait) {
      reply.reset(rd_kafka_queue_poll(replies.get(), wait));
      return reply ? std::optional{rd_kafka_event_error(reply.get())} : std::nullopt;
    });
  const auto* const results = reply ? rd_kafka_event_topic_partition_list(reply.get()) : nullptr;
  code = first_error(code, results);
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
    return {};
  auto reason = explain(code, "commit", "Read", results ? *results : *list);
  if (code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID)
    reason.message += " (the group has members, and this consumer is not one of them)";
  if (code == RD_KAFKA_RESP_ERR_OFFSET_METADATA_TOO_LARGE || code == RD_KAFKA_RESP_ERR_INVALID_COMMIT_OFFSET_SIZE)
    reason.code = errc::record_too_large;
  else if (reason.code != errc::denied)
    reason.code = is_final(code) ? errc::client_failed : errc::commit_failed;
  return fail(std::move(reason));
}

} // namespace

cluster::cluster(rd_kafka_s* client, client_log& log, cluster_memo& memo, milliseconds timeout)
    : api_{std::make_shared<client_cluster>(client, log, memo, timeout)} {}

} // namespace weir::detail::kafka
