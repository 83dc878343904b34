// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/database.hpp>

#include <random>

namespace weir::detail::sql {

enum class access : std::uint8_t { reads, writes, changes_tables };

/// Runs `work` in a transaction, which any exception rolls back.
template <class Work>
void in_transaction(database& db, access kind, const Work& work) try {
  if (kind == access::reads)
    db.begin_reading();
  else
    db.begin(kind == access::changes_tables);
  work();
  db.run("COMMIT", {});
} catch (...) {
  db.roll_back();
  throw;
}

/// Turns a `failure` that `work` throws into an error.
template <class Work>
expected<void> attempt(const Work& work) try {
  work();
  return {};
} catch (const failure& problem) {
  return fail(problem.code, problem.what());
}

template <class Work>
expected<void> transact(database& db, access kind, const Work& work) {
  return attempt([&] { in_transaction(db, kind, work); });
}

inline std::uint64_t random_number() {
  std::random_device random;
  return std::uint64_t{random()} << 32U | random();
}

} // namespace weir::detail::sql
