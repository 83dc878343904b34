// SPDX-License-Identifier: Apache-2.0
// The mistakes in a stage's handler that do not compile.
#include <weir/actors/detail/stage_handler.hpp>

#include <weir/protocol/output.hpp>

#include <boost/test/unit_test.hpp>

namespace {

using counted = weir::record<std::string, std::int64_t>;
using counts = weir::output<std::string, std::int64_t>;

template <class Handler>
constexpr bool fits_stage(Handler /*handler*/) {
  return weir::detail::stage_handler<Handler, counted, counts, std::int64_t>;
}

template <class Handler>
constexpr bool keeps_state(Handler handler) {
  return fits_stage(handler) && weir::detail::takes_state_by_reference<Handler, counted, counts, std::int64_t>;
}

struct without_codec {};

} // namespace

BOOST_AUTO_TEST_SUITE(stage_handlers)

BOOST_AUTO_TEST_CASE(state_by_reference_is_accepted_in_every_spelling) {
  static_assert(keeps_state([](const counted&, std::int64_t& total) { ++total; }));
  static_assert(keeps_state(+[](const counted&, std::int64_t& total, counts&) { ++total; }));
  static_assert(keeps_state([](const auto&, auto& total, auto&) { ++total; }));
  static_assert(keeps_state([](auto&&, auto&& total) mutable { ++total; }));
  static_assert(keeps_state([](const auto& next, std::int64_t& total, auto& out) { out.emit(next.key, total); }));
}

BOOST_AUTO_TEST_CASE(a_copy_of_the_state_is_refused_in_every_spelling) {
  static_assert(!keeps_state([](const counted&, std::int64_t) {}));
  static_assert(!keeps_state(+[](const counted&, std::int64_t, counts&) {}));
  static_assert(!keeps_state([](const counted&, double) {}));
  static_assert(!keeps_state([](const counted&, const std::int64_t&) {}));
  static_assert(!keeps_state([](const auto&, std::int64_t, auto&) {}));
  static_assert(!keeps_state([](const auto&, auto) {}));
  static_assert(!keeps_state([](const counted&, auto, auto&) mutable {}));
}

BOOST_AUTO_TEST_CASE(other_types_of_record_state_or_output_and_a_missing_codec_are_refused) {
  static_assert(!fits_stage([](const weir::record<std::string, std::string>&, std::int64_t&) {}));
  static_assert(!fits_stage([](const counted&, std::int32_t&) {}));
  static_assert(!fits_stage([](const counted&) {}));
  static_assert(!fits_stage([](const counted&, std::int64_t&, weir::output<std::string, double>&) {}));
  static_assert(!weir::detail::has_codec<without_codec>);
}

BOOST_AUTO_TEST_CASE(a_result_that_says_nothing_about_the_record_is_found) {
  const auto is_ignored = []<class Handler>(Handler /*handler*/) {
    return weir::detail::stage_result_is_ignored<Handler, counts, const counted, std::int64_t>;
  };
  BOOST_TEST(is_ignored([](const counted&, std::int64_t& total) { return ++total > 0; }));
  BOOST_TEST(!is_ignored([](const counted&, std::int64_t&, counts&) { return weir::expected<void>{}; }));
}

BOOST_AUTO_TEST_SUITE_END()
