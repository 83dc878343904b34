// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/avro/encoder.hpp>

#include <weir/runtime/avro/logical_text.hpp>
#include <weir/runtime/avro/wire.hpp>
#include <weir/runtime/avro/write_plan.hpp>

namespace weir::detail::avro {

namespace {

template <class Real>
void write_integer_as(output& out, std::int64_t value) {
  const auto rounded = static_cast<Real>(value);
  if (static_cast<int128>(rounded) != value)
    refuse_resolution("that schema has a float or a double here, which would round the number");
  out.write_fixed(rounded);
}

void write_integer(output& out, const node& target, std::int64_t value) {
  if (target.kind == type::int32 && !std::in_range<std::int32_t>(value))
    refuse_value("the number does not fit in an int");
  if (target.kind == type::float32)
    write_integer_as<float>(out, value);
  else if (target.kind == type::float64)
    write_integer_as<double>(out, value);
  else
    out.write_long(value);
}

void write_decimal(output& out, const write_step& step, const void* value) {
  const auto& own = *step.own->type;
  const auto unscaled = step.own->held->size == 8 ? int128{load<std::int64_t>(value)} : load<int128>(value);
  int128 limit = 1;
  for (std::size_t i = 0; i < own.precision; ++i)
    limit *= 10;
  if (unscaled >= limit || unscaled <= -limit)
    refuse_value("the decimal has more than " + std::to_string(own.precision) + " digits");
  auto bytes = std::bit_cast<std::array<char, sizeof(int128)>>(unscaled);
  std::ranges::reverse(bytes);
  out.write_bytes_of(*step.target, padded_for(*step.target, {bytes.data(), bytes.size()}));
}

void write_symbol(output& out, const write_step& step, const void* value) {
  const auto& own = *step.own;
  std::optional<std::size_t> position;
  std::string_view symbol;
  if (own.held->kind == form::text) {
    symbol = *static_cast<const std::string*>(value);
    position = step.target->position_of(symbol);
    symbol = own.type->position_of(symbol) ? symbol : "";
  } else {
    std::size_t number = 0;
    std::memcpy(&number, value, own.held->size);
    position = number < step.symbols.size() ? step.symbols[number] : std::nullopt;
    if (const auto found = position ? own.enumerators.end() : std::ranges::find(own.enumerators, number);
        found != own.enumerators.end())
      symbol = own.type->symbols[static_cast<std::size_t>(found - own.enumerators.begin())];
  }
  if (!position && symbol.empty())
    refuse_value("the value is no symbol of " + to_string(*own.type));
  if (!position) // The enum's default would lose the value.
    refuse_resolution("that schema lacks the symbol " + in_quotes(symbol));
  out.write_index(*position);
}

void write_text(output& out, const node& target, std::string_view bytes) {
  if (target.kind == type::string)
    out.write_string_of(target, bytes);
  else
    out.write_bytes_of(target, bytes);
}

// NOLINTBEGIN(misc-no-recursion): `value_limits` bounds it.
void write_by(output& out, const write_step& step, const void* value);

void write_record(output& out, const write_step& step, const char* value) {
  out.limits.enter(step.fields.size());
  for (std::size_t i = 0; i < step.fields.size(); ++i)
    in_field(step.target->fields[i].name, [&] { write_by(out, *step.fields[i].step, value + step.fields[i].offset); });
  out.limits.leave();
}

void write_array(output& out, const write_step& step, const void* value) {
  const auto& held = *step.own->held;
  const auto* const bits = held.kind == form::bits ? static_cast<const std::vector<bool>*>(value) : nullptr;
  const auto count = bits ? bits->size() : held.count(value);
  out.write_block(count, [&] {
    for (std::size_t i = 0; i < count; ++i) {
      const bool bit = bits && (*bits)[i];
      out.write_item([&] { write_by(out, *step.next, bits ? &bit : held.at(value, i)); });
    }
  });
}

void write_map(output& out, const write_step& step, const void* value) {
  const auto& held = *step.own->held;
  out.write_block(held.count(value), [&] {
    held.each_entry(value, [&](std::string_view key, const void* entry) {
      out.write_string_of(*step.target, key);
      write_by(out, *step.next, entry);
    });
  });
}

void write_value(output& out, const write_step& step, const void* value) {
  const auto& held = *step.own->held;
  const auto& target = *step.target;
  if (target.kind == type::enumeration) {
    write_symbol(out, step, value);
    return;
  }
  switch (held.kind) {
    case form::nothing:
      break;
    case form::real:
      if (held.size == sizeof(float) && target.kind == type::float64) {
        out.write_fixed(double{load<float>(value)});
        break;
      }
      [[fallthrough]];
    case form::boolean:
    case form::fixed:
    case form::duration:
      out.write_raw({static_cast<const char*>(value), held.size});
      break;
    case form::text:
      write_text(out, target, *static_cast<const std::string*>(value));
      break;
    case form::bytes:
      write_text(out, target, held.view(value));
      break;
    case form::decimal:
      write_decimal(out, step, value);
      break;
    case form::record:
      write_record(out, step, static_cast<const char*>(value));
      break;
    case form::sequence:
    case form::bits:
      write_array(out, step, value);
      break;
    case form::map:
      write_map(out, step, value);
      break;
    default:
      write_integer(out, target, held.size == 8 ? load<std::int64_t>(value) : load<std::int32_t>(value));
  }
}

void write_branch(output& out, const write_step& step, const void* value) {
  const auto& own = *step.own;
  if (own.nullable && own.nullable->count(value) == 0) {
    write_by(out, *step.branches.back(), value);
    return;
  }
  const auto* const inner = own.nullable ? own.nullable->at(value, 0) : value;
  const auto index = own.variant ? own.variant->count(inner) : 0;
  if (index >= step.branches.size())
    refuse_value("the variant has no value");
  write_by(out, *step.branches[index], own.variant ? own.variant->at(inner, index) : inner);
}

void write_by(output& out, const write_step& step, const void* value) {
  switch (step.op) {
    case write_op::value:
      write_value(out, step, value);
      break;
    case write_op::follow:
      if (step.own->held->count(value) == 0)
        refuse_value("the pointer is null, which " + to_string(*step.own->type) + " cannot be");
      write_by(out, *step.next, step.own->held->at(value, 0));
      break;
    case write_op::choice:
      write_branch(out, step, value);
      break;
    case write_op::constant:
      out.write_raw(step.bytes);
      if (step.next)
        write_by(out, *step.next, value);
      break;
    case write_op::refuse:
      throw refusal{step.problem.value()}; // NOLINT(bugprone-unchecked-optional-access): each such step has one.
  }
}
// NOLINTEND(misc-no-recursion)

} // namespace

expected<void> encode(const write_plan& plan, const void* value, std::string& out) {
  output payload{out};
  try {
    write_by(payload, *plan.root, value);
    payload.finish(*plan.target->root);
    return {};
  } catch (const refusal& problem) {
    payload.truncate(0);
    return fail(
        problem.as_error(problem.code == errc::schema_mismatch ? target_mismatch : "it cannot be written as Avro"));
  }
}

} // namespace weir::detail::avro
