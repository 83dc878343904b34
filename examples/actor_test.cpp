// SPDX-License-Identifier: Apache-2.0

// Tests an actor and a region, without a broker.
#include <weir/testing/rig.hpp>
#include <weir/weir.hpp>

#include <iostream>

int main() try {
  caf::actor_system_config config;
  weir::register_types(config);
  caf::actor_system system{config};

  std::atomic<std::int64_t> sum = 0;
  const auto adder = system.spawn([&sum]() -> caf::behavior {
    return {weir::each_record<std::string, std::int64_t>([&sum](const auto& next) { sum += next.value.value_or(0); })};
  });
  weir::testing::feed<std::string, std::int64_t>(system, adder, {{"ann", 2}, {"bo", 3}});

  const weir::region graph;
  graph.input<std::string, std::int64_t>().per_key<std::int64_t>(
      {"totals"}, [](const auto& next, std::int64_t& total) { total += next.value.value_or(0); });
  weir::testing::rig<std::string, std::int64_t> rig{system, graph};
  rig.feed({{"ann", 2}, {"ann", 5}});
  rig.reset();
  rig.checkpoint();

  return sum == 5 && rig.states<std::int64_t>("totals").at("ann") == 7 && rig.committed() == weir::offset{2} ? 0 : 1;
} catch (const std::exception& thrown) {
  std::cerr << thrown.what() << '\n';
  return 1;
}
