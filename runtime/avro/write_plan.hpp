// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/avro/bound.hpp>
#include <weir/runtime/avro/encoder.hpp>
#include <weir/runtime/avro/refusal.hpp>

namespace weir::detail::avro {

enum class write_op : std::uint8_t {
  refuse,
  value,    ///< Writes `own` as `target`, neither of which is a union.
  follow,   ///< Goes to what a pointer points to.
  choice,   ///< Finds which branch of its own union the value has.
  constant, ///< Writes `bytes`, which are a default or the index of a branch, and runs any next step.
};

struct write_step;

struct write_field {
  const write_step* step = nullptr;
  std::size_t offset = 0;
};

struct write_step {
  write_op op = write_op::refuse;
  const bound* own = nullptr;
  const node* target = nullptr;
  const write_step* next = nullptr;
  std::vector<write_field> fields{};         ///< In the target's order.
  std::vector<const write_step*> branches{}; ///< By alternative, and then that for an empty optional or pointer.
  std::vector<std::optional<std::size_t>> symbols{}; ///< The target's position for each value of the enum.
  std::string bytes{};
  std::optional<refusal> problem{};
};

struct write_plan {
  binding_ptr source;
  schema_ptr target;
  std::deque<write_step> steps;
  const write_step* root = nullptr;
};

inline constexpr std::string_view target_mismatch = "it does not fit the Avro schema that it is to be written in";

} // namespace weir::detail::avro
