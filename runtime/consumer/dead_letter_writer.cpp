// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/dead_letter_writer.hpp>

#include <weir/runtime/producer/dead_letter.hpp>
#include <weir/runtime/producer/produce_request.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

void dead_letter_writer::write_dead_letter(const dead_letter_batch& letters) {
  context_->log.warn(fmt::format("{} record(s) of {} go to the dead-letter topic, the first at offset {}: {}",
                                 letters.causes.size(), to_string(letters.batch.source),
                                 letters.causes.front().at.value, letters.causes.front().reason));
  const auto open = std::make_shared<std::size_t>(letters.causes.size());
  const auto all = std::make_shared<const dead_letter_batch>(letters);
  for (const auto& cause : letters.causes)
    write({all, cause, open});
}

// NOLINTBEGIN(misc-no-recursion): each calls the other only later, from a reply or a timer.
void dead_letter_writer::write(const letter& next) {
  if (next.all->batch.ack_state->is_stale())
    problems_.erase(next.all->batch.source);
  else
    context_->port->produce(make_dead_letter(context_->options->dead_letter_topic, next.all->batch, next.cause),
                            [this, next](const expected<void>& outcome) { finish(next, outcome); });
}

void dead_letter_writer::finish(letter next, const expected<void>& outcome) {
  const auto& source = next.all->batch.source;
  const auto now = context_->now;
  if (outcome) {
    ++context_->counters.dead_letters;
    context_->counters.malformed += next.cause.cause == failure_cause::malformed ? 1U : 0U;
    if (--*next.open > 0)
      return;
    problems_.erase(source);
    context_->records->confirm_dead_letters(*next.all, now);
    return;
  }
  const auto problem = fmt::format("the dead letter of {} at offset {} failed: {}", to_string(source),
                                   next.cause.at.value, outcome.error().message);
  // The first refusal may be for another letter of the same batch. The producer then learns the topic's limits anew.
  if (is_refusal(outcome.error().code) && ++next.refusals > 1 && !next.all->batch.ack_state->is_stale()) {
    context_->fail_poller({outcome.error().code, problem +
                                                     ". The record is not committed; change the dead-letter topic so "
                                                     "that it takes the letter, and start again"},
                          true);
    return;
  }
  // Without `until_end`, the writer waits for the permission.
  if (outcome.error().code == errc::denied && context_->options->until_end) {
    context_->fail_poller({errc::denied, problem}, true);
    return;
  }
  if (problems_.insert_or_assign(source, problem).second)
    context_->log.warn(problem + "; trying again");
  const auto wait = rules_.wait(next.failures++, random_);
  retries_.add(now + wait, [this, next] { write(next); });
}
// NOLINTEND(misc-no-recursion)

std::string dead_letter_writer::problem(const topic_partition& source) const {
  const auto found = problems_.find(source);
  return found == problems_.end() ? "" : found->second;
}

} // namespace weir::detail
