// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/producer.hpp>

#include <weir/actors/blocking_request.hpp>
#include <weir/actors/config_section.hpp>
#include <weir/actors/producer_actor.hpp>
#include <weir/runtime/kafka/library.hpp>
#include <weir/runtime/kafka/tokens.hpp>
#include <weir/runtime/logger.hpp>
#include <weir/runtime/producer/diagnosis.hpp>

#include <condition_variable>

namespace weir {

using namespace detail;

namespace {

constexpr const char* producer_ended = "the producer has ended";

} // namespace

/// The sets that threads have submitted, and that have no result yet.
class producer::window {
public:
  /// One set's part of the budget. If the actor drops the set, that is its result.
  class share {
  public:
    share(std::shared_ptr<window> owner, std::size_t bytes, handler then)
        : owner_{std::move(owner)}, bytes_{bytes}, then_{std::move(then)} {
      std::unique_lock lock{owner_->mutex_};
      if (owner_->held_ >= owner_->budget_) // Waking for each set would cost more than sending it.
        owner_->eased_.wait(lock, [this] { return owner_->held_ <= owner_->budget_ / 4 * 3; });
      owner_->held_ += bytes_;
    }
    share(const share&) = delete;
    share& operator=(const share&) = delete;
    ~share() {
      if (owner_)
        finish(fail(errc::stopped, producer_ended));
    }

    void finish(const expected<delivery_report>& outcome) {
      if (then_)
        then_(outcome);
      const auto owner = std::move(owner_);
      const std::scoped_lock lock{owner->mutex_};
      if (!outcome && owner->outcome_)
        owner->outcome_ = fail(outcome.error());
      const auto mark = owner->budget_ / 4 * 3;
      if (const auto before = std::exchange(owner->held_, owner->held_ - bytes_);
          owner->held_ == 0 || (before > mark && owner->held_ <= mark))
        owner->eased_.notify_all();
    }

  private:
    std::shared_ptr<window> owner_;
    std::size_t bytes_;
    handler then_;
  };

  explicit window(std::size_t budget) : budget_{budget} {}

  expected<void> drain() {
    std::unique_lock lock{mutex_};
    eased_.wait(lock, [this] { return held_ == 0; });
    return std::exchange(outcome_, {});
  }

private:
  std::size_t budget_;
  std::mutex mutex_;
  std::condition_variable eased_;
  std::size_t held_ = 0;
  expected<void> outcome_;
};

expected<producer> producer::spawn(caf::actor_system& system, const producer_options& options) {
  auto settled = require_types()
                     .and_then([&] { return read_section(system.config(), options.config_section); })
                     .and_then([&](sourced_map section) {
                       return make_producer_settings(options, kafka::loaded_library(), std::move(section));
                     });
  if (!settled)
    return fail(settled.error());
  auto& connection = settled->connection;
  connection.token_provider = kafka::share_tokens(connection.token_provider);
  for (const auto& warning : connection.warnings)
    logger{options.logger}.warn(warning);
  const auto bell = std::make_shared<doorbell>();
  return kafka::sender::make(*settled, bell).and_then([&](const std::shared_ptr<kafka::sender>& client) {
    const auto cluster = client->cluster(options.broker_timeout);
    return cluster.reach()
        .and_then([&](const broker_list&) {
          return require_topics(cluster, settled->topic.empty() ? std::set<std::string>{} : std::set{settled->topic});
        })
        .and_then([&](const kafka::topic_map&) { return require_buckets(cluster, *settled); })
        .map([&] {
          producer spawned;
          spawned.configuration_ = describe_configuration(connection, client_role::producer);
          spawned.window_ = std::make_shared<window>(options.memory_budget);
          spawned.meter_ = settled->meter;
          spawned.actor_ = spawn_producer_actor(system, std::move(*settled), client, bell);
          return spawned;
        });
  });
}

producer::~producer() {
  if (actor_)
    seam::send_anonymously(actor_, stop_request{});
}

expected<delivery_report> producer::send(record_set records) const {
  const auto result = std::make_shared<std::promise<expected<delivery_report>>>();
  submit(std::move(records), [result](const expected<delivery_report>& outcome) { result->set_value(outcome); });
  return result->get_future().get();
}

void producer::submit(record_set records, handler then) const {
  auto held = std::make_shared<window::share>(window_, shipment::footprint_of(records), std::move(then));
  seam::send_anonymously(
      actor_, make_errand(produce_order{std::move(records), [held = std::move(held)](const produce_result& result) {
                                          held->finish(result.outcome);
                                        }}));
}

expected<std::int32_t> producer::partition_count(std::string topic) const {
  const auto count = std::make_shared<std::int32_t>();
  return ask_and_wait<void>(actor_, make_errand(count_order{std::move(topic), count}), producer_ended).map([&count] {
    return *count;
  });
}

producer_status producer::status() const {
  return meter_->read();
}

expected<void> producer::flush() const {
  return window_->drain();
}

expected<void> producer::stop(std::chrono::milliseconds timeout) const {
  return ask_and_wait<void>(actor_, stop_request{timeout}, producer_ended);
}

expected<void> producer::apply(const update_brokers_request& wanted) const {
  return ask_and_wait<void>(actor_, wanted, producer_ended);
}

expected<void> producer::apply(const update_credentials_request& wanted) const {
  return ask_and_wait<void>(actor_, wanted, producer_ended);
}

} // namespace weir
