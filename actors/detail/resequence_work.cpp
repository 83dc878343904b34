// SPDX-License-Identifier: Apache-2.0

#include <weir/actors/detail/resequence_work.hpp>

#include <weir/runtime/region/holding_work.hpp>
#include <weir/runtime/resequence/resequencer_core.hpp>

namespace weir::detail {
namespace {

class resequence_work final : public holding_work {
public:
  resequence_work(const resequence_options& options, sequence_rule rule)
      : core_{options, std::move(rule),
              [this](const packed_batch& run, completion then) { emit(run, [then = std::move(then)] { then({}); }); }} {
  }

  void handle(const packed_batch& batch, std::size_t /*input*/, answer<record_block> then) override {
    const auto finish = [then = std::move(then)](const expected<void>& outcome) {
      then(outcome ? or_fault<record_block>{} : tl::unexpected{fault{{errc::actor_failed, outcome.error().message}}});
    };
    core_.admit(batch, finish, std::chrono::steady_clock::now());
  }

  instant step(instant now, bool is_busy) override { return core_.step(now, is_busy); }

  void drain(answer<void> then) override {
    core_.flush();
    then({});
  }

  void capture(const offset_map& /*offsets*/, answer<stage_states> then) override { then({}); }
  void restore(restoration /*given*/, answer<void> then) override { then({}); }

private:
  resequencer_core core_;
};

} // namespace

std::unique_ptr<task_work> make_resequence_work(const resequence_options& options, sequence_rule rule) {
  return std::make_unique<resequence_work>(options, std::move(rule));
}

} // namespace weir::detail
