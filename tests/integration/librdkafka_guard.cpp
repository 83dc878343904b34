// SPDX-License-Identifier: Apache-2.0
// CTest adds this suite to each one that it repeats on librdkafka's fetcher, which would pass on the direct one too.
#include "support/fixture.hpp"

using namespace weir;
using namespace weir::test;

BOOST_FIXTURE_TEST_SUITE(librdkafka_guard, fixture, *boost::unit_test::disabled())

BOOST_AUTO_TEST_CASE(the_consumers_of_the_fixture_fetch_through_librdkafka) {
  make_topic(1, 1);
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(receiver.count() == 1);
  BOOST_TEST(consumer.status().fetcher == "librdkafka");
}

BOOST_AUTO_TEST_SUITE_END()
