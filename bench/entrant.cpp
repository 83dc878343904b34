// SPDX-License-Identifier: Apache-2.0
#include "entrant.hpp"

#include "measure.hpp"
#include "tally.hpp"

#include <spdlog/fmt/fmt.h>

#include <sstream>
#include <thread>

namespace weir::bench {

namespace {

/// Starts a reader of the kind that reader.hpp describes.
std::vector<std::string> process_words(const std::string& reader, bool is_on_jvm, const reading& task) {
  std::vector<std::string> words{"weir-bench", "--read", reader};
  if (is_on_jvm)
    words = jvm_words("Peer", reader);
  if (reader == "franz-go")
    words = {"peers/franz-go"};
  words.insert(words.end(), {task.brokers, task.topic.names, std::to_string(task.partitions),
                             std::to_string(task.topic.records / task.partitions), task.ca_file});
  return words;
}

/// Each command joins a new group, commits, and checks CRCs.
std::vector<std::string> command_words(const std::string& reader, const reading& task) {
  std::vector<std::string> words{
      "weir",          "consume", "--format",  reader == "pipe" ? "value" : "none", "--until-end",
      "--fetcher",     "direct",  "--pollers", std::to_string(task.consumers),      "-t",
      task.topic.names};
  if (reader == "kcat")
    words = {"/usr/bin/env", "kcat", "-q", "-c", std::to_string(task.topic.records), "-X", "check.crcs=true"};
  words.insert(words.end(), {"-b", task.brokers, "-G", fresh_group(), "-X", "auto.offset.reset=earliest"});
  if (!task.ca_file.empty())
    words.insert(words.end(), {"-X", "security.protocol=ssl", "-X", "ssl.ca.location=" + task.ca_file});
  if (reader == "kcat")
    words.push_back(task.topic.names);
  return words;
}

void check_found(const std::string& reader, const char* what, std::int64_t found, std::int64_t written) {
  if (found != written)
    throw std::runtime_error{fmt::format("{} gives the {} {}, but the topic has {}", reader, what, found, written)};
}

/// `weir consume --format none` shows only a count, and its own time from the first record to the last.
void read_summary(const child_process& command, const reading& task, std::chrono::steady_clock::time_point ordered,
                  pass& result) {
  std::istringstream summary{command.hear().value_or("")};
  result.seconds_with_start = seconds_since(ordered);
  std::int64_t records = 0;
  std::string word;
  summary >> records >> word >> word >> result.seconds;
  check_found("command", "count", records, task.topic.records);
}

/// Takes a value from each line, as the next program in a pipeline would.
void read_values(const child_process& command, const std::string& reader, const reading& task,
                 std::chrono::steady_clock::time_point ordered, pass& result) {
  std::vector<char> buffer(std::size_t{1} << 20U);
  std::string unfinished;
  std::int64_t lines = 0;
  std::int64_t value_sum = 0;
  double start = 0;
  for (auto rest = command.hear_some(buffer); !rest.empty(); rest = command.hear_some(buffer)) {
    result.seconds_with_start = seconds_since(ordered);
    start = start == 0 ? result.seconds_with_start : start;
    for (auto end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      value_sum += unfinished.empty() ? weight_of(rest.substr(0, end)) : weight_of(unfinished.append(rest, 0, end));
      ++lines;
      unfinished.clear();
      rest.remove_prefix(end + 1);
    }
    unfinished += rest;
  }
  result.seconds = result.seconds_with_start - start;
  check_found(reader, "count", lines, task.topic.records);
  check_found(reader, "sum of values", value_sum, task.topic.value_sum);
}

} // namespace

pass entrant::read_once() {
  return reader_ == "command" || reader_ == "pipe" || reader_ == "kcat" ? run_command() : ask_process();
}

pass entrant::ask_process() {
  if (!process_)
    process_ = std::make_unique<child_process>(process_words(reader_, is_on_jvm(), task_));
  reset_peak(process_->id());
  const auto cpu_before = cpu_seconds_of(process_->id());
  const auto ordered = std::chrono::steady_clock::now();
  process_->say(std::to_string(task_.consumers));
  process_->expect("first");
  const auto start = seconds_since(ordered);
  const auto checksum = process_->expect("last ");
  const auto end = seconds_since(ordered);
  process_->expect("closed");
  check_found(reader_, "checksum", std::stoll(checksum), task_.topic.checksum);
  return {end - start, end, cpu_seconds_of(process_->id()) - cpu_before, peak_mib(process_->id())};
}

pass entrant::run_command() const {
  if (reader_ == "kcat" && task_.consumers != 1)
    throw std::invalid_argument{"kcat is one consumer"};
  pass result;
  const auto ordered = std::chrono::steady_clock::now();
  child_process command{command_words(reader_, task_)};
  {
    // The kernel forgets the peak when the process ends.
    const std::jthread watching{[&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds{25}))
        result.peak_mib = std::max(result.peak_mib, peak_mib(command.id()));
    }};
    if (reader_ == "command")
      read_summary(command, task_, ordered, result);
    else
      read_values(command, reader_, task_, ordered, result);
  }
  result.cpu_seconds = command.finish();
  return result;
}

} // namespace weir::bench
