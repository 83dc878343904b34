// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/next_stage.hpp>

namespace weir::detail {

void next_stage::attach(const caf::actor& next, batch_wrapper wrap) {
  next_ = next;
  wrap_ = std::move(wrap);
  heard_.reset();
  passed_ = sent_;
  seam::monitor(self_, next, [this](const caf::actor_addr& address, const caf::error&) {
    if (next_ && address == next_.address())
      next_ = nullptr;
    after_reply_();
  });
  flush();
}

void next_stage::follow(const errand_message& message) {
  if (const auto* added = errand_as<attach_receivers>(message))
    attach(added->receivers.front(), added->wrap);
  if (auto* news = errand_as<pool_news>(message)) {
    passed_ = news->wants_more ? sent_ : passed_;
    heard_ = std::move(*news);
  }
}

void next_stage::hand_on(packed_batch derived, completion reply) {
  if (derived.records->empty())
    reply({});
  else
    waiting_.emplace_back(std::move(derived), std::move(reply));
  flush();
}

bool next_stage::flush() {
  for (; !waiting_.empty(); waiting_.pop_front()) {
    const auto& [batch, reply] = waiting_.front();
    if (!next_ && batch.receipt->is_recalled())
      batch.receipt->note({batch.records->first(), halt_cause::deferred, {}});
    if (batch.receipt->is_stale() || batch.records->first() >= batch.receipt->limit()) {
      reply({});
      continue;
    }
    if (!next_)
      return true;
    const auto finish = [this, owed = reply, number = ++sent_](const expected<void>& outcome) {
      owed(outcome);
      passed_ = std::max(passed_, number);
      after_reply_();
    };
    const auto on_error = [this, finish](const caf::error& reason) {
      auto cause = from_caf(self_->system(), reason);
      if (reason == caf::sec::request_timeout)
        cause.message = "it did not reply within work_timeout";
      finish(seam::is_reply<delivery_report>(reason)
                 ? expected<void>{}
                 : fail(cause.code, "the " + owner_ + "'s next stage failed: " + cause.message));
    };
    auto request = wrap_(batch);
    if (request.match_elements<packed_batch>()) // Weir's stages keep their own deadlines.
      seam::request(self_, next_, caf::infinite, std::move(request)).then([finish] { finish({}); }, on_error);
    else
      seam::request(self_, next_, timeout_, std::move(request)).then([finish] { finish({}); }, on_error);
  }
  return false;
}

pool_news next_stage::news() const {
  constexpr std::uint64_t most_in_mailbox = 8;
  auto news = heard_.value_or(pool_news{});
  news.wants_more = waiting_.empty() && sent_ - passed_ < most_in_mailbox;
  if (!waiting_.empty())
    news.problem = "the " + owner_ + "'s output has no next stage; give it one with deliver_to";
  return news;
}

} // namespace weir::detail
