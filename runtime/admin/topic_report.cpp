// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/admin/topic_report.hpp>

#include <spdlog/fmt/fmt.h>

#include <thread>

namespace weir::detail {

expected<kafka::topic_logs> require_logs(kafka::admin& admin, const std::set<std::string>& topics) {
  return admin.logs(topics).and_then([](kafka::topic_logs logs) -> expected<kafka::topic_logs> {
    for (const auto& [name, layout] : logs.topics)
      if (layout.problem)
        return fail(*layout.problem);
    return logs;
  });
}

expected<topic_report> report_topics(kafka::admin& admin, const std::set<std::string>& names) {
  return require_logs(admin, names).and_then([&](const kafka::topic_logs& logs) {
    return admin.changed_settings(names).map(
        [&logs](kafka::results<property_map> settings) { return topic_report{logs, std::move(settings)}; });
  });
}

expected<kafka::topic_layout> await_topic(kafka::admin& admin, const std::string& name) {
  const auto timeout = admin.options().broker_timeout;
  for (const auto deadline = deadline_after(std::chrono::steady_clock::now(), timeout);
       std::chrono::steady_clock::now() < deadline; std::this_thread::sleep_for(milliseconds{25})) {
    auto logs = admin.logs({name});
    if (!logs)
      return fail(logs.error());
    const auto& layout = logs->topics[name];
    if (layout.problem ? layout.problem->code == errc::denied
                       : !layout.partitions.empty() && logs->bounds.ends.size() == layout.partitions.size())
      return layout;
  }
  return fail(errc::timed_out,
              fmt::format("the topic '{}' was created, but not all its partitions had a leader within {}", name,
                          format_duration(timeout)));
}

} // namespace weir::detail
