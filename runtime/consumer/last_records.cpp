// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/last_records.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/direct/make_fetcher.hpp>

#include <spdlog/fmt/fmt.h>

#include <condition_variable>
#include <deque>

namespace weir::detail {

namespace {

/// Counts one partition's records, in steps that go backwards. Each step is read forwards.
class backward_count {
public:
  backward_count(log_range range, std::int64_t wanted)
      : floor_{range.from}, step_{range.to, range.to}, start_{range.to}, missing_{wanted}, length_{wanted + slack} {}

  [[nodiscard]] log_range step() const { return step_; }

  /// The earliest of the last records that have been found, or else the end of the range.
  [[nodiscard]] offset start() const { return start_; }

  void add(offset at) {
    if (runs_.empty() || runs_.back().to != at)
      runs_.push_back({at, at});
    runs_.back().to = at + 1;
    if (found_ < missing_)
      ++found_;
    else if (++runs_.front().from.value == runs_.front().to.value)
      runs_.pop_front();
  }

  /// Ends the step, and returns whether another must be read.
  bool advance() {
    start_ = runs_.empty() ? start_ : runs_.front().from;
    missing_ -= std::exchange(found_, 0);
    runs_.clear();
    const auto length = std::min(length_, step_.from - floor_);
    step_ = {step_.from + -length, step_.from};
    length_ = std::min(length, INT64_MAX / growth) * growth;
    return missing_ > 0 && length > 0;
  }

  /// Forgets the step, so that `advance` begins it again, in a log that now begins later.
  void raise_floor(offset beginning) {
    floor_ = beginning;
    step_.from = step_.to;
    found_ = 0;
    runs_.clear();
  }

private:
  static constexpr std::int64_t slack = 16; ///< It saves a second step where a few offsets are markers.
  static constexpr std::int64_t growth = 4;

  offset floor_;
  log_range step_;
  offset start_;
  std::int64_t missing_;
  std::int64_t length_;
  std::int64_t found_ = 0;
  std::deque<log_range> runs_; ///< The step's last `found_` records.
};

class last_search {
public:
  last_search(const settings& options, const kafka::cluster& cluster, kafka::fetcher& client)
      : options_{&options}, cluster_{&cluster}, client_{&client} {}

  expected<offset_map> run(const range_map& ranges, const std::function<void()>& await_fetch) {
    const auto wanted = options_->last.value_or(0);
    for (const auto& [source, range] : ranges) {
      if (!options_->filter && range.to - range.from <= wanted)
        starts_[source] = range.from;
      else
        advance(counts_.try_emplace(source, range, wanted).first);
    }
    for (auto progress_at = std::chrono::steady_clock::now(); !counts_.empty();) {
      await_fetch();
      const auto has_progress = client_->serve().and_then([this] { return take_fetched(); });
      if (!has_progress)
        return fail(has_progress.error());
      if (*has_progress)
        progress_at = std::chrono::steady_clock::now();
      else if (std::chrono::steady_clock::now() - progress_at > options_->broker_timeout)
        return fail(report_silence());
    }
    return starts_;
  }

private:
  using count_map = std::map<topic_partition, backward_count>;

  void advance(count_map::iterator entry) {
    auto& [source, count] = *entry;
    client_->stop(source);
    moved_.insert(source);
    if (count.advance()) {
      client_->start(source, count.step().from);
      return;
    }
    starts_[source] = count.start();
    counts_.erase(entry);
  }

  /// Returns whether any partition has come further.
  expected<bool> take_fetched() {
    bool has_progress = false;
    moved_.clear();
    for (const auto& next : client_->take(0, {})) {
      const auto entry = counts_.find(next.source);
      if (next.outcome == kafka::fetch_outcome::trouble) {
        trouble_ = next.problem;
      } else if (entry != counts_.end() && !moved_.contains(next.source)) {
        if (const auto handled = handle(entry, next); !handled)
          return fail(handled.error());
        has_progress = true;
      }
    }
    return has_progress;
  }

  expected<void> handle(count_map::iterator entry, const kafka::fetched& next) {
    using enum kafka::fetch_outcome;
    auto& count = entry->second;
    if (next.outcome == out_of_range)
      return follow_retention(entry);
    if (next.outcome == denied)
      return fail(errc::denied,
                  fmt::format("Kafka denies this user Read on the topic '{}' ({})", next.source.topic, next.problem));
    if (next.outcome == unsupported)
      return fail(refuse_fallback(to_string(next.source) + " " + next.problem));
    if (next.outcome != records && next.outcome != end)
      return fail(errc::unreadable_data,
                  fmt::format("cannot count the last records of {}: its log has changed or is damaged at offset {}: {}",
                              to_string(next.source), next.next.value, next.problem));
    for (auto rest = next.records.bytes(); !rest.empty();) {
      const auto raw = record_block::read(rest);
      const auto is_counted = raw.offset < count.step().to ? is_kept(next.source, raw) : false;
      if (!is_counted)
        return fail(is_counted.error());
      if (*is_counted)
        count.add(raw.offset);
    }
    if (next.outcome == end || next.next >= count.step().to)
      advance(entry);
    return {};
  }

  /// A record at which the filter fails counts, so that its delivery reports the failure.
  [[nodiscard]] expected<bool> is_kept(const topic_partition& source, const raw_record& raw) const try {
    if (!options_->filter)
      return true;
    auto message = to_message(raw, source.topic, source.partition);
    auto kept = intercept(options_->interceptors, message);
    return kept || kept.error().code == errc::try_later ? kept : options_->on_malformed != on_malformed::drop;
  } catch (...) {
    return true;
  }

  expected<void> follow_retention(count_map::iterator entry) {
    return cluster_->bounds({entry->first}, {}).and_then([&](const log_bounds& now) -> expected<void> {
      const auto beginning = now.beginnings.at(entry->first);
      if (beginning <= entry->second.step().from)
        return fail(errc::offset_out_of_range,
                    "the log of " + to_string(entry->first) + " was truncated while its last records were counted");
      entry->second.raise_floor(beginning);
      advance(entry);
      return {};
    });
  }

  [[nodiscard]] error report_silence() const {
    const auto problem = trouble_.empty() ? client_->connection_problem() : trouble_;
    return {errc::unreachable, fmt::format("cannot count the last records of {}: nothing was fetched within {}{}",
                                           to_string(counts_.begin()->first), format_duration(options_->broker_timeout),
                                           problem.empty() ? "" : ": " + problem)};
  }

  const settings* options_;
  const kafka::cluster* cluster_;
  kafka::fetcher* client_;
  count_map counts_;
  std::set<topic_partition> moved_; ///< Their other results of the present `take` belong to a step that has ended.
  offset_map starts_;
  std::string trouble_;
};

expected<offset_map> count_backwards(const settings& options, const kafka::cluster& cluster, const range_map& ranges) {
  std::mutex mutex;
  std::condition_variable woken;
  bool is_woken = false;
  const auto wakeup = std::make_shared<waker>();
  wakeup->connect([&] {
    const std::scoped_lock lock{mutex};
    is_woken = true;
    woken.notify_one();
  });
  const auto await_fetch = [&] {
    std::unique_lock lock{mutex};
    woken.wait_for(lock, milliseconds{100}, [&] { return is_woken; });
    is_woken = false;
    wakeup->rearm();
  };
  const auto budget = static_cast<std::size_t>(options.memory_budget);
  const kafka::fetch_limits limits{budget - budget / 8, static_cast<std::size_t>(options.batch_size),
                                   std::min(budget / 16, std::size_t{1} << 20U), budget / 16};
  auto starts = make_fetcher(options, limits, wakeup).and_then([&](std::unique_ptr<kafka::fetcher> client) {
    return last_search{options, cluster, *client}.run(ranges, await_fetch);
  });
  wakeup->connect({});
  return starts;
}

} // namespace

expected<offset_map> find_last_records(const settings& options, const kafka::cluster& cluster,
                                       const range_map& ranges) {
  auto quick = options;
  quick.properties["fetch.wait.max.ms"] = "10"; // A step must wait for the fetch that the last has left at the end.
  auto starts = count_backwards(quick, cluster, ranges);
  if (starts || starts.error().code != errc::unsupported || options.fetcher != fetcher::automatic)
    return starts;
  quick.fetcher = fetcher::librdkafka;
  return count_backwards(quick, cluster, ranges);
}

} // namespace weir::detail
