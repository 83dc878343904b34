// SPDX-License-Identifier: Apache-2.0
#include "kept_topics.hpp"

#include "avro_order.hpp"
#include "filler.hpp"
#include "measure.hpp"
#include "tally.hpp"

#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <cmath>
#include <fstream>

namespace weir::bench {

namespace {

property_map filling_properties(const workload& work) {
  property_map properties{{"compression.type", work.compression}};
  if (work.is_one_batch)
    properties.insert({{"linger.ms", "2000"}, {"batch.size", max_batch_bytes}});
  if (work.is_one_batch || work.size >= 1'000'000)
    properties.emplace("message.max.bytes", max_batch_bytes);
  if (work.values == content::nothing)
    properties.emplace("batch.num.messages", "1000000");
  return properties;
}

kept_topics fill(const std::string& brokers, const workload& work) {
  filler kafka{brokers, filling_properties(work)};
  std::vector<std::string> names;
  for (const auto prefix = fresh_group(); std::ssize(names) < work.topics;)
    names.push_back(fmt::format("{}-{}", prefix, names.size()));
  kafka.create_topics(names, work.partitions);

  kept_topics result{fmt::format("{}", fmt::join(names, ",")), work.records};
  generate(work, [&](std::int64_t number, std::string_view key, std::string_view value) {
    const auto partition = static_cast<std::int32_t>(number % work.partitions);
    const auto place = number / work.partitions / work.topics;
    result.checksum += work.values == content::avro_orders ? checksum_of(partition, place, key, make_order(number))
                                                           : checksum_of(partition, place, key, value);
    result.value_sum += weight_of(value);
    kafka.produce(static_cast<std::size_t>(number / work.partitions % work.topics), partition, key, value);
  });
  kafka.finish();
  return result;
}

} // namespace

kept_topics keep(const plan& wanted, workload work) {
  const auto partitions = std::int64_t{work.partitions} * work.topics;
  const auto in_each = static_cast<double>(work.records) * wanted.scale / static_cast<double>(partitions);
  work.records = partitions * std::max<std::int64_t>(1, std::llround(in_each));
  const auto brokers = wanted.brokers();
  // scripts/kafka deletes the broker's folder with its data, so that no note outlives its topics.
  const auto note = fmt::format("{}/broker-1/bench-{}-{}-{}-{}-{}-{}-{}-{}-{}", wanted.dir, work.topics,
                                work.partitions, work.records, work.size, work.compression, work.keys,
                                static_cast<int>(work.values), work.is_one_batch, work.schema_id);
  kept_topics kept{.names = {}, .records = work.records};
  if (std::ifstream{note} >> kept.names >> kept.checksum >> kept.value_sum)
    return kept;
  fmt::print(stderr, "Filling {} partition(s) with {} records\n", partitions, work.records);
  kept = fill(brokers, work);
  std::ofstream{note} << kept.names << ' ' << kept.checksum << ' ' << kept.value_sum << '\n';
  sync(); // Writing to the disk would otherwise compete with the first readers.
  return kept;
}

} // namespace weir::bench
