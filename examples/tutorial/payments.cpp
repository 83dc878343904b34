// SPDX-License-Identifier: Apache-2.0
// Enriches payments from a table, alerts on bursts, and sums by merchant and minute. Usage: payments BROKERS
// [--until-end]
#include <weir/protocol/json_codec.hpp>
#include <weir/weir.hpp>

#include <iostream>

using namespace std::chrono_literals;

struct payment {
  std::string merchant;
  std::int64_t cents = 0;
  std::int64_t at = 0; // In milliseconds since 1970.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(payment, merchant, cents, at)

template <>
struct weir::codec<payment> : weir::json_codec<payment> {};

namespace {

void add_stages(const weir::region& region) {
  const auto owners = region.table_of<std::string, std::string>("accounts");
  const auto payments = region.stream_of<std::string, payment>("payments", {.time = &payment::at, .max_delay = 5s})
                            .filter([](const auto& next) { return next.value.has_value(); });

  payments
      .left_join({"receipts"}, owners,
                 [](const payment& paid, const std::string* owner) {
                   return (owner ? *owner : "a stranger") + " pays " + std::to_string(paid.cents) + " to " +
                          paid.merchant;
                 })
      .to_topic("receipts");

  payments
      .per_window<std::int64_t>(
          {"bursts"}, weir::session(10s), [](const auto& /*next*/, std::int64_t& count) { ++count; }, std::plus{})
      .results()
      .filter([](const auto& burst) { return burst.value >= 3; })
      .to_topic("alerts");

  payments.rekey("by-merchant", [](const auto& next) { return next.value.value().merchant; })
      .per_window<std::int64_t>({"sums"}, weir::tumbling(1min),
                                [](const auto& next, std::int64_t& sum) { sum += next.value.value().cents; })
      .results()
      .to_topic("sums");
}

} // namespace

int main(int argc, char** argv) {
  const bool until_end = argc == 3 && std::string_view{argv[2]} == "--until-end";
  if (argc != 2 && !until_end) {
    std::cerr << "usage: payments BROKERS [--until-end]\n";
    return 2;
  }
  caf::actor_system_config config;
  weir::register_types(config);
  caf::actor_system system{config};

  const weir::region region{{.store = "payments.db", .when_quiet = weir::go_on_after(2s)}};
  add_stages(region);
  const weir::consumer_options options{
      .brokers = argv[1], .group_id = "payments", .until_end = until_end, .dead_letter_topic = "payments-dead"};
  const auto outcome =
      weir::spawn_region(system, options, region).and_then([](const auto& running) { return running.wait(); });
  if (!outcome)
    std::cerr << outcome.error().message << '\n';
  return outcome ? 0 : 1;
}
