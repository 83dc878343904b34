// SPDX-License-Identifier: Apache-2.0
#include "send_lines.hpp"

#include "descriptors.hpp"
#include "line_parser.hpp"
#include "line_reader.hpp"

#include <spdlog/spdlog.h>

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <map>
#include <mutex>
#include <new>

namespace weir::cli {

namespace {

/// The bytes that wait in standard input, where Linux tells.
std::optional<std::uint64_t> waiting_bytes() {
  int count = 0;
  if (ioctl(STDIN_FILENO, FIONREAD, &count) != 0) // NOLINT(cppcoreguidelines-pro-type-vararg)
    return std::nullopt;
  return static_cast<std::uint64_t>(count);
}

bool is_input_piped() {
  struct stat about{};
  return fstat(STDIN_FILENO, &about) == 0 && (S_ISFIFO(about.st_mode) || S_ISSOCK(about.st_mode));
}

/// Decides how far the input is read after a signal. A file can be read again, but what is in a pipe exists nowhere
/// else, and Ctrl-C reaches the pipe's writer too, which soon closes it.
class input_drain {
public:
  bool may_read(std::uint64_t bytes_read) {
    constexpr std::chrono::seconds writer_timeout{5};
    const auto now = std::chrono::steady_clock::now();
    if (is_piped_ && !deadline_) {
      deadline_ = now + writer_timeout;
      spdlog::info("stopping at the end of the input, or in {} s; a second signal ends it at once",
                   writer_timeout.count());
    }
    if (deadline_ && now < *deadline_)
      return true;
    if (!last_byte_)
      last_byte_ = bytes_read + (is_piped_ ? waiting_bytes().value_or(0) : 0);
    const bool is_at_end = is_ready(STDIN_FILENO, POLLIN) && waiting_bytes() == 0U;
    return bytes_read < *last_byte_ || is_at_end;
  }

private:
  bool is_piped_ = is_input_piped();
  std::optional<std::chrono::steady_clock::time_point> deadline_;
  std::optional<std::uint64_t> last_byte_;
};

/// Records which lines Kafka has confirmed, and the first that has failed. The producer's thread uses it too.
class line_results {
public:
  void note_confirmed(std::int64_t line) {
    const std::scoped_lock lock{mutex_};
    ++confirmed_;
    last_confirmed_ = std::max(last_confirmed_, line);
  }

  void note_failure(std::int64_t line, const error& reason) {
    const std::scoped_lock lock{mutex_};
    if (!failure_ || line < failure_->first)
      failure_ = {line, reason};
    has_failed_ = true;
  }

  [[nodiscard]] bool has_failed() const { return has_failed_; }

  [[nodiscard]] std::optional<std::int64_t> failed_line() {
    const std::scoped_lock lock{mutex_};
    return failure_ ? std::optional{failure_->first} : std::nullopt;
  }

  [[nodiscard]] expected<void> outcome(std::int64_t lines_read) {
    const std::scoped_lock lock{mutex_};
    if (!failure_)
      return {};
    const auto& [line, reason] = *failure_;
    auto text = fmt::format("line {}: {}; {} line(s) were read, and Kafka has confirmed {} record(s)", line,
                            reason.message, lines_read, confirmed_);
    if (last_confirmed_ > line)
      text += fmt::format(", among them some of the lines {} to {}", line + 1, last_confirmed_);
    else if (confirmed_ > 0)
      text += ", which are those before that line";
    const bool is_usage = reason.code == errc::invalid_option && confirmed_ == 0;
    return fail(is_usage ? errc::invalid_option : errc::client_failed, std::move(text));
  }

private:
  std::mutex mutex_;
  std::atomic<bool> has_failed_ = false;
  std::optional<std::pair<std::int64_t, error>> failure_;
  std::int64_t confirmed_ = 0;
  std::int64_t last_confirmed_ = 0;
};

/// Unlike `record_set::add` of an `outgoing`, this keeps no further copy of the value.
record_set to_set(const text_record& next) {
  std::string headers;
  for (const auto& [name, value] : next.headers)
    detail::pack_header(headers, name, value);
  const auto time = next.timestamp ? next.timestamp->time_since_epoch().count() : -1;
  record_set one;
  one.add({next.topic, next.partition, {no_offset, time, next.key, next.value, headers}});
  return one;
}

/// Hands each line to the producer as a set of its own, so that a failure has one line.
class line_sender {
public:
  line_sender(const produce_command& command, const producer& target, line_parser parser, line_results& results)
      : command_{&command}, target_{&target}, results_{&results}, parser_{std::move(parser)} {}

  expected<void> send(std::int64_t number, std::string line) {
    auto parsed = parser_.parse(line);
    std::string{}.swap(line); // A long line must not stay beside its copies.
    if (!parsed)
      return fail(parsed.error());
    auto& next = *parsed;
    if (!next)
      return {};
    const auto by_key_from = is_placed_by_key(*next) ? next->partition : any_partition;
    if (auto placed = place(*next); !placed)
      return placed;
    auto one = to_set(*next);
    next.reset();
    target_->submit(std::move(one), [this, number, by_key_from](const expected<delivery_report>& result) {
      if (!result) {
        results_->note_failure(number, result.error());
        return;
      }
      results_->note_confirmed(number);
      report_move(number, by_key_from, result->records.front().partition);
    });
    return {};
  }

private:
  [[nodiscard]] bool is_placed_by_key(const text_record& next) const {
    return next.key && command_->partition == any_partition &&
           command_->named_partition == named_partition::kept_without_key;
  }

  /// Chooses the topic and the partition. A record with a key goes where the key's later records will go. Records
  /// without one stay together, and in order.
  expected<void> place(text_record& next) {
    if (!command_->options.topic.empty())
      next.topic = command_->options.topic;
    if (command_->partition != any_partition || command_->named_partition == named_partition::ignored ||
        is_placed_by_key(next))
      next.partition = command_->partition;
    else if (command_->named_partition != named_partition::kept && next.partition > 0 && !next.topic.empty())
      return partition_count(next.topic).map([&next](std::int32_t count) { next.partition %= count; });
    return {};
  }

  expected<std::int32_t> partition_count(const std::string& topic) {
    const auto [count, is_new] = counts_.try_emplace(topic);
    if (is_new)
      count->second = target_->partition_count(topic);
    return count->second;
  }

  void report_move(std::int64_t number, std::int32_t from, std::int32_t to) {
    if (from != any_partition && to != any_partition && from != to && !has_reported_move_.exchange(true))
      spdlog::warn("records with a key are placed by it, so line {} went to partition {}, not {}; --partitioner "
                   "explicit keeps the partitions that the lines name",
                   number, to, from);
  }

  const produce_command* command_;
  const producer* target_;
  line_results* results_;
  line_parser parser_;
  std::map<std::string, expected<std::int32_t>> counts_;
  std::atomic<bool> has_reported_move_ = false;
};

/// Says why the input is not sent to its end, if it is not.
expected<void> check_end(const line_reader& input) {
  if (input.problem())
    return fail(errc::client_failed, "cannot read standard input: " + input.problem().message());
  if (!input.has_ended() && isatty(STDIN_FILENO) != 1) // At a terminal, Ctrl-C is a way to end the input.
    return fail(errc::stopped, "a signal stopped the command here, before the end of its input");
  return {};
}

} // namespace

expected<void> send_lines(const produce_command& command, const producer& target, stop_watch& watch) {
  const auto types = choose_line_types(command, target.configuration());
  if (!types)
    return fail(types.error());
  line_parser parser{command, *types};
  line_results results;
  line_reader input{line_parser::max_line_bytes};
  // weir consume commits what leaves the pipe, so a run with a wrong flag must leave its input there.
  if (const auto fits = parser.check_start(input.peek([&watch] { return !watch.has_signal(); })); !fits)
    results.note_failure(1, fits.error());
  line_sender sender{command, target, std::move(parser), results};
  if (is_input_piped())
    input.leave_in_pipe([&] { return target.flush() && !results.has_failed(); });
  input_drain drain;
  const std::function may_read{
      [&] { return !results.has_failed() && (!watch.has_signal() || drain.may_read(input.bytes_read())); }};
  std::int64_t handled = 0;
  std::int64_t lines_read = 0;
  try {
    for (; !results.has_failed(); ++handled) {
      auto line = input.next_line(may_read);
      if (!line)
        break;
      ++lines_read;
      if (input.has_ended() && is_input_piped() && watch.has_signal())
        results.note_failure(lines_read, {errc::stopped, "it has no line end, so the signal may have cut it short"});
      else if (const auto sent = sender.send(lines_read, std::move(*line)); !sent)
        results.note_failure(lines_read, sent.error());
    }
  } catch (const std::bad_alloc&) {
    results.note_failure(handled + 1, {errc::record_too_large, "there is not enough memory for it"});
  }
  if (const auto whole = check_end(input); !whole && !results.has_failed())
    results.note_failure(handled + 1, whole.error());
  std::ignore = target.flush(); // `results` has each failure, with its line.
  input.take_lines(results.failed_line().value_or(lines_read + 1) - 1);
  return results.outcome(lines_read);
}

} // namespace weir::cli
