// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/avro/binding.hpp>
#include <weir/runtime/avro/node.hpp>

namespace weir::detail::avro {

struct bound;

struct bound_part {
  const bound* value = nullptr; ///< Null for the branch that an empty optional or pointer stands for.
  std::size_t place = 0;        ///< A member's offset, or the index of a variant's alternative.
};

/// A type of the own schema, with the C++ type that holds it.
struct bound {
  const node* type = nullptr;
  const shape* held = nullptr;
  /// One for each field or branch, or one for the items or for what an `is_indirect` pointer points to.
  std::vector<bound_part> parts{};
  std::vector<std::size_t> enumerators{}; ///< The enum's value for each symbol.
  bool is_indirect = false;               ///< A pointer holds a type that cannot be null.
  const shape* nullable = nullptr;        ///< The optional or pointer that holds a union.
  const shape* variant = nullptr;         ///< The variant that holds a union, perhaps inside `nullable`.
};

struct binding {
  schema_ptr own;
  shape_set shapes;
  std::map<std::pair<const node*, const shape*>, bound> pairs;
  const bound* root = nullptr;
};

/// Whether a C++ type holds each value of an Avro type that has no parts, with the same meaning.
bool holds_leaf(const shape& held, const node& type);

/// Says which C++ type the Avro type needs.
std::string wanted_member(const node& type);

/// Gives the value of the enumerator for each symbol. Throws a `refusal`.
std::vector<std::size_t> match_enumerators(const shape& held, const node& type);

/// Compares the last parts of a C++ name and an Avro name, without regard to case and underscores.
bool is_like_name(std::string_view native, std::string_view avro);

} // namespace weir::detail::avro
