// SPDX-License-Identifier: Apache-2.0
// The client that fetches, and what it can notice of a log that changes.
#include "model_clients.hpp"

#include <utility>

namespace weir::test::simulated {

namespace {

using detail::kafka::fetch_outcome;
using detail::kafka::fetched;

class model_fetcher final : public detail::kafka::fetcher {
public:
  model_fetcher(world& shared, shared_client client) : world_{&shared}, client_{std::move(client)} {
    world_->fetchers[id_] = [this] { fetch_soon(); };
  }

  model_fetcher(const model_fetcher&) = delete;
  model_fetcher& operator=(const model_fetcher&) = delete;
  ~model_fetcher() override { world_->fetchers.erase(id_); }

  void start(const topic_partition& source, offset from) override {
    world_->notes.trace("client {} fetches t[{}] from {}", client_->id, source.partition, from.value);
    world_->notes.require(cursors_.try_emplace(source.partition, cursor{from.value}).second && from >= offset{0},
                          "a fetch starts twice, or nowhere");
    client_->reading.insert(source.partition);
    fetch_soon();
  }

  void stop(const topic_partition& source) override {
    cursors_.erase(source.partition);
    std::erase_if(ready_, [&source](const fetched& next) { return next.source == source; });
  }

  std::vector<fetched> take(std::size_t /*held*/, const detail::kafka::fetch_demand& /*demand*/) override {
    for (const auto& next : ready_)
      if (next.outcome == fetch_outcome::out_of_range || next.outcome == fetch_outcome::truncated)
        note_reported(next.source.partition, next.next.value);
    return std::exchange(ready_, {});
  }

  expected<void> serve() override {
    if (client_->has_failed)
      return fail(errc::client_failed, "the client has given up");
    return {};
  }

  [[nodiscard]] offset known_end(const topic_partition& source) const override {
    const auto found = cursors_.find(source.partition);
    return found == cursors_.end() ? no_offset : found->second.end;
  }

  void add_figures(consumer_status& /*status*/) const override {}
  [[nodiscard]] std::string connection_problem() const override { return world_->is_reachable() ? "" : "it is down"; }

private:
  enum class phase : std::uint8_t { reading, at_end, troubled, out_of_range, past_end, diverged };

  struct cursor {
    std::int64_t next = 0;
    phase state = phase::reading;
    offset end = no_offset;
    std::optional<std::pair<int, std::size_t>> leader_epoch{}; ///< Of the last record, with the id of its topic.
  };

  void fetch_soon() {
    if (cursors_.empty() || std::exchange(is_fetch_due_, true))
      return;
    auto& time = world_->time;
    time.at(std::max(time.now(), world_->outage_until) + time.between(1ms, 40ms),
            [this, alive = std::weak_ptr{lifetime_}] {
              if (alive.expired())
                return;
              is_fetch_due_ = false;
              for (auto& [partition, position] : cursors_)
                if (position.state < phase::out_of_range)
                  fetch(partition, position);
              if (!ready_.empty())
                client_->wakeup->wake_up();
            });
  }

  /// Where the log differs from what has been fetched of it.
  [[nodiscard]] std::int64_t find_divergence(const model_log& log, const cursor& position) const {
    auto lowest = position.next;
    if (world_->is_modern && position.leader_epoch && position.leader_epoch->first == world_->topic.id)
      for (auto next = position.leader_epoch->second; next < log.truncations.size(); ++next)
        lowest = std::min(lowest, log.truncations[next]);
    return lowest;
  }

  void fetch(std::int32_t partition, cursor& position) {
    const auto& log = world_->topic.log(partition);
    const auto report = [&](phase next, fetch_outcome outcome, std::int64_t at) {
      if (std::exchange(position.state, next) == next)
        return;
      ready_.push_back({source_of(partition), outcome, {}, {at}, "the partition is not available"});
      if (next >= phase::out_of_range)
        world_->notes.trace("client {} finds t[{}] out of range at {}", client_->id, partition, at);
    };
    if (!world_->topic.exists) {
      report(phase::troubled, fetch_outcome::trouble, position.next);
      return;
    }
    if (const auto divergence = find_divergence(log, position); divergence < position.next) {
      report(phase::diverged, fetch_outcome::truncated, divergence);
      return;
    }
    if (position.next < log.beginning || position.next > log.end()) {
      report(position.next > log.end() ? phase::past_end : phase::out_of_range, fetch_outcome::out_of_range,
             position.next);
      return;
    }
    position.end = {log.end()};
    if (position.next < log.end())
      fetch_records(partition, position);
    if (position.next < log.end())
      fetch_soon();
    else
      report(phase::at_end, fetch_outcome::end, position.next);
  }

  void fetch_records(std::int32_t partition, cursor& position) {
    const auto& log = world_->topic.log(partition);
    detail::record_block block;
    for (const auto end = std::min(log.end(), position.next + 1 + world_->time.below(12)); position.next < end;
         ++position.next)
      if (const auto& next = log.at(position.next); !next.is_control_record)
        block.append(
            {{position.next}, next.time.time_since_epoch().count(), std::nullopt, std::to_string(next.id), {}});
    position.state = phase::reading;
    world_->records.note_position(partition, position.next);
    if (block.empty())
      return;
    position.leader_epoch = {world_->topic.id, log.truncations.size()};
    const auto after = block.last() + 1;
    ready_.push_back({source_of(partition), fetch_outcome::records, std::move(block), after, {}});
  }

  /// From here on, the poller knows what has happened to the log.
  void note_reported(std::int32_t partition, std::int64_t at) {
    const auto state = cursors_.at(partition).state;
    if (state == phase::out_of_range) {
      world_->notes.count("retention overtakes a reader");
    } else if (state == phase::past_end) {
      world_->notes.count("a reader is past the end of the log");
      world_->records.allow_again(partition, 0);
    } else {
      world_->notes.count("a reader is told where the log diverges");
      world_->records.allow_again(partition, at);
      if (world_->owns(*client_, partition))
        world_->records.note_rewind(partition, at);
    }
  }

  world* world_;
  shared_client client_;
  int id_ = ++world_->fetchers_made;
  std::map<std::int32_t, cursor> cursors_;
  std::vector<fetched> ready_;
  bool is_fetch_due_ = false;
  std::shared_ptr<bool> lifetime_ = std::make_shared<bool>();
};

} // namespace

std::unique_ptr<detail::kafka::fetcher> make_model_fetcher(world& shared, shared_client client) {
  return std::make_unique<model_fetcher>(shared, std::move(client));
}

} // namespace weir::test::simulated
