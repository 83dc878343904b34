// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "timed/scenario.hpp"

#include <memory>

namespace weir::test::timed {

/// What one call of a stage gives.
struct stage_output {
  std::vector<entry> results;
  std::vector<entry> late;
  std::vector<entry> other_late;
};

/// A stage of one task in the model. It keeps plain lists and searches them whole. Apart from the application's, it has
/// no timers: it is told of every millisecond, and looks for what ends then.
class model_stage {
public:
  explicit model_stage(const stage_plan& plan) : plan_{plan} {}
  virtual ~model_stage() = default;

  /// `watermark` is the stage's own, which the stages before it have lowered.
  virtual void take(const entry& next, std::int64_t watermark, stage_output& out) = 0;

  /// Takes a record of a join's table or second stream.
  virtual void take_other(const entry& /*next*/, std::int64_t /*watermark*/, stage_output& /*out*/) {}

  /// The stage's watermark has risen by 1 ms.
  virtual void tick(std::int64_t /*watermark*/, stage_output& /*out*/) {}

  /// How far it lowers the watermark of the stages after it.
  [[nodiscard]] virtual std::int64_t holds_back() const { return 0; }

protected:
  const stage_plan& plan_;
};

std::unique_ptr<model_stage> make_model_stage(const stage_plan& plan);
std::unique_ptr<model_stage> make_model_join(const stage_plan& plan);

} // namespace weir::test::timed
