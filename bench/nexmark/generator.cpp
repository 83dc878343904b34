// SPDX-License-Identifier: Apache-2.0
#include "generator.hpp"

#include <cmath>

namespace weir::bench::nexmark {

namespace {

constexpr std::int64_t start_time = 1'600'000'000'000;
constexpr std::int64_t cycle_events = 50;
constexpr std::int64_t cycle_auctions = 3;
constexpr std::int64_t hot_span = 100; ///< A person or auction is hot until this many more have come.
constexpr std::int64_t id_lead = 10;   ///< An event may name one of the next so many, before it has come.

/// The random choices of one event, by SplitMix64. Seeding one of the standard engines for each would take too long.
class choices {
public:
  explicit choices(std::int64_t seed) : state_{static_cast<std::uint64_t>(seed)} { state_ = next(); }

  std::int64_t below(std::int64_t limit) {
    return static_cast<std::int64_t>(next() % static_cast<std::uint64_t>(limit));
  }

  template <std::size_t Size>
  const char* among(const std::array<const char*, Size>& all) {
    return all.at(next() % Size);
  }

  /// Cents, with each power of ten from 100 to 100 million as likely as another.
  std::int64_t price() { return std::llround(std::pow(10.0, 2 + static_cast<double>(below(6'000'000)) / 1e6)); }

  /// Gives `mean` letters, or up to a fifth more or fewer.
  std::string_view letters(std::int64_t mean) {
    constexpr std::size_t starts = 1U << 20U;
    static const auto& all = *new std::string{[] {
      std::string text(starts + 1000, ' ');
      std::ranges::generate(text,
                            [random = choices{-1}]() mutable { return static_cast<char>('a' + random.below(26)); });
      return text;
    }()};
    const auto size = static_cast<std::size_t>(mean - mean / 5 + below(2 * (mean / 5) + 1));
    return std::string_view{all}.substr(next() % starts, size);
  }

  /// One of the last `recent` ids up to `last`, or one that is soon to come.
  std::int64_t recent_id(std::int64_t last, std::int64_t recent) {
    const auto first = std::max<std::int64_t>(0, last + 1 - recent);
    return first + below(last + 1 - first + id_lead);
  }

private:
  std::uint64_t next() {
    auto mixed = state_ += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 30U) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27U) * 0x94d049bb133111ebU;
    return mixed ^ mixed >> 31U;
  }

  std::uint64_t state_;
};

/// Makes the events whose place in their cycle is from `first` to before `end`.
template <class Event>
void make_events(const generator& source, std::int64_t first, std::int64_t end,
                 const std::function<void(const Event&)>& take, auto fill) {
  Event next;
  for (std::int64_t base = 0; base < source.events; base += cycle_events) {
    for (auto number = base + first; number < std::min(base + end, source.events); ++number) {
      choices random{number};
      next.time = start_time + number * 1000 / source.rate - random.below(source.disorder_ms + 1);
      fill(next, base / cycle_events, number - base - first, random);
      take(next);
    }
  }
}

} // namespace

void generator::persons(const std::function<void(const person&)>& take) const {
  make_events(*this, 0, 1, take, [](person& next, std::int64_t cycle, std::int64_t, choices& random) {
    next.id = cycle;
    next.name = random.letters(12);
    next.email = random.letters(17);
    next.card = random.letters(19);
    next.city = random.among(std::array{"Phoenix", "Los Angeles", "Boise", "Portland", "Seattle", "Cheyenne"});
    next.state = random.among(std::array{"AZ", "CA", "ID", "OR", "WA", "WY"});
    next.extra = random.letters(114);
  });
}

void generator::auctions(const std::function<void(const auction&)>& take) const {
  make_events(*this, 1, 1 + cycle_auctions, take,
              [](auction& next, std::int64_t cycle, std::int64_t place, choices& random) {
                next.id = cycle * cycle_auctions + place;
                next.seller = random.below(4) > 0 ? cycle - cycle % hot_span : random.recent_id(cycle, 1000);
                next.category = 10 + random.below(5);
                next.initial_bid = random.price();
                next.reserve = next.initial_bid + random.price();
                next.expires = next.time + 1 + random.below(20'000);
                next.item = random.letters(20);
                next.description = random.letters(100);
                next.extra = random.letters(318);
              });
}

void generator::bids(const std::function<void(const bid&)>& take) const {
  make_events(*this, 1 + cycle_auctions, cycle_events, take,
              [](bid& next, std::int64_t cycle, std::int64_t, choices& random) {
                const auto last = (cycle + 1) * cycle_auctions - 1;
                next.auction = random.below(2) > 0 ? last - last % hot_span : random.recent_id(last, 100);
                next.bidder = random.below(4) > 0 ? cycle - cycle % hot_span + 1 : random.recent_id(cycle, 1000);
                next.price = random.price();
                next.extra = random.letters(66);
              });
}

std::int64_t generator::closing_time() const {
  return start_time + events * 1000 / rate + 600'000;
}

} // namespace weir::bench::nexmark
