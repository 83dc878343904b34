// SPDX-License-Identifier: Apache-2.0
#define BOOST_TEST_MODULE weir
#include <boost/test/unit_test.hpp>

#include <iostream>

namespace {

/// Names each case as it starts, so that the output of a program that CTest had to end shows where it hung.
struct case_names : boost::unit_test::global_configuration {
  void test_unit_start(const boost::unit_test::test_unit& unit) override {
    if (unit.p_type == boost::unit_test::TUT_CASE)
      std::cerr << "Case " << unit.full_name() << '\n';
  }
};

case_names names; // It registers itself.

} // namespace
