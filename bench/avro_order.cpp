// SPDX-License-Identifier: Apache-2.0
#include "avro_order.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <random>

namespace weir::bench {

avro_order make_order(std::int64_t number) {
  std::minstd_rand random{static_cast<std::uint32_t>(std::hash<std::string>{}(std::to_string(number)))};
  const auto below = [&](std::int32_t end) { return static_cast<std::int32_t>(random() >> 4U) % end; };
  const auto letters = [&](std::int32_t min, std::int32_t max) {
    std::string text(static_cast<std::size_t>(min + below(max - min + 1)), ' ');
    std::ranges::generate(text, [&] { return static_cast<char>('a' + below(26)); });
    return text;
  };
  avro_order order;
  order.id = 1'000'000'000 + number;
  order.placed += std::chrono::milliseconds{1'767'225'600'000 + number * 37};
  order.customer = fmt::format("{:08x}-0000-4000-8000-{:012x}", random(), number);
  if (below(10) > 0)
    order.email = letters(6, 16) + "@example.com";
  order.state = static_cast<order_state>(below(3));
  order.express = below(4) == 0;
  order.kilograms = below(400) / 8.0;
  order.address = {letters(16, 32), letters(5, 15), 10'000 + below(90'000)};
  order.lines.resize(1 + static_cast<std::size_t>(below(5)));
  for (auto& line : order.lines) {
    line = {letters(12, 22), 1 + below(9), 99 + below(20'000)};
    order.total.unscaled += line.quantity * line.cents;
  }
  if (below(4) == 0)
    order.coupon = letters(8, 12);
  return order;
}

} // namespace weir::bench
