// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/undertaker.hpp>

#include <weir/runtime/producer/dead_letter.hpp>
#include <weir/runtime/producer/shipment.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

void undertaker::bury(const burial& letters) {
  context_->log.warn(fmt::format("{} record(s) of {} go to the dead-letter topic, the first at offset {}: {}",
                                 letters.causes.size(), to_string(letters.batch.source),
                                 letters.causes.front().at.value, letters.causes.front().reason));
  const auto open = std::make_shared<std::size_t>(letters.causes.size());
  for (const auto& cause : letters.causes)
    write({letters.batch, cause, open});
}

// NOLINTBEGIN(misc-no-recursion): each calls the other only later, from a turn.
void undertaker::write(const letter& next) {
  if (next.batch.receipt->is_stale())
    problems_.erase(next.batch.source);
  else
    context_->port->produce(make_dead_letter(context_->options->dead_letter_topic, next.batch, next.cause),
                            [this, next](const expected<void>& outcome) { finish(next, outcome); });
}

void undertaker::finish(letter next, const expected<void>& outcome) {
  constexpr unsigned most_doublings = 7;
  const auto& source = next.batch.source;
  const auto now = std::chrono::steady_clock::now();
  if (outcome) {
    ++context_->counters.dead_letters;
    context_->counters.malformed += next.cause.cause == halt_cause::malformed ? 1U : 0U;
    if (--*next.open > 0)
      return;
    problems_.erase(source);
    context_->records->confirm_burial(next.batch, now);
    return;
  }
  const auto problem = fmt::format("the dead letter of {} at offset {} failed: {}", to_string(source),
                                   next.cause.at.value, outcome.error().message);
  // The first refusal may be for another letter of the same batch. The producer then learns the topic's limits anew.
  if (is_refusal(outcome.error().code) && ++next.refusals > 1 && !next.batch.receipt->is_stale()) {
    context_->give_up({outcome.error().code, problem + ". The record is not committed; change the dead-letter topic so "
                                                       "that it takes the letter, and start again"},
                      true);
    return;
  }
  if (outcome.error().code == errc::denied && context_->options->until_end) { // Otherwise it waits for the right.
    context_->give_up({errc::denied, problem}, true);
    return;
  }
  if (problems_.insert_or_assign(source, problem).second)
    context_->log.warn(problem + "; trying again");
  const auto wait = std::min<milliseconds>(context_->options->retry_backoff, std::chrono::days{1}) *
                    (1 << std::min(next.failures++, most_doublings));
  retries_.add(now + wait, [this, next] { write(next); });
}
// NOLINTEND(misc-no-recursion)

std::string undertaker::problem(const topic_partition& source) const {
  const auto found = problems_.find(source);
  return found == problems_.end() ? "" : found->second;
}

} // namespace weir::detail
