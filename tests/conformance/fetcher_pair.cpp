// SPDX-License-Identifier: Apache-2.0
#include "fetcher_pair.hpp"

#include <weir/runtime/consumer/poller_parts.hpp>
#include <weir/runtime/direct/make_fetcher.hpp>

#include <algorithm>

namespace weir::test {

namespace {

// The odd size makes blocks end inside record batches.
constexpr detail::kafka::fetch_limits pair_limits{
    .budget = 56U << 20U, .batch_size = 97, .batch_bytes = 1U << 20U, .allowance = 4U << 20U};

consumer_options& with_isolation(consumer_options& options, isolation level) {
  options.properties["isolation.level"] = level == isolation::read_committed ? "read_committed" : "read_uncommitted";
  return options;
}

std::string describe_properties(const consumer_options& options) {
  std::string text;
  for (const auto& [name, value] : options.properties)
    text.append(" ").append(name).append("=").append(value);
  return text;
}

std::string differing_field(const input& got, const written_record& written) {
  if (got.timestamp < written.content.timestamp || got.timestamp > written.latest_timestamp)
    return "timestamp, " + std::to_string(got.timestamp) + " for " + std::to_string(written.content.timestamp);
  if (got.key != written.content.key)
    return "key";
  if (got.value != written.content.value)
    return "value";
  return got.headers == written.content.headers ? "" : "list of headers";
}

std::string describe_stop(fetch_outcome outcome, std::int64_t position, std::int64_t known_end) {
  return "outcome " + std::to_string(static_cast<int>(outcome)) + " at " + std::to_string(position) +
         " with the known end " + std::to_string(known_end);
}

std::string difference_from_log(const reading& got, const written_log& log, isolation level) {
  const bool is_in_range = got.from >= log.beginning && got.from <= log.end;
  const auto stop = describe_stop(got.last_outcome, got.position, got.known_end);
  const auto due = is_in_range ? describe_stop(fetch_outcome::end, log.readable_end(level), log.end)
                               : describe_stop(fetch_outcome::out_of_range, got.from, no_offset.value);
  if (stop != due)
    return "it gave " + stop + ", and not " + due + ": " + got.problem;
  return difference_in_records(got, log.readable_from(is_in_range ? got.from : log.end, level));
}

} // namespace

std::string difference_in_records(const reading& got, const std::vector<const written_record*>& written) {
  for (std::size_t index = 0; index < std::min(got.records.size(), written.size()); ++index) {
    const auto& [at, content] = got.records[index];
    if (at != written[index]->offset)
      return "offset " + std::to_string(at) + " came in place of " + std::to_string(written[index]->offset);
    if (const auto field = differing_field(content, *written[index]); !field.empty())
      return "offset " + std::to_string(at) + " has a wrong " + field;
  }
  if (got.records.size() != written.size())
    return std::to_string(got.records.size()) + " records came, and not " + std::to_string(written.size());
  return "";
}

fetcher_run::fetcher_run(consumer_options options, fetcher kind)
    : name_{(kind == fetcher::direct ? "the direct fetcher with" : "librdkafka's fetcher with") +
            describe_properties(options)} {
  options.fetcher = kind;
  fetcher_ =
      must(detail::make_fetcher(must(detail::settle_options(options)), pair_limits, std::make_shared<detail::waker>()));
}

void fetcher_run::start(const topic_partition& source, std::int64_t from) {
  if (readings_.contains(source))
    fetcher_->stop(source);
  readings_[source] = {.from = from, .position = from};
  fetcher_->start(source, {from});
}

void fetcher_run::poll() {
  must(fetcher_->serve());
  for (const auto& next : fetcher_->take(0, {}))
    accept(next);
  // The direct fetcher also names a long throttle here, so that the status can say why nothing comes.
  const auto problem = fetcher_->connection_problem();
  require(problem.empty() || problem.ends_with("over its quota"), problem);
}

void fetcher_run::accept(const detail::kafka::fetched& next) {
  require(next.outcome != fetch_outcome::trouble, "trouble: " + next.problem);
  require(next.records.size() <= pair_limits.batch_size, "a block has too many records");
  auto& into = readings_.at(next.source);
  const auto before = into.records.size();
  for (auto rest = next.records.bytes(); !rest.empty();) {
    const auto raw = detail::record_block::read(rest);
    require(raw.offset.value >= into.position, "a record lies below the position");
    input content{.value = std::optional<std::string>{raw.value},
                  .key = std::optional<std::string>{raw.key},
                  .timestamp = raw.timestamp};
    require(detail::unpack_headers(raw.headers, content.headers), "headers are badly packed");
    into.records.emplace_back(raw.offset.value, std::move(content));
    into.position = raw.offset.value + 1;
  }
  require(into.records.size() == before + next.records.size(), "a block miscounts its records");
  require(next.records.empty() || (next.records.first().value == into.records[before].first &&
                                   next.records.last().value == into.records.back().first),
          "a block misstates its offsets");
  require(next.next.value >= into.position,
          "the position fell from " + std::to_string(into.position) + " to " + std::to_string(next.next.value));
  into.position = next.next.value;
  into.last_outcome = next.outcome;
  into.problem = next.problem;
  into.known_end = fetcher_->known_end(next.source).value;
  into.last_change = std::chrono::steady_clock::now();
}

void fetcher_run::require(bool condition, const std::string& otherwise) const {
  if (!condition)
    BOOST_FAIL(name_ << ": " << otherwise);
}

fetcher_pair::fetcher_pair(consumer_options options, isolation its_level)
    : level{its_level}, description{describe_properties(with_isolation(options, level))},
      direct{options, fetcher::direct}, librdkafka{options, fetcher::librdkafka} {}

void fetcher_pair::start(const topic_partition& source, std::int64_t from) {
  direct.start(source, from);
  librdkafka.start(source, from);
}

bool fetcher_pair::poll_until_over(const written_log& log) {
  direct.poll();
  librdkafka.poll();
  return direct.of(log.source()).is_over() && librdkafka.of(log.source()).is_over();
}

std::size_t fetcher_pair::compare(const written_log& log) const {
  const auto& ours = direct.of(log.source());
  const auto& theirs = librdkafka.of(log.source());
  BOOST_TEST_CONTEXT(log.topic << " from " << ours.from << " with" << description) {
    const auto in_ours = difference_from_log(ours, log, level);
    const auto in_theirs = difference_from_log(theirs, log, level);
    BOOST_CHECK_MESSAGE(in_ours.empty(), "the direct fetcher: " << in_ours);
    BOOST_CHECK_MESSAGE(in_theirs.empty(), "librdkafka's fetcher: " << in_theirs);
    // Both match the log in all else, which leaves only the times that the broker has chosen.
    const auto timestamp_of = [](const auto& next) { return next.second.timestamp; };
    BOOST_REQUIRE(in_ours.empty() && in_theirs.empty() &&
                  std::ranges::equal(ours.records, theirs.records, {}, timestamp_of, timestamp_of));
  }
  return ours.records.size();
}

} // namespace weir::test
