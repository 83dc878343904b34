// SPDX-License-Identifier: Apache-2.0
#include "workload.hpp"

#include "avro_order.hpp"
#include "measure.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <random>

namespace weir::bench {

namespace {

constexpr std::size_t text_starts = 1U << 22U;

/// A value may begin at any of `text_starts` places in it.
std::string varied_text(std::size_t value_size) {
  std::string text;
  for (std::uint64_t i = 1; text.size() < text_starts + value_size; ++i)
    text += fmt::format(R"({{"order":{},"cents":{},"state":"paid"}})", i, i * i * 7919 % 100'003);
  return text;
}

} // namespace

void generate(const workload& work, const std::function<void(std::int64_t, std::string_view, std::string_view)>& take) {
  const auto text = work.values == content::text ? varied_text(work.size) : "";
  std::mt19937 random{work.size};
  std::string noise(work.size, 0);
  std::string letters(work.size, 'x');
  for (std::int64_t i = 0; i < work.records; ++i) {
    const auto key = fmt::format("{:08}", i % work.keys);
    if (work.values == content::nothing) {
      take(i, "", "");
    } else if (work.values == content::avro_orders) {
      take(i, key, encode_order(make_order(i), work.schema_id));
    } else if (work.values == content::text) {
      take(i, key, std::string_view{text}.substr(static_cast<std::size_t>(i) * 104'729 % text_starts, work.size));
    } else if (work.values == content::random_then_letter && i < work.records / 11) {
      std::ranges::generate(noise, [&] { return static_cast<char>(random()); });
      take(i, key, noise);
    } else {
      letters.back() = static_cast<char>('a' + i % 23);
      take(i, key, letters);
    }
  }
}

std::pair<std::unique_ptr<detail::sandbox>, std::string> load(const std::string& brokers, const workload& work) {
  auto kafka = or_throw(detail::sandbox::open(brokers, {{"compression.type", work.compression},
                                                        {"linger.ms", "20"},
                                                        {"enable.idempotence", "true"},
                                                        {"log_level", "3"}}));
  auto topic = or_throw(kafka->create_topic("bench", work.partitions));
  generate(work, [&](std::int64_t number, std::string_view key, std::string_view value) {
    kafka->produce({topic, static_cast<std::int32_t>(number % work.partitions)}, key, value);
  });
  or_throw(kafka->flush());
  return {std::move(kafka), std::move(topic)};
}

consumer_options options_for(const std::string& brokers, const std::string& topic) {
  return {
      .brokers = brokers, .topics = {topic}, .group_id = fresh_group(), .start_position = start_position::beginning};
}

run measure_apart(std::vector<std::string> words) {
  words.insert(words.begin(), {"weir-bench", "--measure"});
  auto result = execute(std::move(words));
  result.peak_mib = result.figures.back(); // The last figure is always that.
  return result;
}

void compare_rates(const std::vector<contestant>& all, int rounds) {
  std::vector<std::vector<double>> rates(all.size());
  std::vector<std::vector<double>> shares(all.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < all.size(); ++i) {
      rates[i].push_back(all[i].second());
      shares[i].push_back(100 * rates[i].back() / rates[0].back());
    }
  }
  for (std::size_t i = 0; i < all.size(); ++i)
    fmt::print("{:<16} {:>9.0f} records/s {:>6.0f}%, in {} round(s) from {:.0f}% to {:.0f}%\n", all[i].first,
               median(rates[i]), 100 * median(rates[i]) / median(rates[0]), rounds, std::ranges::min(shares[i]),
               std::ranges::max(shares[i]));
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

} // namespace weir::bench
