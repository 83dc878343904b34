// SPDX-License-Identifier: Apache-2.0
// A real dispatcher against an actor's mailbox, in virtual time.
#include "support/noted_dispatcher.hpp"

#include <weir/protocol/batch.hpp>

#include <deque>
#include <random>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

using record_id = std::pair<std::int32_t, std::int64_t>;

/// What a record does to the actor that handles it.
enum class harm : std::uint8_t { none, retry, fail_batch, kill };

dispatch_rules choose_receiver_rules(unsigned seed) {
  std::mt19937 random{seed};
  auto rules = small_rules();
  rules.budget = 1'000'000;
  rules.batch_size = 1 + random() % 6;
  rules.max_in_flight = 1 + random() % 4;
  rules.ack_timeout = 500ms;
  rules.policy = {.dead_letters_rejected = true, .max_attempts = 1 + static_cast<std::int64_t>(random() % 3)};
  return rules;
}

/// One actor, which takes a record at a time from the first batch of its mailbox. A new one follows if it is killed.
class mailbox_history : noted_dispatcher {
public:
  static constexpr std::int64_t records_each = 12;

  explicit mailbox_history(unsigned seed)
      : noted_dispatcher{choose_receiver_rules(seed)}, partitions{1 + static_cast<std::int32_t>(seed % 16)},
        random_{~seed} {}

  /// Returns whether all partitions have finished.
  bool run(milliseconds slowest) {
    records.add_receiver(receiver_);
    for (std::int32_t number = 0; number < partitions; ++number)
      records.open(partition(number), {0}, offset{records_each});
    for (int step = 0; step < 200'000 && !records.is_finished(); ++step) {
      now += 25ms;
      fetch(static_cast<std::int32_t>(random_() % static_cast<unsigned>(partitions)),
            1 + static_cast<std::int64_t>(random_() % 6));
      for (const auto& batch : std::exchange(letters_, {}))
        records.confirm_dead_letters(batch, now);
      records.step(now);
      if (now >= busy_until_ && work())
        busy_until_ = now + milliseconds{random_() % static_cast<std::uint64_t>(slowest.count() + 1)};
    }
    return records.is_finished();
  }

  std::int32_t partitions;
  std::map<record_id, harm> harms;
  std::map<record_id, int> handled;
  std::multiset<record_id> dead_letters;
  std::size_t batches_failed = 0;

private:
  using text_batch = batch<std::string, std::string>;

  struct message {
    request_id number{};
    text_batch content;
  };

  void deliver(receiver_id /*receiver*/, request_id number, const packed_batch& packed) override {
    packed.progress->watch([is_alive = is_alive_] { return *is_alive; });
    auto& next = mailbox_.emplace_back(message{number, {packed, nullptr}});
    batch_access::packed(next.content).guard.arm(packed.progress);
  }

  void settled(const topic_partition& /*source*/, const settlement& result) override {
    batches_failed += result.failed_record ? 1U : 0U;
    for (const auto& letters : result.dead_lettered)
      note_letters(letters);
  }

  void note_letters(const dead_letter_batch& letters) {
    for (const auto& cause : letters.causes)
      dead_letters.emplace(letters.batch.source.partition, cause.at.value);
    letters_.push_back(letters);
  }

  /// Ends the record in hand, and takes the next. Returns whether there is one.
  bool work() {
    if (mailbox_.empty())
      return false;
    const auto& first = mailbox_.front().content;
    if (position_ == first.end()) {
      position_ = first.is_stale() ? text_batch::iterator{} : first.begin();
    } else {
      const record_id id{position_->partition, position_->offset.value};
      ++handled[id];
      const auto effect = harms.contains(id) ? harms.at(id) : harm::none;
      if (effect == harm::kill || effect == harm::fail_batch) {
        effect == harm::kill ? kill() : reply("it fails");
        return false;
      }
      if (effect == harm::retry)
        first.answer(position_->offset, verdict::retry("it fails"));
      ++position_;
    }
    if (position_ != first.end())
      return true;
    reply(std::nullopt);
    return false;
  }

  void reply(const std::optional<std::string>& failure) {
    const auto number = mailbox_.front().number;
    position_ = {};
    mailbox_.pop_front();
    records.answer(number, failure, now);
  }

  void kill() {
    *std::exchange(is_alive_, std::make_shared<bool>(true)) = false;
    position_ = {};
    mailbox_.clear();
    records.remove_receiver(receiver_, "it has ended", now);
    records.add_receiver(receiver_ = receiver_id{static_cast<std::uint64_t>(receiver_) + 1});
  }

  std::mt19937 random_;
  receiver_id receiver_{1};
  std::shared_ptr<bool> is_alive_ = std::make_shared<bool>(true);
  std::deque<message> mailbox_;
  text_batch::iterator position_;
  instant busy_until_;
  std::vector<dead_letter_batch> letters_;
};

/// From no time at all to several times `ack_timeout`, for one record.
milliseconds slowest_for(unsigned seed) {
  return std::array{0ms, 100ms, 600ms, 3000ms}.at(seed / 16 % 4);
}

} // namespace

BOOST_AUTO_TEST_SUITE(receiver_properties)

BOOST_AUTO_TEST_CASE(a_healthy_receiver_of_any_speed_finishes_with_each_record_once) {
  for (unsigned seed = 0; seed < 128; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    mailbox_history history{seed};
    BOOST_REQUIRE(history.run(slowest_for(seed)));
    BOOST_TEST(std::ssize(history.handled) == history.partitions * mailbox_history::records_each);
    BOOST_TEST(std::ranges::all_of(history.handled, [](const auto& entry) { return entry.second == 1; }));
    BOOST_TEST(history.batches_failed == 0U);
  }
}

BOOST_AUTO_TEST_CASE(a_record_becomes_a_dead_letter_only_by_its_own_failures) {
  for (unsigned seed = 0; seed < 128; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    mailbox_history history{seed};
    std::mt19937 random{seed};
    for (auto count = 1 + random() % 4; count > 0; --count)
      history.harms[{random() % static_cast<unsigned>(history.partitions), random() % mailbox_history::records_each}] =
          static_cast<harm>(1 + random() % 3);
    BOOST_REQUIRE(history.run(slowest_for(seed)));
    BOOST_TEST(std::ssize(history.handled) == history.partitions * mailbox_history::records_each);
    for (const auto& letter : history.dead_letters)
      BOOST_TEST(history.harms.contains(letter), "t[" << letter.first << "] at " << letter.second);
    for (const auto& [id, effect] : history.harms) {
      BOOST_TEST(history.dead_letters.contains(id));
      BOOST_TEST(history.handled[id] >= choose_receiver_rules(seed).policy.max_attempts);
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
