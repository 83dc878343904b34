// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/avro/write_plan.hpp>

#include <weir/runtime/avro/json.hpp>
#include <weir/runtime/avro/resolution.hpp>
#include <weir/runtime/avro/wire.hpp>

namespace weir::detail::avro {

namespace {

// NOLINTBEGIN(misc-no-recursion): `step_table` bounds it.
class write_planner {
public:
  explicit write_planner(write_plan& into) : table_{into.steps} {}

  const write_step* plan_required(const bound& own, const node& target) { return table::required(plan(own, target)); }

private:
  using table = step_table<write_step>;

  const write_step* plan(const bound& own, const node& target) {
    return table_.find_or_make(target, own, [&](write_step& step) {
      if (own.is_indirect) {
        step = {.op = write_op::follow, .own = &own, .next = plan_required(*own.parts[0].value, target)};
      } else if (own.type->kind == type::choice) {
        plan_branches(step, own, target);
      } else if (target.kind == type::choice) {
        const auto index = branch_for(*own.type, target, direction::writing);
        step = {.op = write_op::constant, .next = plan_required(own, *target.branches[index])};
        output{step.bytes}.write_index(index);
      } else {
        plan_value(step, own, target);
      }
    });
  }

  void plan_branches(write_step& step, const bound& own, const node& target) {
    step = {.op = write_op::choice, .own = &own};
    for (const auto& branch : own.parts)
      if (branch.value)
        step.branches.push_back(plan(*branch.value, target));
    if (own.nullable)
      step.branches.push_back(plan(absent(), target));
    table::require_any(step.branches, own.nullable == nullptr && own.type->position_of("null") == 0U);
  }

  /// Stands for an empty optional or pointer.
  static const bound& absent() {
    static const auto& null = *new bound{new node{}, new shape{}};
    return null;
  }

  void plan_value(write_step& step, const bound& own, const node& target) {
    check_types_match(*own.type, target, direction::writing);
    step = {.op = write_op::value, .own = &own, .target = &target};
    if (target.kind == type::record)
      plan_fields(step, own, target);
    if (target.items)
      step.next = plan_required(*own.parts[0].value, *target.items);
    for (std::size_t i = 0; i < own.enumerators.size(); ++i) {
      step.symbols.resize(std::max(step.symbols.size(), own.enumerators[i] + 1));
      step.symbols[own.enumerators[i]] = target.position_of(own.type->symbols[i]);
    }
  }

  void plan_fields(write_step& step, const bound& own, const node& target) {
    const auto positions = match_fields(*own.type, target, direction::writing);
    step.fields.resize(target.fields.size());
    for (std::size_t i = 0; i < positions.size(); ++i) {
      in_field(own.type->fields[i].name, [&] {
        const auto position = positions[i];
        if (!position)
          refuse_resolution("that schema lacks it, so its value would be lost");
        step.fields[*position] = {plan_required(*own.parts[i].value, *target.fields[*position].type),
                                  own.parts[i].place};
      });
    }
    for (std::size_t i = 0; i < target.fields.size(); ++i) {
      const auto& wanted = target.fields[i];
      in_field(wanted.name, [&] {
        if (step.fields[i].step)
          return;
        if (!wanted.default_value)
          refuse_resolution("the type lacks it, and that schema has no default for it");
        step.fields[i].step =
            &table_.add({.op = write_op::constant, .bytes = encode_default(wanted, errc::schema_mismatch)});
      });
    }
  }

  table table_;
};
// NOLINTEND(misc-no-recursion)

} // namespace

expected<write_plan_ptr> plan_writing(binding_ptr source, schema_ptr target) try {
  auto made = std::make_shared<write_plan>();
  made->source = std::move(source);
  made->target = std::move(target);
  made->root = write_planner{*made}.plan_required(*made->source->root, *made->target->root);
  return made;
} catch (const refusal& problem) {
  return fail(problem.as_error(target_mismatch));
}

} // namespace weir::detail::avro
