// SPDX-License-Identifier: Apache-2.0
// Tests a windowed join with no broker: an order that is not paid within ten minutes is reported.
#include <weir/testing/timed_rig.hpp>

#include <iostream>

int main() try {
  using namespace std::chrono_literals;
  const weir::region region;
  const auto orders = region.stream_of<std::string, std::string>("orders");
  const auto payments = region.stream_of<std::string, std::int64_t>("payments");
  orders
      .left_join({"paid"}, payments, weir::within(0s, 10min),
                 [](const std::string& item, const std::int64_t* cents) {
                   return item + (cents ? " is paid" : " is not paid");
                 })
      .to_topic("outcomes");

  weir::testing::timed_rig rig{region, {.consumer = {.dead_letter_topic = "dead"}, .seed = 1}};
  const auto noon = weir::timestamp{12h};
  rig.send<std::string, std::string>("orders", {{.key = "1", .value = "tea", .timestamp = noon},
                                                {.key = "2", .value = "jam", .timestamp = noon + 1min}});
  rig.send<std::string, std::int64_t>("payments", {{.key = "2", .value = 450, .timestamp = noon + 2min}});
  rig.advance_watermark(noon + 1h);

  const auto outcomes = rig.written<std::string, std::string>("outcomes");
  return outcomes.size() == 2 && outcomes[0].value == "jam is paid" && outcomes[1].value == "tea is not paid" ? 0 : 1;
} catch (const std::exception& thrown) {
  std::cerr << thrown.what() << '\n';
  return 1;
}
