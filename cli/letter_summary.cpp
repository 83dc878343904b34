// SPDX-License-Identifier: Apache-2.0
#include "letter_summary.hpp"

#include <weir/config/detail/time_or_age.hpp>
#include <weir/runtime/redrive/letter_choice.hpp>

#include <algorithm>

namespace weir::cli {

void letter_summary::tally::add(const raw_message& letter, bool is_waiting) {
  if (letters++ == 0 || (is_waiting && waiting == 0))
    example = detail::letter_address(letter);
  waiting += is_waiting ? 1 : 0;
  if (const auto time = letter.timestamp) {
    oldest = std::min(oldest.value_or(*time), *time);
    newest = std::max(newest.value_or(*time), *time);
  }
}

void letter_summary::add(const raw_message& letter, bool is_waiting) {
  const auto origin = detail::origin_of(letter);
  if (!origin) {
    foreign_.add(letter, is_waiting);
    return;
  }
  is_waiting = is_waiting && origin->may_redrive;
  const std::tuple kind{origin->source.topic, detail::without_numbers(origin->reason), origin->may_redrive};
  if (kinds_.size() == max_kinds && !kinds_.contains(kind)) {
    beyond_limit_.add(letter, is_waiting);
    return;
  }
  auto& [all, each] = kinds_[kind];
  all.add(letter, is_waiting);
  if (each.size() <= max_variants)
    each[origin->reason].add(letter, is_waiting);
}

listing letter_summary::to_listing(bool shows_waiting) const {
  struct row {
    cell source;
    cell reason;
    const tally* counted;
    bool is_no_redrive = false;
  };
  std::vector<row> rows;
  for (const auto& [kind, reasons] : kinds_) {
    const auto& [source, shape, may_redrive] = kind;
    if (reasons.each.size() > max_variants)
      rows.push_back({cell::text(source), cell::text(shape), &reasons.all, !may_redrive});
    else
      for (const auto& [reason, counted] : reasons.each)
        rows.push_back({cell::text(source), cell::text(reason), &counted, !may_redrive});
  }
  if (beyond_limit_.letters > 0)
    rows.push_back({{}, cell::text("(further reasons)"), &beyond_limit_});
  if (foreign_.letters > 0)
    rows.push_back({{}, cell{}.shown_as("(no dead letter of Weir's)"), &foreign_});
  std::ranges::stable_sort(rows, std::greater{}, [](const row& next) { return next.counted->letters; });

  listing listed{{{"source", "SOURCE"},
                  {"letters", "LETTERS"},
                  shows_waiting ? column{"waiting", "WAITING"} : column{},
                  {"", "OLDEST"},
                  {"", "NEWEST"},
                  {"oldestTimestamp", ""},
                  {"newestTimestamp", ""},
                  {"example", ""},
                  {"noRedrive", ""},
                  {"reason", "REASON"}}};
  const auto age = [now = detail::present_time()](std::optional<timestamp> time) {
    return time ? cell::duration(now - std::min(*time, now)) : cell{};
  };
  for (const auto& [source, reason, counted, is_no_redrive] : rows)
    listed.rows.push_back({source, cell::number(counted->letters), cell::number(counted->waiting), age(counted->oldest),
                           age(counted->newest), cell::time(counted->oldest), cell::time(counted->newest),
                           cell::text(counted->example), cell::flag(is_no_redrive),
                           is_no_redrive ? reason.shown_as("(no redrive) " + reason.shown()) : reason});
  return listed;
}

std::set<std::string> letter_summary::sources() const {
  std::set<std::string> topics;
  for (const auto& [kind, reasons] : kinds_)
    topics.insert(std::get<0>(kind));
  return topics;
}

} // namespace weir::cli
