// SPDX-License-Identifier: Apache-2.0
#include "topics.hpp"

#include "../measure.hpp"

#include <weir/runtime/kafka/key_hashes.hpp>

#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <fstream>

namespace weir::bench::nexmark {

void produce_by_key(filler& kafka, std::int64_t key, std::string_view value, std::int64_t time) {
  const auto bytes = encoded(key);
  kafka.produce(0, detail::kafka::partition_by_murmur2(bytes, partition_count), bytes, value, time);
}

std::vector<std::int64_t> closing_keys() {
  std::vector<std::int64_t> keys;
  for (std::int64_t key = -1; keys.size() < partition_count; --key)
    if (detail::kafka::partition_by_murmur2(encoded(key), partition_count) == std::ssize(keys))
      keys.push_back(key);
  return keys;
}

std::string keep_topic(const plan& wanted, const generator& source, const std::string& kind) {
  const auto note = fmt::format("{}/broker-1/bench-nexmark-{}-{}-{}-{}", wanted.dir, kind, source.events, source.rate,
                                source.disorder_ms);
  std::string name;
  if (std::ifstream{note} >> name)
    return name;
  fmt::print(stderr, "Filling a topic with the {} among {} events\n", kind, source.events);
  name = fresh_group() + '-' + kind;
  filler kafka{wanted.brokers()};
  kafka.create_topics({name}, partition_count);
  std::string value;
  const auto write = [&]<class Event>(const Event& next) {
    value.clear();
    put(value, next);
    produce_by_key(kafka, std::get<0>(Event::fields(next)), value, next.time);
  };
  const auto fill = [&]<class Event>(void (generator::*make)(const std::function<void(const Event&)>&) const) {
    (source.*make)(write);
    for (const auto key : closing_keys())
      write(Event{key, source.closing_time()});
  };
  if (kind == "persons")
    fill(&generator::persons);
  else if (kind == "auctions")
    fill(&generator::auctions);
  else
    fill(&generator::bids);
  kafka.finish();
  std::ofstream{note} << name << '\n';
  sync();
  return name;
}

} // namespace weir::bench::nexmark
