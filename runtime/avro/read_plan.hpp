// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/avro/bound.hpp>
#include <weir/runtime/avro/decoder.hpp>
#include <weir/runtime/avro/refusal.hpp>

namespace weir::detail::avro {

enum class read_op : std::uint8_t {
  refuse,
  skip,
  boolean,
  int_to_int,
  int_to_long,
  long_to_long,
  integer_to_float,
  integer_to_double,
  float_to_float,
  float_to_double,
  double_to_double,
  text,
  bytes,
  fixed,
  decimal,
  symbol,
  record,
  array,
  bits,
  map,
  choice,       ///< Reads which branch the writer took.
  open,         ///< Goes into an optional, a pointer or an alternative of a variant.
  clear,        ///< Empties an optional or a pointer.
  forward,      ///< Runs the next step, for a union of one branch.
  default_value ///< Reads `bytes` in place of the payload.
};

struct read_step;

struct read_field {
  const read_step* step;
  std::size_t offset;
  const std::string* name;
};

struct read_step {
  read_op op = read_op::refuse;
  const read_step* next = nullptr;
  const shape* held = nullptr;
  const node* written = nullptr;
  std::size_t index = 0;
  std::vector<read_field> fields{}; ///< In the writer's order, and then the defaults.
  std::vector<const read_step*> branches{};
  std::vector<std::optional<std::size_t>> symbols{}; ///< The reader's position for each of the writer's symbols.
  const bound* own = nullptr;
  std::string bytes{};
  std::optional<refusal> problem{};
};

struct read_plan {
  schema_ptr writer;
  binding_ptr reader;
  std::deque<read_step> steps;
  const read_step* root = nullptr;
};

inline constexpr std::string_view writer_mismatch = "the writer's Avro schema does not fit the reader's";

} // namespace weir::detail::avro
