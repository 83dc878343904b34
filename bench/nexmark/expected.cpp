// SPDX-License-Identifier: Apache-2.0
#include "expected.hpp"

#include <map>
#include <set>
#include <unordered_map>

namespace weir::bench::nexmark {

namespace {

std::int64_t round_down(std::int64_t time, std::chrono::milliseconds step) {
  return time - time % step.count();
}

/// Each auction of one category, with the name, city and state of its seller, if that is in one of three states.
void expect_q3(const generator& source, digest& results) {
  std::unordered_map<std::int64_t, std::string> addresses;
  source.persons([&](const person& next) {
    if (next.is_wanted())
      addresses[next.id] = encoded(next.name, next.city, next.state);
  });
  source.auctions([&](const auction& next) {
    if (next.is_wanted() && addresses.contains(next.seller))
      results.add(encoded(next.id), addresses[next.seller]);
  });
}

/// The auction with the most bids in 10 s, every 2 s.
void expect_q5(const generator& source, digest& results) {
  std::map<std::int64_t, std::unordered_map<std::int64_t, std::int64_t>> counts;
  source.bids([&](const bid& next) {
    for (auto start = round_down(next.time, window_hop); start + window_size.count() > next.time;
         start -= window_hop.count())
      ++counts[start][next.auction];
  });
  for (const auto& [start, by_auction] : counts) {
    candidate best;
    for (const auto& [id, count] : by_auction)
      best = std::max(best, candidate{count, id});
    results.add(encoded(start), encoded(best));
  }
}

/// The highest bid of each 10 s.
void expect_q7(const generator& source, digest& results) {
  std::map<std::int64_t, candidate> highest;
  source.bids([&](const bid& next) {
    auto& best = highest[round_down(next.time, window_size)];
    best = std::max(best, candidate{next.price, next.auction, next.bidder});
  });
  for (const auto& [start, best] : highest)
    results.add(encoded(start), encoded(best));
}

/// The name of each person who joins and opens an auction in the same 10 s.
void expect_q8(const generator& source, digest& results) {
  std::set<std::pair<std::int64_t, std::int64_t>> sellers;
  source.auctions([&](const auction& next) { sellers.emplace(next.seller, round_down(next.time, window_size)); });
  source.persons([&](const person& next) {
    if (const auto start = round_down(next.time, window_size); sellers.contains({next.id, start}))
      results.add(encoded(next.id, start), encoded(next.name));
  });
}

/// The number of bids in each session of each bidder.
void expect_q11(const generator& source, digest& results) {
  std::unordered_map<std::int64_t, std::vector<std::int64_t>> bid_times;
  source.bids([&](const bid& next) { bid_times[next.bidder].push_back(next.time); });
  for (auto& [bidder, times] : bid_times) {
    std::ranges::sort(times);
    for (auto first = times.begin(), last = first; last != times.end(); ++last)
      if (const auto after = last + 1; after == times.end() || *after - *last > window_size.count()) {
        results.add(encoded(bidder, *first, *last), encoded(after - first));
        first = after;
      }
  }
}

/// Each bid with its auction, for one category.
void expect_q20(const generator& source, digest& results) {
  std::unordered_map<std::int64_t, auction> lots;
  source.auctions([&](const auction& next) {
    if (next.is_wanted())
      lots[next.id] = next;
  });
  source.bids([&](const bid& next) {
    if (lots.contains(next.auction))
      results.add(encoded(next.auction), encoded(next, lots[next.auction]));
  });
}

} // namespace

digest expected_results(const std::string& query, const generator& source) {
  const std::map<std::string, void (*)(const generator&, digest&)> queries{{"q3", expect_q3},   {"q5", expect_q5},
                                                                           {"q7", expect_q7},   {"q8", expect_q8},
                                                                           {"q11", expect_q11}, {"q20", expect_q20}};
  digest results;
  queries.at(query)(source, results);
  return results;
}

} // namespace weir::bench::nexmark
