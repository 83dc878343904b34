// SPDX-License-Identifier: Apache-2.0
// What an actor's message set lets through, and what it refuses at compile time.
#include <weir/actors/detail/blocking_request.hpp>
#include <weir/actors/detail/continuation.hpp>
#include <weir/actors/detail/owed_reply.hpp>
#include <weir/actors/detail/spawn_actor.hpp>

#include <boost/test/unit_test.hpp>

using namespace weir;
using namespace weir::detail;

namespace {

struct add_amount {
  std::unique_ptr<std::int32_t> amount;
};

struct read_total {};

using adder_ref = actor_ref<add_amount, read_total, stop_request>;

class adder_state {
public:
  explicit adder_state(adder_ref::self_type self) : self_{self} {}

  void handle(const add_amount& request) { total_ += *request.amount; }
  void handle(read_total /*request*/) { owed_reply{self_}.deliver(total_); }
  void handle(const stop_request& /*request*/) { self_->quit(); }

private:
  caf::event_based_actor* self_;
  std::int32_t total_ = 0;
};

template <class Ref, class Message>
concept can_send = requires(Ref target, Message message) { target.send(std::move(message)); };

static_assert(can_send<adder_ref, add_amount> && can_send<adder_ref, stop_request>);
static_assert(!can_send<adder_ref, continuation> && !can_send<adder_ref, commit_request>);
static_assert(has_handler<adder_state, read_total> && !has_handler<adder_state, continuation>);
static_assert(has_type_id<stop_request> && !has_type_id<read_total>);
static_assert(std::is_convertible_v<adder_ref, actor_ref<read_total>>);
static_assert(!std::is_constructible_v<adder_ref, actor_ref<read_total>>);
static_assert(!std::is_convertible_v<caf::actor, adder_ref>);
static_assert(!std::is_convertible_v<adder_ref::self_type, self_ref<continuation>>);

// Type ids cross the wire, so a type in the middle of the block must not move the later ones.
static_assert(caf::type_id<local_message>::value == caf::id_block::weir::begin + 2);
static_assert(caf::type_id<set_weights_request>::value == caf::id_block::weir::begin + 98);

struct adder_fixture {
  static caf::actor_system_config& prepare(caf::actor_system_config& target) {
    register_types(target);
    return target;
  }

  [[nodiscard]] std::int32_t total() const { return ask_and_wait<std::int32_t>(adder, read_total{}, "ended").value(); }

  caf::actor_system_config config;
  caf::actor_system system{prepare(config)};
  adder_ref adder = spawn_actor<adder_ref, adder_state>(system);
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(message_sets, adder_fixture)

BOOST_AUTO_TEST_CASE(each_message_reaches_its_own_handler) {
  adder.send(add_amount{std::make_unique<std::int32_t>(2)});
  weak_actor_ref<add_amount>{adder}.send(add_amount{std::make_unique<std::int32_t>(3)});
  BOOST_TEST(total() == 5);
  BOOST_CHECK(ask_and_wait<void>(adder, stop_request{}, "ended"));
  BOOST_CHECK(!ask_and_wait<std::int32_t>(adder, read_total{}, "ended"));
}

BOOST_AUTO_TEST_CASE(an_empty_local_message_is_ignored) {
  seam::send_anonymously(adder.actor(), local_message{});
  BOOST_TEST(total() == 0);
}

BOOST_AUTO_TEST_SUITE_END()
