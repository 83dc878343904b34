// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/admin/oldest_records.hpp>

#include <weir/runtime/direct/make_fetcher.hpp>

#include <spdlog/fmt/fmt.h>

#include <condition_variable>

namespace weir::detail {

namespace {

/// Partitions are fetched in waves, because each start makes the fetcher look up the leaders again. A fetcher's first
/// wave is small, since it only shows whether the batches fit.
constexpr std::size_t first_wave = 32;
constexpr std::size_t later_wave = 256;

/// A partition's share of a fetch. Only its first batch is wanted, so the share begins small and grows as needed.
constexpr std::size_t first_share = 5000;
constexpr std::size_t max_share = 256 * first_share;

constexpr kafka::fetch_limits oldest_record_limits{
    .budget = 16U << 20U, .batch_size = 16, .batch_bytes = 1U << 20U, .allowance = 32U << 20U};

/// Keeps the fetcher from decoding the batches behind a partition's first block.
class first_block_only final : public kafka::fetch_demand {
public:
  [[nodiscard]] std::size_t blocks_wanted(const topic_partition& /*source*/) const override { return 1; }
};

settings with_share(settings options, std::size_t bytes) {
  options.properties.erase("fetch.message.max.bytes");
  options.properties["max.partition.fetch.bytes"] = std::to_string(bytes);
  options.properties["fetch.min.bytes"] = "1";
  options.properties["fetch.wait.max.ms"] = "5";
  options.properties["allow.auto.create.topics"] = "false";
  return options;
}

/// Gives nothing while a later fetch may tell more.
std::optional<oldest_record> judge_fetch(const kafka::fetched& result, offset end) {
  using enum oldest_record::outcome;
  const auto failure = [](errc code, std::string message) {
    return oldest_record{.problem = error{code, std::move(message)}};
  };
  switch (result.outcome) {
    case kafka::fetch_outcome::records:
      if (auto bytes = result.records.bytes(); !bytes.empty() && result.records.first() < end) {
        const auto first = record_block::read(bytes);
        return oldest_record{found, first.offset,
                             first.timestamp < 0 ? std::nullopt
                                                 : std::optional{timestamp{milliseconds{first.timestamp}}}};
      }
      return result.next >= end ? std::optional{oldest_record{no_records}} : std::nullopt;
    case kafka::fetch_outcome::end:
      return oldest_record{result.next >= end ? no_records : open_transaction};
    case kafka::fetch_outcome::trouble:
      return std::nullopt;
    case kafka::fetch_outcome::denied:
      return failure(errc::denied, fmt::format("Kafka denies this user Read on the topic '{}'", result.source.topic));
    default:
      return failure(errc::unreadable_data, result.problem.empty() ? "the log has just changed" : result.problem);
  }
}

class oldest_record_search {
public:
  explicit oldest_record_search(const std::map<topic_partition, backlog>& backlogs) : backlogs_{&backlogs} {
    for (const auto& [source, range] : backlogs)
      waiting_.push_back(source);
    std::ranges::stable_sort(waiting_, {}, [&backlogs](const topic_partition& source) {
      return backlogs.at(source).end - backlogs.at(source).from;
    });
  }

  expected<void> run(const settings& options) {
    deadline_ = deadline_after(std::chrono::steady_clock::now(), options.broker_timeout);
    wakeup_->connect([this] {
      const std::scoped_lock lock{mutex_};
      is_woken_ = true;
      woken_.notify_one();
    });
    for (auto share = first_share; !waiting_.empty(); share *= 4) {
      const auto fetcher = make_fetcher(with_share(options, share), oldest_record_limits, wakeup_);
      if (!fetcher)
        return fail(fetcher.error());
      for (auto size = first_wave; !waiting_.empty(); size = later_wave) {
        const auto did_fit = fetch_wave(**fetcher, size);
        if (!did_fit)
          return fail(did_fit.error());
        if (!*did_fit && share < max_share)
          break;
      }
    }
    return {};
  }

  [[nodiscard]] std::map<topic_partition, oldest_record>& found() { return found_; }

private:
  /// Of the batches that exceed their share, a broker sends only one in each response. So the number of fetches tells
  /// whether most batches did fit, which this returns.
  expected<bool> fetch_wave(kafka::fetcher& client, std::size_t size) {
    consumer_status before;
    client.add_figures(before);
    for (; !waiting_.empty() && fetching_.size() < size; waiting_.pop_back()) {
      client.start(waiting_.back(), backlogs_->at(waiting_.back()).from);
      fetching_.insert(waiting_.back());
    }
    while (!fetching_.empty()) {
      if (std::chrono::steady_clock::now() >= deadline_) {
        const auto problem = client.connection_problem();
        return fail(errc::timed_out,
                    "the records did not come within --broker-timeout" + (problem.empty() ? "" : ": " + problem));
      }
      await_news();
      take(client);
      if (const auto served = client.serve(); !served)
        return fail(served.error());
    }
    consumer_status after;
    client.add_figures(after);
    return after.counters.fetches - before.counters.fetches <
           size / 2 + 2 * static_cast<std::size_t>(after.gauges.connections);
  }

  void await_news() {
    std::unique_lock lock{mutex_};
    woken_.wait_for(lock, milliseconds{20}, [this] { return is_woken_; });
    is_woken_ = false;
    wakeup_->rearm();
  }

  void take(kafka::fetcher& client) {
    for (const auto& result : client.take(0, first_block_only{})) {
      if (!fetching_.contains(result.source))
        continue;
      if (auto oldest = judge_fetch(result, backlogs_->at(result.source).end)) {
        found_.emplace(result.source, std::move(*oldest));
        fetching_.erase(result.source);
        client.stop(result.source);
      }
    }
  }

  const std::map<topic_partition, backlog>* backlogs_;
  partition_list waiting_; ///< The longest backlog is last.
  std::set<topic_partition> fetching_;
  std::map<topic_partition, oldest_record> found_;
  instant deadline_;
  std::mutex mutex_;
  std::condition_variable woken_;
  bool is_woken_ = false;
  std::shared_ptr<waker> wakeup_ = std::make_shared<waker>();
};

} // namespace

std::map<topic_partition, oldest_record> find_oldest_records(const settings& options,
                                                             const std::map<topic_partition, backlog>& backlogs) {
  if (backlogs.empty())
    return {};
  oldest_record_search search{backlogs};
  if (const auto outcome = search.run(options); !outcome)
    for (const auto& [source, range] : backlogs)
      search.found().try_emplace(source, oldest_record{.problem = outcome.error()});
  return std::move(search.found());
}

} // namespace weir::detail
