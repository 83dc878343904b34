// SPDX-License-Identifier: Apache-2.0

#include <weir/runtime/resequence/resequencer_core.hpp>

#include <weir/config/detail/combinations.hpp>
#include <weir/config/detail/option_binding.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <numeric>

namespace weir::detail {

expected<void> check_resequencing(const resequence_options& options, const sequence_rule& rule) {
  const bool compares = rule.is_before != nullptr;
  return bind::check_ranges(resequence_option_table(), options).and_then([&] {
    return refuse_first({
        {options.reverse && !compares, "reverse is for batch mode, whose function compares two records"},
        {options.on_late != on_late::pass && compares, "on_late is for stream mode, whose function numbers a record"},
    });
  });
}

void resequencer_core::input_batch::close(std::size_t count, const expected<void>& outcome) {
  open -= count;
  if (then && (open == 0 || !outcome))
    std::exchange(then, nullptr)(outcome);
}

resequencer_core::resequencer_core(const resequence_options& options, sequence_rule rule, run_sink sink)
    : options_{options}, rule_{std::move(rule)}, sink_{std::move(sink)},
      size_{static_cast<std::size_t>(options.size.value_or(rule_.is_before ? 100 : 100'000))},
      numbered_{size_, options.timeout} {}

void resequencer_core::advance(instant now) {
  if (running_since_) {
    clock_ += now - *running_since_;
    running_since_ = now;
  }
}

void resequencer_core::admit(packed_batch batch, completion then, instant now) {
  advance(now);
  const auto held =
      std::make_shared<input_batch>(input_batch{after_interceptors(std::move(batch), true), {}, std::move(then)});
  for (auto rest = held->batch.records->bytes(); !rest.empty();)
    held->records.push_back(record_block::read(rest));
  held->batch.shares_offsets = held->batch.shares_offsets || held->batch.records->repeats_offsets();
  ack_states_.insert(held->batch.ack_state);
  std::vector<item> items;
  if (!held->batch.ack_state->is_stale())
    for (auto& key : rule_.read(held->batch))
      items.push_back({held, std::move(key)});
  held->open += items.size();
  if (!rule_.is_before)
    take_numbered(std::exchange(items, {}), held->batch);
  for (auto& next : items) {
    collected_due_ = std::min(collected_due_, clock_ + options_.timeout);
    collected_.push_back(std::move(next));
    if (collected_.size() >= size_)
      sort_collected();
  }
  held->close(1);
}

/// A record that is delivered again, or whose partition starts anew, may never have been handled. So such a record
/// never counts as late.
void resequencer_core::take_numbered(std::vector<item> items, const packed_batch& batch) {
  auto& seen = seen_[batch.source];
  const bool starts_anew = std::exchange(seen.epoch, batch.epoch) != batch.epoch;
  std::size_t dropped = 0;
  for (auto& next : items) {
    const auto at = next.from->records[next.key.index].offset;
    const auto number = next.key.number;
    if (numbered_.is_late(number) && (starts_anew || at <= seen.last))
      numbered_.restart();
    if (!numbered_.is_late(number) || options_.on_late == on_late::pass) {
      numbered_.add(number, std::move(next), clock_);
      continue;
    }
    if (options_.on_late == on_late::reject)
      batch.ack_state->note({at, failure_cause::rejected, fmt::format("its sequence number {} is late", number)});
    else
      ++dropped;
    next.from->close(1);
  }
  seen.last = std::max(seen.last, batch.records->last());
  if (dropped > 0)
    logger{options_.logger}.warn(
        fmt::format("the resequencer has dropped {} late records of {}", dropped, to_string(batch.source)));
}

void resequencer_core::sort_collected() {
  collected_due_ = never;
  const auto unsorted = std::exchange(collected_, {});
  std::vector<std::size_t> order(unsorted.size()); // Indices, because a sort that throws may lose or double items.
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::string thrown;
  try {
    std::ranges::stable_sort(order, [&](std::size_t left, std::size_t right) {
      return rule_.is_before(unsorted[options_.reverse ? right : left].key,
                             unsorted[options_.reverse ? left : right].key);
    });
  } catch (const std::exception& problem) {
    thrown = std::string{"the comparator threw: "} + problem.what();
  } catch (...) {
    thrown = "the comparator threw something that is no std::exception";
  }
  if (!thrown.empty()) {
    for (const auto& next : unsorted) // `errc::stopped` tells the sender that no single record is at fault.
      next.from->close(1, fail(errc::stopped, thrown));
    return;
  }
  std::vector<item> sorted;
  sorted.reserve(order.size());
  for (const auto index : order)
    sorted.push_back(unsorted[index]);
  send(sorted);
}

void resequencer_core::send(const std::vector<item>& released) {
  for (auto next = released.begin(); next != released.end();) {
    const auto from = next->from;
    const auto& notes = *from->batch.ack_state;
    record_block run;
    std::size_t hidden = 0;
    for (; next != released.end() && next->from == from && from->records[next->key.index].offset >= run.last();
         ++next) {
      if (const auto& raw = from->records[next->key.index];
          from->then && !notes.is_stale() && raw.offset < notes.limit())
        run.append(raw);
      else
        ++hidden; // The sender delivers this record again.
    }
    if (const auto count = run.size(); count > 0) {
      auto batch = from->batch;
      batch.records = std::make_shared<record_block>(std::move(run));
      sink_(std::move(batch), [from, count](const expected<void>& outcome) { from->close(count, outcome); });
    }
    from->close(hidden);
  }
}

void resequencer_core::flush() {
  std::vector<item> released;
  numbered_.flush(released);
  send(released);
  sort_collected();
  ack_states_.clear();
}

instant resequencer_core::step(instant now, bool is_busy) {
  constexpr milliseconds recall_period{50};
  advance(now);
  running_since_ = is_busy ? std::nullopt : std::optional{now};
  std::vector<item> released;
  const auto gap_due = numbered_.step(clock_, released);
  send(released);
  if (clock_ >= collected_due_)
    sort_collected();
  std::erase_if(ack_states_, [](const auto& next) { return next.use_count() == 1 || next->is_stale(); });
  if (std::ranges::any_of(ack_states_, [](const auto& next) { return next->is_recalled(); }))
    flush();
  const auto due = std::min(gap_due, collected_due_);
  if (due == never) {
    ack_states_.clear();
    return never;
  }
  return now + (is_busy ? recall_period : std::min<instant::duration>(due - clock_, recall_period));
}

} // namespace weir::detail
