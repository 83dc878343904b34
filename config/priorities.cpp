// SPDX-License-Identifier: Apache-2.0

#include <weir/config/priorities.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir {

std::vector<std::string> level_topics(const std::string& topic, std::size_t levels) {
  std::vector<std::string> topics;
  while (topics.size() < levels)
    topics.push_back(fmt::format("{}-{}", topic, topics.size()));
  return topics;
}

topic_weights exponential_weights(const std::string& topic, std::size_t levels) {
  topic_weights weights;
  for (std::int64_t weight = 1; const auto& name : level_topics(topic, levels))
    weights[name] = std::exchange(weight, weight > detail::max_weight ? weight : 2 * weight);
  return weights;
}

expected<bool> detail::route_to_level(raw_message& message, const std::vector<std::string>& topics,
                                      std::int64_t level) {
  if (level < 0 || level >= std::ssize(topics))
    return fail(errc::invalid_option,
                fmt::format("its priority is {}, but the levels are 0 to {}", level, std::ssize(topics) - 1));
  message.topic = topics[static_cast<std::size_t>(level)];
  return true;
}

} // namespace weir
