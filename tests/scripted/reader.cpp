// SPDX-License-Identifier: Apache-2.0
#include "reader.hpp"

#include <weir/runtime/consumer/poller_parts.hpp>
#include <weir/runtime/direct/make_fetcher.hpp>

#include <spdlog/logger.h>

namespace weir::test::scripted {

std::string address_of(std::uint16_t port) {
  return "127.0.0.1:" + std::to_string(port);
}

std::size_t progress::count(outcome kind) const {
  return static_cast<std::size_t>(std::ranges::count(problems, kind, &problem::kind));
}

reader::reader() {
  kafka.with([](cluster_state& state) {
    state.create("orders", 2);
    state.create("other");
  });
  options.brokers = address_of(port_1);
  options.topics = {"orders", "other"};
  options.fetcher = fetcher::direct;
  options.logger = std::make_shared<spdlog::logger>("silent");
  // Timeouts stay long, so that a busy machine causes none. So does the refresh, so that it cannot hide a missing one.
  options.broker_timeout = 60s;
  options.metadata_refresh = 10min;
  options.properties = {{"fetch.wait.max.ms", "10"},
                        {"fetch.error.backoff.ms", "10"},
                        {"reconnect.backoff.ms", "5"},
                        {"reconnect.backoff.max.ms", "20"},
                        {"retry.backoff.ms", "5"}};
  wakeup_->connect([this] {
    const std::scoped_lock lock{mutex_};
    is_woken_ = true;
    woken_.notify_one();
  });
}

reader::~reader() {
  client_.reset();
  BOOST_TEST(kafka.violations() == "");
}

detail::kafka::fetcher& reader::client() {
  if (!client_)
    client_ = must(detail::make_fetcher(must(detail::settle_options(options)), limits, wakeup_));
  return *client_;
}

void reader::use_little_memory() {
  options.pollers = 64;
  options.group_id = "readers";
  limits = {.budget = 224U << 10U, .batch_size = 10, .batch_bytes = 16U << 10U, .allowance = 16U << 10U};
}

void reader::start(const topic_partition& source, std::optional<std::int64_t> from) {
  auto& run = seen[source];
  run.position = from.value_or(run.position);
  run.is_running = true;
  run.credited_to = -1;
  client().start(source, offset{run.position});
}

void reader::stop(const topic_partition& source) {
  seen[source].is_running = false;
  client().stop(source);
}

void reader::pause(const topic_partition& source) {
  seen[source].is_running = false;
  client().pause(source);
}

void reader::append(const topic_partition& source, const new_batches& wanted) {
  kafka.with([&](cluster_state& state) { state.log(source).append(wanted); });
}

void reader::elect(const topic_partition& source, std::int32_t leader, std::int64_t kept) {
  kafka.with([&](cluster_state& state) { state.log(source).elect(leader, kept); });
}

void reader::on_partition(api key, const topic_partition& source, std::function<void(response::partition&)> change) {
  kafka.on(key, [source, change = std::move(change)](exchange& next) {
    if (auto* found = next.answer.find(source))
      change(*found);
  });
}

void reader::take() {

  {
    const std::scoped_lock lock{mutex_};
    is_woken_ = false;
  }
  wakeup_->rearm();
  for (const auto& next : client().take(held, *this))
    accept(next);
}

void reader::accept(const detail::kafka::fetched& next) {
  auto& run = seen[next.source];
  const auto demand = [&](bool is_kept, const char* rule) {
    if (!is_kept)
      BOOST_FAIL(next.source << " at " << next.next << ": " << rule << describe());
  };
  demand(run.is_running, "a partition that has stopped gives nothing");
  if (next.outcome == outcome::end) {
    demand(next.next.value <= run.position, "the end comes after all records before it");
    run.end = next.next.value;
    return;
  }
  if (next.outcome != outcome::records) {
    run.problems.push_back({next.outcome, next.next.value, next.problem});
    run.is_running = next.outcome == outcome::trouble || next.outcome == outcome::denied;
    return;
  }
  if (!next.records.empty()) {
    demand(run.credit > 0 ||
               (run.credited_to >= 0 && next.records.last().value < end_of_batch(next.source, run.credited_to)),
           "without credit, only a record batch that was begun goes on");
    demand(next.records.size() <= limits.batch_size, "a block keeps to the batch size");
    run.credited_to = run.credit > 0 ? next.next.value : run.credited_to;
    run.credit -= run.credit == SIZE_MAX || run.credit == 0 ? 0 : 1;
  }
  for (auto rest = next.records.bytes(); !rest.empty();) {
    const auto record = detail::record_block::read(rest);
    demand(record.offset.value >= run.position, "offsets rise");
    demand(record.value.value_or("").starts_with(label_of(next.source, record.offset.value)), "a record is its own");
    run.records.push_back(record.offset.value);
    run.position = record.offset.value + 1;
  }
  demand(next.next.value >= run.position, "the position never falls");
  run.position = next.next.value;
}

std::int64_t reader::end_of_batch(const topic_partition& source, std::int64_t at) {
  return kafka.with([&](cluster_state& state) {
    const auto& batches = state.log(source).batches;
    const auto found = std::ranges::upper_bound(batches, at, {}, &partition_log::batch::next);
    return found == batches.end() ? at : found->next;
  });
}

bool reader::await_wakeup() {
  std::unique_lock lock{mutex_};
  return woken_.wait_for(lock, 3ms, [this] { return is_woken_; });
}

judgement reader::take_until(const condition& is_done) {
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  for (take(); !is_done(); take()) {
    if (std::chrono::steady_clock::now() > deadline)
      return judge(false, "it never happened" + describe());
    await_wakeup();
  }
  return true;
}

void reader::take_for(std::chrono::milliseconds span) {
  take_until([end = std::chrono::steady_clock::now() + span] { return std::chrono::steady_clock::now() > end; });
}

judgement reader::take_during(api key, std::size_t requests) {
  return take_until([&, wanted = kafka.count(key) + requests] { return kafka.count(key) >= wanted; });
}

judgement reader::reads_to(const topic_partition& source, std::int64_t end) {
  const auto& run = seen[source];
  const auto has_arrived = take_until([&] { return run.position >= end || !run.is_running; });
  return judge(has_arrived.p_predicate_value.get() && run.records == range(0, end), "other records came" + describe());
}

judgement reader::meets(const topic_partition& source, outcome kind, std::int64_t at) {
  const auto& run = seen[source];
  take_until([&] { return run.count(kind) > 0 || !run.is_running; });
  const auto found = std::ranges::find(run.problems, kind, &progress::problem::kind);
  return judge(found != run.problems.end() && found->at == at, "something else came" + describe());
}

std::vector<request> reader::requests_for(api key, const topic_partition& source) const {
  auto all = kafka.requests(key);
  std::erase_if(all, [&](const request& next) { return next.find(source) == nullptr; });
  return all;
}

std::string reader::problems_of(const topic_partition& source) {
  auto text = client().connection_problem();
  for (const auto& next : seen[source].problems)
    text += next.text;
  return text;
}

std::size_t reader::blocks_wanted(const topic_partition& source) const {
  return seen.contains(source) ? seen.at(source).credit : SIZE_MAX;
}

std::string reader::describe() {
  std::ostringstream out;
  for (const auto& [source, run] : seen) {
    out << "\n  " << source << ": " << run.records.size() << " records, position " << run.position;
    for (const auto& next : run.problems)
      out << "; outcome " << static_cast<int>(next.kind) << " at " << next.at << " (" << next.text << ')';
  }
  out << "\n  " << kafka.count(api::fetch) << " fetches, " << kafka.count(api::metadata) << " for metadata, "
      << kafka.count(api::epoch_end) << " for epochs; connection: " << client().connection_problem();
  return out.str();
}

} // namespace weir::test::scripted
