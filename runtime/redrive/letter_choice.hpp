// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/interceptor.hpp>

#include <set>

namespace weir::detail {

/// What the headers of a dead letter say.
struct letter_origin {
  topic_partition source;
  std::int64_t time = -1; ///< The timestamp of the original record, or -1 if it had none.
  std::string reason;
  bool may_redrive = true; ///< False if it has the `no_redrive_header`.
};

/// Gives nothing for a record that is no dead letter.
std::optional<letter_origin> origin_of(const raw_message& letter);

/// Gives `orders-dead[0]@17`.
std::string letter_address(const topic_partition& source, offset at);
std::string letter_address(const raw_message& letter);

/// Puts `#` in the place of each run of digits.
std::string without_numbers(std::string_view reason);

/// A part of the records of a dead-letter topic: those that meet all conditions which are given. Commits store choices,
/// so what one includes is part of their format.
struct letter_choice {
  std::set<std::string> reasons{};  ///< The reason contains one of these, as it is or `without_numbers`.
  std::set<std::string> sources{};  ///< The letter is from one of these, each written as `orders` or `orders[3]`.
  std::set<std::string> letters{};  ///< Its `letter_address` is one of these.
  std::optional<timestamp> since{}; ///< It was written at this time or later.
  std::optional<timestamp> until{}; ///< It was written before this time.

  [[nodiscard]] bool includes(const raw_message& letter) const;

  friend bool operator==(const letter_choice&, const letter_choice&) = default;
};

} // namespace weir::detail
