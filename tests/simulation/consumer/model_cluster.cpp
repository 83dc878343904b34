// SPDX-License-Identifier: Apache-2.0
// Kafka's answers to a client's questions and commits, and what goes wrong on their way.
#include "model_clients.hpp"

namespace weir::test::simulated {

namespace {

using detail::commit_map;
namespace kafka = detail::kafka;

error missing_topic() {
  return {errc::unknown_topic, "the topic 't' does not exist"};
}

request_fault take_request_fault(const world& shared, std::deque<request_fault>& planned) {
  if (!shared.is_reachable())
    return request_fault::request_lost;
  if (planned.empty())
    return request_fault::none;
  const auto next = planned.front();
  planned.pop_front();
  return next;
}

class model_cluster final : public kafka::cluster_api, public std::enable_shared_from_this<model_cluster> {
public:
  model_cluster(world& shared, shared_client client) : world_{&shared}, client_{std::move(client)} {}

  [[nodiscard]] expected<broker_list> reach(const detail::selection& /*reads*/) const override {
    return broker_list{"model:9092", "model"};
  }

  [[nodiscard]] expected<kafka::topic_map> topics(const detail::selection& /*reads*/) const override {
    return look_up<kafka::topic_map>([this] {
      if (!world_->topic.exists)
        return kafka::topic_map{{topic_name, {missing_topic(), {}}}};
      const std::vector partitions(partition_count, kafka::partition_layout{true, {1}, {1}, 1});
      return kafka::topic_map{{topic_name, {std::nullopt, partitions}}};
    });
  }

  [[nodiscard]] expected<kafka::topic_id_map> topic_ids(const kafka::topic_map& topics) const override {
    if (!world_->is_modern || !topics.contains(topic_name) || topics.at(topic_name).problem)
      return kafka::topic_id_map{};
    return look_up<kafka::topic_id_map>([this] {
      return world_->topic.exists ? kafka::topic_id_map{{topic_name, world_->topic.id_text()}} : kafka::topic_id_map{};
    });
  }

  [[nodiscard]] std::map<std::string, std::int64_t>
  min_in_sync(const std::vector<std::string>& /*topics*/) const override {
    return {};
  }

  [[nodiscard]] expected<offset_map> beginnings(const partition_list& sources) const override {
    return list_offsets(sources, [](const model_log& log) { return log.beginning; });
  }

  [[nodiscard]] expected<offset_map> ends(const partition_list& sources) const override {
    return list_offsets(sources, [](const model_log& log) { return log.end(); });
  }

  [[nodiscard]] expected<offset_map> first_at(const partition_list& sources, timestamp time) const override {
    return list_offsets(sources, [time](const model_log& log) {
      for (auto at = log.beginning; at < log.end(); ++at)
        if (log.at(at).time >= time)
          return at;
      return no_offset.value;
    });
  }

  [[nodiscard]] expected<commit_map> committed(const partition_list& sources) const override {
    world_->notes.require(world_->has_group(), "a consumer without a group id reads commits");
    return look_up<commit_map>([this, sources] { return read_commits(sources); }, &client_->to_coordinator);
  }

  [[nodiscard]] expected<void> commit(const commit_map& commits) const override {
    world_->notes.require(world_->has_group(), "a consumer without a group id commits");
    const auto injected = take_request_fault(*world_, world_->commit_faults);
    if (injected == request_fault::refused || injected == request_fault::request_lost)
      world_->notes.count(injected == request_fault::refused ? "a commit is refused"
                                                             : "a commit times out and is lost");
    else if (!client_->is_dead)
      for (const auto& [source, next] : commits)
        world_->commits_under_way.emplace(source.partition, next.position.value);
    return request<void>(injected, &client_->to_coordinator, errc::commit_failed,
                         [this, commits, injected, generation = client_->generation] {
                           return receive_commits(commits, generation, injected);
                         });
  }

  [[nodiscard]] timestamp now() const override { return world_->wall_clock(); }

private:
  /// The requests of one `connection` are served in order, so one that is late holds up those behind it.
  template <class Reply>
  expected<Reply> request(request_fault injected, channel* connection, errc code,
                          std::function<expected<Reply>()> serve) const {
    auto& time = world_->time;
    const duration timeout = world_->options.broker_timeout;
    const auto reply = std::make_shared<std::optional<expected<Reply>>>();
    if (client_->is_dead)
      return fail(errc::stopped, "the process has ended");
    if (injected == request_fault::refused)
      serve = [code] { return fail(code, "the coordinator is loading"); };
    const auto arrive = [self = shared_from_this(), &time, injected, reply, serve] {
      const auto result = serve();
      if (injected != request_fault::reply_lost)
        time.after(time.between(0ms, 10ms), [reply, result] { reply->emplace(result); });
    };
    const auto delay =
        injected == request_fault::served_late ? time.between(timeout, 2 * timeout) : time.between(0ms, 10ms);
    if (injected != request_fault::request_lost && connection)
      connection->post(delay, arrive);
    else if (injected != request_fault::request_lost)
      time.after(delay, arrive);
    time.wait([&] { return reply->has_value() || client_->is_dead; }, timeout);
    return reply->value_or(fail(code, "no broker answered in time"));
  }

  template <class Reply>
  expected<Reply> look_up(std::function<expected<Reply>()> serve, channel* connection = nullptr) const {
    if (!world_->time.is_in_thread())
      return serve();
    const auto injected = take_request_fault(*world_, world_->lookup_faults);
    if (injected != request_fault::none)
      world_->notes.count("a lookup fails");
    return request<Reply>(injected, connection, errc::unreachable, std::move(serve));
  }

  [[nodiscard]] expected<offset_map> list_offsets(const partition_list& sources,
                                                  const std::function<std::int64_t(const model_log&)>& choose) const {
    return look_up<offset_map>([this, sources, choose]() -> expected<offset_map> {
      if (!world_->topic.exists)
        return fail(errc::client_failed, "cannot look up offsets: " + missing_topic().message);
      offset_map found;
      for (const auto& source : sources)
        found[source] = {choose(world_->topic.log(source.partition))};
      return found;
    });
  }

  [[nodiscard]] commit_map read_commits(const partition_list& sources) const {
    commit_map found;
    for (const auto& source : sources) {
      if (const auto stored = world_->topic.commits.find(source); stored != world_->topic.commits.end())
        found.insert(*stored);
      else if (client_->reading.contains(source.partition))
        world_->notes.count("a reader finds its commit gone");
      else // Nothing says how far the partition was read.
        world_->records.allow_again(source.partition, 0);
    }
    return found;
  }

  [[nodiscard]] expected<void> receive_commits(const commit_map& commits, std::uint64_t generation,
                                               request_fault injected) const {
    auto& under_way = world_->commits_under_way;
    for (const auto& [source, next] : commits)
      under_way.erase(under_way.find({source.partition, next.position.value}));
    if (injected == request_fault::served_late && (client_->is_dead || client_->is_closed))
      return fail(errc::commit_failed, "the client has dropped the request");
    if (!world_->topic.exists)
      return fail(errc::commit_failed, "cannot commit: " + missing_topic().message);
    if (world_->is_subscribed() && world_->broken_promise != planted_bug::commits_are_not_fenced) {
      if (auto admitted = world_->group.admit_commit(*client_, generation); !admitted) {
        world_->notes.count("the group fences a commit");
        return admitted;
      }
    }
    if (injected != request_fault::none)
      world_->notes.count(injected == request_fault::reply_lost ? "a commit lands, and its reply is lost"
                                                                : "a commit times out, and lands later");
    for (const auto& [source, next] : commits) {
      store(source, next);
      // A request that outlasts its deadline cannot be called back. The ledger judges what comes of it.
      world_->notes.require(injected == request_fault::served_late || client_->had_unclean_revocation ||
                                world_->owns(*client_, source.partition),
                            "a member commits what it does not own: t[{}]", source.partition);
    }
    return {};
  }

  void store(const topic_partition& source, detail::stored_commit next) const {
    world_->notes.trace("client {} commits t[{}] at {} {}", client_->id, source.partition, next.position.value,
                        next.metadata);
    if (world_->broken_promise == planted_bug::confirmed_commits_are_dropped && world_->topic.commits.contains(source))
      return;
    if (world_->broken_promise == planted_bug::commits_are_stored_too_high)
      next.position = next.position + 1;
    const auto before = world_->topic.committed(source.partition);
    // Without topic ids, nothing shows the next owner that a commit was meant for the topic before this one.
    if (!world_->is_modern && world_->topic.id > 1 && before == no_offset)
      world_->records.excuse(source.partition, next.position.value);
    if (!world_->is_at_most_once() && next.position < before &&
        std::ranges::count(world_->topic.log(source.partition).truncations, next.position.value) > 0)
      world_->records.allow_again(source.partition, next.position.value);
    world_->records.note_commit(source.partition, next.position.value);
    world_->topic.commits[source] = std::move(next);
  }

  world* world_;
  shared_client client_;
};

} // namespace

kafka::cluster make_model_cluster(world& shared, shared_client client) {
  return kafka::cluster{std::make_shared<model_cluster>(shared, std::move(client))};
}

} // namespace weir::test::simulated
