// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/producer.hpp>

#include <weir/actors/detail/blocking_request.hpp>
#include <weir/actors/detail/config_section.hpp>
#include <weir/actors/producer/producer_actor.hpp>
#include <weir/config/detail/codec_setup.hpp>
#include <weir/runtime/base/logger.hpp>
#include <weir/runtime/kafka/library.hpp>
#include <weir/runtime/kafka/tokens.hpp>
#include <weir/runtime/producer/diagnosis.hpp>
#include <weir/runtime/producer/submissions.hpp>

#include <future>

namespace weir {

using namespace detail;

namespace {

constexpr const char* producer_ended = "the producer has ended";

void order_delivery(const caf::actor& target, record_set records, std::shared_ptr<submissions::entry> entry) {
  producer_ref{target}.send(produce_records{
      std::move(records), [entry = std::move(entry)](const produce_result& result) { entry->finish(result.outcome); }});
}

} // namespace

expected<producer> producer::spawn(caf::actor_system& system, const producer_options& options) {
  auto settled = require_types()
                     .and_then([&] { return read_section(system.config(), options.config_section); })
                     .and_then([&](sourced_map section) {
                       return make_producer_settings(options, kafka::loaded_library(), std::move(section));
                     });
  if (!settled)
    return fail(settled.error());
  producer spawned;
  auto& connection = settled->connection;
  if (options.token_provider || options.partition_by || !settled->interceptors.empty())
    spawned.guard_->require_drain();
  guard_function(connection.token_provider, spawned.guard_);
  if (const auto shared = kafka::share_tokens(connection); !shared)
    return fail(shared.error());
  connection.codecs->token_provider = connection.token_provider;
  for (const auto& warning : connection.warnings)
    logger{options.logger}.warn(warning);
  const auto wakeup = std::make_shared<waker>();
  return kafka::sender::make(*settled, wakeup).and_then([&](const std::shared_ptr<kafka::sender>& client) {
    const auto cluster = client->cluster(options.broker_timeout);
    return cluster.reach()
        .and_then([&](const broker_list&) {
          return settled->topic.empty() ? expected<void>{} : require_writable(cluster, settled->topic, connection);
        })
        .and_then([&] { return require_buckets(cluster, *settled); })
        .map([&] {
          spawned.configuration_ = describe_configuration(connection, client_role::producer);
          spawned.submissions_ = std::make_shared<submissions>(options.memory_budget, logger{options.logger});
          spawned.meter_ = settled->meter;
          spawned.actor_ = spawn_producer_actor(system, std::move(*settled), client, wakeup).actor();
          return std::move(spawned);
        });
  });
}

producer::~producer() {
  if (!actor_)
    return;
  if (guard_->needs_drain() && !submissions_->is_producer_thread()) {
    std::ignore = stop();
    std::ignore = flush(); // The handlers have heard of each failure, or it is logged.
  } else {
    producer_ref{actor_}.send(stop_request{});
  }
  guard_->close();
}

expected<delivery_report> producer::send(record_set records) const {
  const auto result = std::make_shared<std::promise<expected<delivery_report>>>();
  auto entry = std::make_shared<submissions::entry>(
      submissions_, produce_request::footprint_of(records), submissions::caller::waits,
      [result](const expected<delivery_report>& outcome) { result->set_value(outcome); });
  order_delivery(actor_, std::move(records), std::move(entry));
  return result->get_future().get();
}

std::future<expected<delivery_report>> producer::send_async(record_set records) const {
  const auto result = std::make_shared<std::promise<expected<delivery_report>>>();
  auto awaited = result->get_future();
  enqueue(std::move(records), [result](const expected<delivery_report>& outcome) { result->set_value(outcome); });
  return awaited;
}

void producer::submit(record_set records, handler then) const {
  if (!then) {
    enqueue(std::move(records), {});
    return;
  }
  guard_->require_drain();
  // The guard closes before a handler has run only if another handler destroys the producer.
  enqueue(std::move(records), [then = std::move(then), guard = guard_](const expected<delivery_report>& outcome) {
    if (const handler_guard::call running{*guard}; running.is_admitted())
      then(outcome);
  });
}

void producer::enqueue(record_set records, handler then) const {
  auto entry = std::make_shared<submissions::entry>(submissions_, produce_request::footprint_of(records),
                                                    submissions::caller::goes_on, std::move(then));
  order_delivery(actor_, std::move(records), std::move(entry));
}

expected<std::int32_t> producer::partition_count(std::string topic) const {
  return ask_and_wait<std::int32_t>(producer_ref{actor_}, count_partitions{std::move(topic)}, producer_ended);
}

producer_status producer::status() const {
  return meter_->read();
}

expected<void> producer::flush() const {
  return submissions_->flush();
}

expected<void> producer::stop(std::chrono::milliseconds timeout) const {
  return ask_and_wait<void>(producer_ref{actor_}, stop_request{timeout}, producer_ended);
}

expected<void> producer::apply(const update_brokers_request& wanted) const {
  return ask_and_wait<void>(producer_ref{actor_}, wanted, producer_ended);
}

expected<void> producer::apply(const update_credentials_request& wanted) const {
  return ask_and_wait<void>(producer_ref{actor_}, wanted, producer_ended);
}

} // namespace weir
