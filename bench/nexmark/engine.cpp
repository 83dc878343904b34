// SPDX-License-Identifier: Apache-2.0
#include "engine.hpp"

#include "../measure.hpp"
#include "../workload.hpp"
#include "result_reader.hpp"
#include "topics.hpp"

#include <weir/runtime/base/scratch_folder.hpp>

#include <spdlog/fmt/fmt.h>

#include <sstream>

namespace weir::bench::nexmark {

namespace {

/// Tells an engine that has written all that it will from a slow one, which would otherwise both run into the cap.
class rest_detector {
public:
  /// Whether 30 s have passed without a result, and with less than a tenth of a core.
  bool is_at_rest(bool has_results, const outcome& now) {
    if (has_results || now.cpu_seconds > since_.cpu_seconds + 3)
      since_ = now;
    return now.seconds > since_.seconds + 30;
  }

private:
  outcome since_;
};

} // namespace

outcome engine::run(job task, const digest& expected, std::chrono::seconds cap) {
  const detail::scratch_folder folder{std::filesystem::read_symlink("/proc/self/exe").parent_path()};
  task.folder = folder.path();
  task.group = fresh_group() + '-' + task.query;
  task.output = task.group + "-results";
  filler kafka{task.brokers};
  kafka.create_topics({task.output}, partition_count);
  try {
    const auto result = measure(task, expected, cap);
    kafka.delete_topics_with(task.group);
    return result;
  } catch (const std::exception& thrown) {
    process_.reset();
    throw std::runtime_error{
        fmt::format("{} on {}, with the output {}: {}", task.query, name_, task.output, thrown.what())};
  }
}

outcome engine::measure(const job& task, const digest& expected, std::chrono::seconds cap) {
  const bool has_updates = name_ == "streams" && task.query != "q3" && task.query != "q20";
  result_reader results{task.brokers, task.output, has_updates};
  if (!process_)
    process_ = std::make_unique<child_process>(
        name_ == "weir" ? std::vector<std::string>{"weir-bench", "--serve", "nexmark"}
                        : jvm_words("NexmarkJob", name_, name_ == "flink" ? "flink-sink" : ""));
  const auto id = process_->id();
  reset_peak(id);
  process_->say((std::ostringstream{} << task).str());
  if (!process_->has_spoken(std::chrono::minutes{3}))
    throw std::runtime_error{"it has read no event in three minutes"};
  process_->expect("first");
  const auto begun = std::chrono::steady_clock::now();
  const auto cpu_before = cpu_seconds_of(id);

  outcome result;
  for (rest_detector rest; results.seen() != expected && (has_updates || results.seen().count < expected.count);) {
    const bool has_results = results.read_some();
    if (process_->has_spoken({}))
      throw std::runtime_error{"it has failed. " + process_->hear().value_or("")};
    result = {seconds_since(begun), cpu_seconds_of(id) - cpu_before};
    if (rest.is_at_rest(has_results, result))
      break;
    if (result.seconds > static_cast<double>(cap.count())) {
      result.is_capped = true;
      break;
    }
  }
  result.peak_mib = peak_mib(id);
  if (result.is_capped) {
    process_.reset();
    return result;
  }

  process_->say("stop");
  if (!process_->has_spoken(std::chrono::minutes{3}))
    throw std::runtime_error{"it has not stopped in three minutes"};
  result.state_bytes = std::stod(process_->expect("closed "));
  const auto timed = results.seen();
  results.read_rest();
  for (const auto& seen : {timed, results.seen()})
    if (seen != expected)
      throw std::runtime_error{
          fmt::format("it gives {} results with the checksum {:016x}, but {} with {:016x} are right", seen.count,
                      seen.checksum, expected.count, expected.checksum)};
  return result;
}

} // namespace weir::bench::nexmark
