// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/avro/decoder.hpp>

#include <weir/runtime/avro/logical_text.hpp>
#include <weir/runtime/avro/read_plan.hpp>
#include <weir/runtime/avro/wire.hpp>

namespace weir::detail::avro {

namespace {

std::int64_t read_integer(input& in, const node& written) {
  return written.kind == type::int32 ? in.read_int() : in.read_long();
}

void read_decimal(input& in, const read_step& step, void* out) {
  auto bytes = in.read_bytes_of(*step.written);
  bytes = bytes.size() > step.held->size ? without_padding(bytes) : bytes;
  if (bytes.size() > step.held->size)
    refuse_value("a decimal has more digits than its precision");
  int128 value = !bytes.empty() && static_cast<unsigned char>(bytes.front()) >= 0x80 ? -1 : 0;
  for (const auto byte : bytes)
    value = value * 256 + static_cast<unsigned char>(byte);
  if (step.held->size == sizeof(int128))
    store(out, value);
  else
    store(out, static_cast<std::int64_t>(value));
}

void read_symbol(input& in, const read_step& step, void* out) {
  const auto index = in.read_index(step.symbols.size());
  const auto position = step.symbols[index];
  if (!position)
    refuse_resolution("the reader's " + to_string(*step.own->type) + " has neither the symbol " +
                      in_quotes(step.written->symbols[index]) + " nor a default");
  if (step.held->kind == form::text)
    *static_cast<std::string*>(out) = step.own->type->symbols[*position];
  else if (step.held->size == 1) // A copy of a constant size is inlined.
    store(out, static_cast<std::uint8_t>(step.own->enumerators[*position]));
  else if (step.held->size == sizeof(int))
    store(out, static_cast<int>(step.own->enumerators[*position]));
  else
    std::memcpy(out, &step.own->enumerators[*position], step.held->size);
}

// NOLINTBEGIN(misc-no-recursion): `value_limits` bounds it.
void read_record(input& in, const read_step& step, char* out);
void read_other(input& in, const read_step& step, void* out);

/// This has the common steps, and is a part of each loop, so that most fields take no call.
[[gnu::always_inline]] inline void read_value(input& in, const read_step* step, void* out) {
  for (;;) {
    switch (step->op) {
      case read_op::boolean:
        store(out, in.read_boolean());
        return;
      case read_op::int_to_int:
        store(out, in.read_int());
        return;
      case read_op::long_to_long:
        store(out, in.read_long());
        return;
      case read_op::float_to_float:
        store(out, in.read_fixed<std::uint32_t>());
        return;
      case read_op::double_to_double:
        store(out, in.read_fixed<std::uint64_t>());
        return;
      case read_op::text:
        // `assign` takes longer, since it allows for an overlap.
        static_cast<std::string*>(out)->clear();
        static_cast<std::string*>(out)->append(in.read_bytes());
        return;
      case read_op::record:
        read_record(in, *step, static_cast<char*>(out));
        return;
      case read_op::choice:
        step = step->branches[in.read_index(step->branches.size())];
        break;
      case read_op::open:
        out = step->held->open(out, step->index);
        step = step->next;
        break;
      case read_op::clear:
        step->held->truncate(out, 0);
        return;
      default:
        read_other(in, *step, out);
        return;
    }
  }
}

void read_record(input& in, const read_step& step, char* out) {
  in.limits.enter(step.fields.size());
  for (const auto& next : step.fields) {
    try {
      read_value(in, next.step, out + next.offset);
    } catch (refusal& problem) {
      problem.add_outer(*next.name);
      throw;
    }
  }
  in.limits.leave();
}

/// A container grows with each item, so that a wrong count takes no memory. Its earlier items are used again.
void read_array(input& in, const read_step& step, void* out) {
  const auto read_item = [&](std::size_t index) { read_value(in, step.next, step.held->open(out, index)); };
  step.held->truncate(out, in.read_blocks(read_item));
}

void read_bits(input& in, const read_step& step, std::vector<bool>& out) {
  out.clear();
  in.read_blocks([&](std::size_t /*index*/) {
    bool item = false;
    read_value(in, step.next, &item);
    out.push_back(item);
  });
}

void read_map(input& in, const read_step& step, void* out) {
  step.held->truncate(out, 0);
  in.read_blocks([&](std::size_t /*index*/) { read_value(in, step.next, step.held->entry(out, in.read_bytes())); });
}

void read_default(input& in, const read_step& step, void* out) {
  input constant{step.bytes};
  constant.limits = in.limits;
  read_value(constant, step.next, out);
  in.limits = constant.limits;
}

void read_other(input& in, const read_step& step, void* out) {
  switch (step.op) {
    case read_op::skip:
      in.skip(*step.written);
      break;
    case read_op::int_to_long:
      store(out, std::int64_t{in.read_int()});
      break;
    case read_op::integer_to_float:
      store(out, static_cast<float>(read_integer(in, *step.written)));
      break;
    case read_op::integer_to_double:
      store(out, static_cast<double>(read_integer(in, *step.written)));
      break;
    case read_op::float_to_double:
      store(out, double{in.read_fixed<float>()});
      break;
    case read_op::bytes:
      step.held->assign(out, in.read_bytes_of(*step.written));
      break;
    case read_op::fixed:
      std::ranges::copy(in.take(step.held->size), static_cast<char*>(out));
      break;
    case read_op::decimal:
      read_decimal(in, step, out);
      break;
    case read_op::symbol:
      read_symbol(in, step, out);
      break;

    case read_op::array:
      read_array(in, step, out);
      break;
    case read_op::bits:
      read_bits(in, step, *static_cast<std::vector<bool>*>(out));
      break;
    case read_op::map:
      read_map(in, step, out);
      break;
    case read_op::default_value:
      read_default(in, step, out);
      break;
    case read_op::forward:
      read_value(in, step.next, out);
      break;
    default:
      throw refusal{step.problem.value()}; // NOLINT(bugprone-unchecked-optional-access): only `refuse` is left.
  }
}
// NOLINTEND(misc-no-recursion)

/// A damaged payload may seem to take a branch that the reader lacks. It must count as malformed, because a mismatch
/// makes the consumer wait for a better reader.
error explain(const refusal& problem, const node& written, std::string_view payload) try {
  if (problem.code != errc::schema_mismatch)
    return problem.as_error(invalid_payload);
  std::string room;
  input in{whole_payload(written, payload, room)};
  in.skip(written);
  in.finish();
  return problem.as_error(writer_mismatch);
} catch (const refusal& damage) {
  return damage.as_error(invalid_payload);
}

} // namespace

expected<void> decode(const read_plan& plan, std::string_view payload, void* out) try {
  std::string room;
  input in{whole_payload(*plan.writer->root, payload, room)};
  read_value(in, plan.root, out);
  in.finish();
  return {};
} catch (const refusal& problem) {
  return fail(explain(problem, *plan.writer->root, payload));
}

} // namespace weir::detail::avro
