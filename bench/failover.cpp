// SPDX-License-Identifier: Apache-2.0
#include "failover.hpp"

#include "execute.hpp"
#include "measure.hpp"

#include <weir/actors/consumer.hpp>
#include <weir/runtime/kafka/sandbox.hpp>

#include <librdkafka/rdkafka.h>
#include <spdlog/logger.h>

#include <filesystem>
#include <fstream>
#include <thread>

namespace weir::bench {

namespace {

using moment = std::chrono::steady_clock::time_point;

std::string broker_at(const std::string& dir, int id) {
  std::string address;
  std::ifstream{dir + "/broker-" + std::to_string(id) + "/address"} >> address;
  return address;
}

/// Asks one broker about the first partition of a topic, as often as it answers.
class leader_watch {
public:
  leader_watch(const std::string& broker, const std::string& topic) {
    auto* conf = rd_kafka_conf_new();
    rd_kafka_conf_set(conf, "bootstrap.servers", broker.c_str(), nullptr, 0);
    rd_kafka_conf_set(conf, "log_level", "2", nullptr, 0);
    client_.reset(rd_kafka_new(RD_KAFKA_CONSUMER, conf, nullptr, 0));
    topic_.reset(rd_kafka_topic_new(client_.get(), topic.c_str(), nullptr));
  }

  /// Returns the leader, once there is one other than `dead` with that many replicas in sync.
  [[nodiscard]] int await_leader(int dead, int in_sync) const {
    for (const auto deadline = moment::clock::now() + std::chrono::minutes{1}; moment::clock::now() < deadline;) {
      const rd_kafka_metadata_t* raw = nullptr;
      rd_kafka_metadata(client_.get(), 0, topic_.get(), &raw, 500);
      const std::unique_ptr<const rd_kafka_metadata_t, decltype(&rd_kafka_metadata_destroy)> found{
          raw, rd_kafka_metadata_destroy};
      if (const auto* first = found && found->topics->partition_cnt > 0 ? found->topics->partitions : nullptr;
          first && first->leader > 0 && first->leader != dead && first->isr_cnt >= in_sync)
        return first->leader;
      std::this_thread::sleep_for(std::chrono::milliseconds{10});
    }
    throw std::runtime_error{"Kafka elected no leader within a minute"};
  }

private:
  std::unique_ptr<rd_kafka_t, decltype(&rd_kafka_destroy)> client_{nullptr, rd_kafka_destroy};
  std::unique_ptr<rd_kafka_topic_t, decltype(&rd_kafka_topic_destroy)> topic_{nullptr, rd_kafka_topic_destroy};
};

/// Finds the end of a silence of more than a second.
struct silence_watch {
  void note() {
    const auto now = moment::clock::now();
    if (now - last.exchange(now) > std::chrono::seconds{1})
      resumed = now;
  }

  [[nodiscard]] moment await_end(moment since) const {
    while (resumed.load() < since) {
      if (moment::clock::now() > since + std::chrono::minutes{1})
        throw std::runtime_error{"delivery did not stall and resume within a minute"};
      std::this_thread::sleep_for(std::chrono::milliseconds{10});
    }
    return resumed;
  }

  std::atomic<moment> last;
  std::atomic<moment> resumed;
};

} // namespace

failover_times measure_failovers(const std::string& dir, int kills) {
  const auto quiet = std::make_shared<spdlog::logger>("quiet");
  const auto everyone = broker_at(dir, 1) + ',' + broker_at(dir, 2) + ',' + broker_at(dir, 3);
  const auto kafka = or_throw(detail::sandbox::open(everyone, {{"batch.num.messages", "100"}}, quiet));
  const auto topic = or_throw(kafka->create_topic("bench", 1));
  for (int i = 0; i < kills * 60'000; ++i)
    kafka->produce({topic, 0}, "", std::string(100, 'x'));
  or_throw(kafka->flush());
  silence_watch deliveries;
  caf::actor_system_config config;
  use_work_sharing(config);
  register_types(config);
  caf::actor_system system{config};
  // A backlog, read slowly with a small budget, runs dry within a second of the leader's death, whatever a producer
  // does.
  const auto consumer = or_throw(spawn_consumer<blob, blob>(system, {.brokers = broker_at(dir, 1),
                                                                     .topics = {topic},
                                                                     .group_id = fresh_group(),
                                                                     .start_position = start_position::beginning,
                                                                     .memory_budget = std::uint64_t{64} << 10U,
                                                                     .logger = quiet}));
  or_throw(consumer.apply(rate_limit_request{2000}));
  consumer.for_each([&deliveries](const auto& /*record*/) { deliveries.note(); });
  std::ignore = deliveries.await_end(moment::clock::now() - std::chrono::seconds{1});
  const std::string script = std::filesystem::absolute("scripts/kafka");
  failover_times times;
  for (int round = 0; round < kills; ++round) {
    const leader_watch watch{everyone, topic};
    const auto leader = watch.await_leader(0, 3);
    execute({script, "kill", std::to_string(leader), "--dir", dir});
    const auto killed = moment::clock::now();
    std::ignore = watch.await_leader(leader, 1);
    const auto elected = moment::clock::now();
    const auto resumed = deliveries.await_end(killed);
    times.from_kill.push_back(std::chrono::duration<double>{resumed - killed}.count());
    times.from_election.push_back(std::chrono::duration<double>{resumed - elected}.count());
    execute({script, "start", std::to_string(leader), "--dir", dir});
  }
  or_throw(consumer.stop());
  return times;
}

} // namespace weir::bench
