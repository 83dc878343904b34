// SPDX-License-Identifier: Apache-2.0
#include "support/blocks.hpp"

#include <weir/runtime/network/frame.hpp>
#include <weir/runtime/pool/pool_wire.hpp>
#include <weir/runtime/region/region_wire.hpp>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

packed_batch some_batch() {
  return {{"t", 1}, epoch{2}, 3, std::make_shared<record_block>(block_of({4, 4, 6})), {}, true};
}

/// Also checks that no shorter or longer form is taken.
template <class Pack, class Unpack, class T>
T across(Pack pack, Unpack unpack, const T& value) {
  const auto bytes = pack(value);
  for (std::size_t size = 0; size < bytes.size(); ++size)
    BOOST_REQUIRE(!unpack(bytes.substr(0, size)));
  BOOST_CHECK(!unpack(bytes + '\0'));
  return must(unpack(bytes));
}

template <class Content>
Content in_envelope(Content content) {
  const auto back =
      across(pack_envelope, unpack_envelope, envelope{region_epoch{1}, {2, 3}, {4, 5}, std::move(content)});
  BOOST_CHECK(back.epoch == region_epoch{1} && back.from == (task_id{2, 3}) && back.to == (task_id{4, 5}));
  return std::get<Content>(back.content);
}

bool is_same_failure(const record_failure& a, const record_failure& b) {
  return std::tie(a.at, a.cause, a.reason, a.attempts, a.wait) == std::tie(b.at, b.cause, b.reason, b.attempts, b.wait);
}

} // namespace

BOOST_AUTO_TEST_SUITE(node_wire)

BOOST_AUTO_TEST_CASE(a_frame_has_fixed_bytes) {
  const std::string bytes{"\4\5\2\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0ab", 20};
  BOOST_TEST(pack_frame({frame_kind::payload, 2, 3, "ab"}) == bytes);
  const auto back = must(unpack_frame(bytes));
  BOOST_CHECK(back.kind == frame_kind::payload && back.session == 2 && back.number == 3 && back.body == "ab");
  BOOST_TEST(fails_with(unpack_frame(bytes.substr(0, 17)), errc::unreadable_data, "damaged"));
}

BOOST_AUTO_TEST_CASE(work_requests_and_results_keep_their_fields) {
  const auto order =
      across(pack_work_order, unpack_work_order, work_order{{{1, true, true, true, 2, {some_batch()}}}, {3}, {4}});
  BOOST_CHECK(order.withdrawn.at(0) == 3 && order.stopped.at(0) == 4);
  const auto& work = order.requests.at(0);
  BOOST_CHECK(work.id == 1 && work.attempt == 2 && work.keeps_failed && work.keeps_malformed && work.keeps_rejected &&
              to_wire(work.sub_batches.at(0)) == to_wire(some_batch()));
  const record_failure cause{{1}, failure_cause::rejected, "why", 2, 3s};
  const auto report = across(pack_work_report, unpack_work_report,
                             work_report{{{1, {{{cause}, cause, block_of({0, 0})}}, 2, 3, 4}}, true});
  const auto& result = report.results.at(0);
  BOOST_CHECK(report.is_leaving && result.calls == 2 && result.micros == 3 && result.queued_micros == 4);
  const auto& sub_batch = result.sub_batches.at(0);
  BOOST_CHECK(result.id == 1 && is_same_failure(sub_batch.left_out.at(0), cause) &&
              is_same_failure(sub_batch.failed_record.value(), cause) && sub_batch.derived.size() == 2);
}

BOOST_AUTO_TEST_CASE(envelopes_keep_their_fields) {
  const offset_map places{{{"t", 1}, {2}}};
  const auto entries = std::make_shared<entry_list>();
  entries->add({"a", "s"});
  entries->add({"b", std::nullopt});
  entries->growth = -5;
  const stage_states states{{{"t", 1}, entries}};
  const auto is_same = [&entries](const stage_states& other) {
    return other.at({"t", 1})->bytes() == entries->bytes() && other.at({"t", 1})->growth == -5;
  };
  const auto batch = in_envelope(edge_batch{1, some_batch()});
  BOOST_CHECK(batch.sequence == 1 && to_wire(batch.batch) == to_wire(some_batch()));
  const auto ack = in_envelope(edge_ack{1, {{{2}, failure_cause::malformed, "why"}}, false});
  BOOST_CHECK(ack.sequence == 1 && !ack.is_final && ack.notes.at(0).reason == "why");
  const auto marker = in_envelope(barrier{1, 2, places, {{{"t", 1}, {{3, 4}, {5, 6}}}}});
  BOOST_CHECK((marker.steps.at({"t", 1}).base == state_id{3, 4} && marker.steps.at({"t", 1}).next == state_id{5, 6}));
  BOOST_CHECK(marker.sequence == 1 && marker.round == 2 && marker.offsets == places);
  const auto captured = in_envelope(captured_state{1, states});
  BOOST_CHECK(captured.round == 1 && is_same(captured.changed));
  const auto [round, content, shape, keeps, wanted, timed] =
      in_envelope(restore_request{1,
                                  {true, {{"u", 2}}, places, 6},
                                  {3, {{"n", stage_scope::shared, {4}, 5, true, false, true, stage_id{7}}}},
                                  true,
                                  {{{"t", 1}, {8, 9}}}});
  BOOST_CHECK(round == 1 && keeps && content.is_whole && content.dropped.at(0).topic == "u" &&
              content.offsets == places && wanted.at({"t", 1}).depth == 9 && content.memory == 6);
  const auto& only = shape.stages.at(0);
  BOOST_CHECK(shape.key_groups == 3 && only.stored_name() == "n/shared" && only.inputs.at(0) == 4 &&
              only.workers == 5 && only.is_output && only.is_remote && only.state == stage_id{7});
  const auto restored = in_envelope(restored_state{1, {{"u", 2}}});
  BOOST_CHECK(restored.round == 1 && restored.lacking.at(0).partition == 2);
  const auto page = in_envelope(state_page{1, {"t", 1}, entries, true});
  BOOST_CHECK(page.round == 1 && page.is_last && is_same({{page.source, page.entries}}));
  const auto problem = in_envelope(fault{{errc::fenced, "why"}, failure_class::lasting, {{{"t", 1}, {2}}}, true, 3s});
  BOOST_CHECK(problem.wait == 3s && problem.reason.code == errc::fenced && problem.reason.message == "why" &&
              problem.kind == failure_class::lasting && problem.place->at.value == 2 && problem.is_exact);
}

BOOST_AUTO_TEST_CASE(an_oversized_batch_is_refused) {
  BOOST_TEST(fails_with(from_wire(std::string(max_wire_bytes + 1, '\1')), errc::unreadable_data, "more than 256 MiB"));
}

BOOST_AUTO_TEST_SUITE_END()
