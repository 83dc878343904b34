// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "fake_registry.hpp"
#include "shop.hpp"
#include "support/fixture.hpp"

#include <weir/actors/producer.hpp>

namespace weir::test {

using order_record = record<std::string, shop::order>;
using outgoing_order = outgoing<std::string, shop::order>;

/// Collects the ids of the orders that handlers get, from any thread.
class order_log {
public:
  [[nodiscard]] auto handler() {
    return [this](const order_record& next) {
      const std::scoped_lock lock{mutex_};
      ids_.push_back(next.value ? next.value->id : -1);
    };
  }

  [[nodiscard]] offsets sorted() const {
    const std::scoped_lock lock{mutex_};
    auto all = ids_;
    std::ranges::sort(all);
    return all;
  }

private:
  mutable std::mutex mutex_;
  offsets ids_;
};

/// Kafka, and a fake registry with two schemas. While it `fail`s, it still serves the first.
struct order_fixture : fixture {
  order_fixture() {
    registry.add("old", shop::old_order);
    registry.add("older", shop::old_order);
    options.properties.insert(properties.begin(), properties.end());
    options.commit_period = 100ms;
  }

  /// The id is from 0 to 63.
  static input order_by(int schema, int id, std::int32_t partition = 0) {
    return {fake_registry::frame(schema) + static_cast<char>(2 * id), std::to_string(id), partition};
  }

  /// Only the third of the six orders needs the second schema. The last two are in the other partition.
  void make_orders() {
    make_topic(2);
    kafka.produce(
        topic, {order_by(1, 0), order_by(1, 1), order_by(2, 2), order_by(1, 3), order_by(1, 4, 1), order_by(1, 5, 1)});
  }

  void fail_second(int status) {
    registry.fail_with([status](const http_call& call) {
      return call.target.starts_with("/schemas/ids/1") ? std::nullopt : std::optional{http_reply{status}};
    });
  }

  [[nodiscard]] static bool shows(const consumer_base& source, const std::string& part) {
    const auto status = source.status();
    return status.detail.find(part) != std::string::npos ||
           std::ranges::any_of(status.partitions, [&](const partition_status& next) {
             return next.state == partition_state::retrying && next.detail.find(part) != std::string::npos;
           });
  }

  [[nodiscard]] producer_options writing(const std::string& to) const {
    return {.brokers = kafka.address(),
            .topic = to,
            .broker_timeout = 30s,
            .properties = properties,
            .logger = log.logger()};
  }

  fake_registry registry;
  property_map properties{
      {"schema.registry.url", registry.url()}, {"retries.wait.ms", "10"}, {"retries.max.wait.ms", "50"}};
  order_log seen;
};

} // namespace weir::test
