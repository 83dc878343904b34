// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/avro/bound.hpp>
#include <weir/runtime/avro/limits.hpp>
#include <weir/runtime/avro/refusal.hpp>

#include <algorithm>

/// The rules of schema resolution. To write a type in another schema, its own one takes the writer's part.
namespace weir::detail::avro {

/// In reading, only the reader's aliases count. In writing, either schema may be the newer one.
enum class direction : std::uint8_t { reading, writing };

/// Throws a `refusal` unless values of `from` can become values of `to`. It does not look at their parts.
void check_types_match(const node& from, const node& to, direction way);

/// Gives the branch of the union `to` that takes values of `from`, or throws a `refusal`.
std::size_t branch_for(const node& from, const node& to, direction way);

/// Gives for each field of `from` its position in `to`, if it has one.
std::vector<std::optional<std::size_t>> match_fields(const node& from, const node& to, direction way);

// NOLINTBEGIN(misc-no-recursion): `max_plan_depth` bounds it.
/// Makes one step for each pair of types, so that a type inside itself leads back to its step. A pair that does not
/// fit becomes a step with a `problem`, which fails only the values that reach it.
template <class Step>
class step_table {
public:
  explicit step_table(std::deque<Step>& steps) : steps_{&steps} {}

  Step& add(Step step) { return steps_->emplace_back(std::move(step)); }

  template <class Fill>
  const Step* find_or_make(const node& other, const bound& own, const Fill& fill) {
    auto& known = known_[{&other, &own}];
    if (known)
      return known;
    auto& step = add({});
    known = &step;
    ++depth_;
    try {
      if (depth_ > max_plan_depth)
        refuse_resolution("its types are nested more than " + std::to_string(max_plan_depth) + " levels deep");
      fill(step);
    } catch (const refusal& problem) {
      step = Step{.problem = problem};
    }
    --depth_;
    return &step;
  }

  /// Passes on the problem of a step that every value reaches.
  static const Step* required(const Step* step) {
    if (step->problem)
      throw refusal{*step->problem};
    return step;
  }

  /// Passes on a problem if no branch fits. That of null says least about the cause.
  static void require_any(const std::vector<const Step*>& branches, bool starts_with_null) {
    if (!branches.empty() && std::ranges::all_of(branches, [](const Step* step) { return step->problem.has_value(); }))
      required(branches[starts_with_null && branches.size() > 1 ? 1 : 0]);
  }

private:
  std::deque<Step>* steps_;
  std::map<std::pair<const node*, const bound*>, const Step*> known_;
  std::size_t depth_ = 0;
};
// NOLINTEND(misc-no-recursion)

} // namespace weir::detail::avro
