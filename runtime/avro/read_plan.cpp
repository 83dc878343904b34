// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/avro/read_plan.hpp>

#include <weir/runtime/avro/json.hpp>
#include <weir/runtime/avro/resolution.hpp>

namespace weir::detail::avro {

namespace {

read_op op_for_number(const node& written, const shape& held) {
  const bool is_wide = held.size == 8;
  if (written.kind == type::float64)
    return read_op::double_to_double;
  if (written.kind == type::float32)
    return is_wide ? read_op::float_to_double : read_op::float_to_float;
  if (held.kind == form::real)
    return is_wide ? read_op::integer_to_double : read_op::integer_to_float;
  if (written.kind == type::int64)
    return read_op::long_to_long;
  return is_wide ? read_op::int_to_long : read_op::int_to_int;
}

read_op op_for_reading(const node& written, const shape& held) {
  if (written.kind == type::enumeration)
    return read_op::symbol;
  switch (held.kind) {
    case form::nothing:
      return read_op::skip;
    case form::boolean:
      return read_op::boolean;
    case form::text:
      return read_op::text;
    case form::bytes:
      return read_op::bytes;
    case form::fixed:
    case form::duration:
      return read_op::fixed;
    case form::decimal:
      return read_op::decimal;
    case form::record:
      return read_op::record;
    case form::sequence:
      return read_op::array;
    case form::bits:
      return read_op::bits;
    case form::map:
      return read_op::map;
    default:
      return op_for_number(written, held);
  }
}

// NOLINTBEGIN(misc-no-recursion): `step_table` bounds it.
class read_planner {
public:
  explicit read_planner(read_plan& into) : table_{into.steps} {}

  const read_step* plan_required(const node& written, const bound& own) { return table::required(plan(written, own)); }

private:
  using table = step_table<read_step>;

  const read_step* plan(const node& written, const bound& own) {
    return table_.find_or_make(written, own, [&](read_step& step) {
      if (written.kind == type::choice) {
        step.op = read_op::choice;
        for (const auto* const branch : written.branches)
          step.branches.push_back(plan(*branch, own));
        table::require_any(step.branches, written.position_of("null") == 0U);
      } else if (own.is_indirect) {
        step = {.op = read_op::open, .next = plan_required(written, *own.parts[0].value), .held = own.held};
      } else if (own.type->kind == type::choice) {
        plan_branch(step, written, own);
      } else {
        plan_value(step, written, own);
      }
    });
  }

  void plan_branch(read_step& step, const node& written, const bound& own) {
    const auto& branch = own.parts[branch_for(written, *own.type, direction::reading)];
    if (!branch.value) {
      step = {.op = read_op::clear, .held = own.nullable};
      return;
    }
    if (!own.nullable && !own.variant) {
      step = {.op = read_op::forward, .next = plan_required(written, *branch.value)};
      return;
    }
    const auto* next = plan_required(written, *branch.value);
    if (own.nullable && own.variant)
      next = &table_.add({.op = read_op::open, .next = next, .held = own.variant, .index = branch.place});
    step = {
        .op = read_op::open, .next = next, .held = own.nullable ? own.nullable : own.variant, .index = branch.place};
  }

  void plan_value(read_step& step, const node& written, const bound& own) {
    check_types_match(written, *own.type, direction::reading);
    step = {.op = op_for_reading(written, *own.held), .held = own.held, .written = &written, .own = &own};
    if (written.kind == type::record)
      plan_fields(step, written, own);
    if (written.items)
      step.next = plan_required(*written.items, *own.parts[0].value);
    for (const auto& symbol : written.symbols) {
      const auto position = own.type->position_of(symbol);
      step.symbols.push_back(position ? position : own.type->default_symbol);
    }
  }

  void plan_fields(read_step& step, const node& written, const bound& own) {
    const auto& wanted = own.type->fields;
    const auto positions = match_fields(written, *own.type, direction::reading);
    std::vector<bool> is_written(wanted.size());
    for (std::size_t i = 0; i < positions.size(); ++i) {
      const auto& given = written.fields[i];
      if (const auto position = positions[i]) {
        const auto& member = own.parts[*position];
        const auto& name = wanted[*position].name;
        is_written[*position] = true;
        step.fields.push_back(
            {in_field(name, [&] { return plan_required(*given.type, *member.value); }), member.place, &name});
      } else {
        step.fields.push_back({&table_.add({.op = read_op::skip, .written = given.type}), 0, &given.name});
      }
    }
    for (std::size_t i = 0; i < wanted.size(); ++i)
      if (const auto& name = wanted[i].name; !is_written[i])
        step.fields.push_back(
            {in_field(name, [&] { return plan_default(wanted[i], *own.parts[i].value); }), own.parts[i].place, &name});
  }

  const read_step* plan_default(const field& wanted, const bound& own) {
    if (!wanted.default_value)
      refuse_resolution("the writer lacks it, and the reader has no default for it");
    auto bytes = encode_default(wanted, errc::schema_mismatch);
    return &table_.add(
        {.op = read_op::default_value, .next = plan_required(*wanted.type, own), .bytes = std::move(bytes)});
  }

  table table_;
};
// NOLINTEND(misc-no-recursion)

} // namespace

expected<read_plan_ptr> plan_reading(schema_ptr writer, binding_ptr reader) try {
  auto made = std::make_shared<read_plan>();
  made->writer = std::move(writer);
  made->reader = std::move(reader);
  made->root = read_planner{*made}.plan_required(*made->writer->root, *made->reader->root);
  return made;
} catch (const refusal& problem) {
  return fail(problem.as_error(writer_mismatch));
}

} // namespace weir::detail::avro
