// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <string>
#include <string_view>

/// A backup or a restore uses two stores, so its errors say which one they are about.
namespace weir::detail {

/// Names the store by its `role`, and puts `advice` in the place of the advice for a region whose store is damaged.
inline error with_store_role(error problem, const std::string& role, std::string_view advice) {
  constexpr std::string_view subject = "the checkpoint store ";
  auto& text = problem.message;
  if (const auto at = text.rfind("; restore it from a backup"); at != std::string::npos)
    text.erase(at).append("; ").append(advice);
  if (text.starts_with(subject))
    text.replace(0, subject.size() - 1, role);
  else if (!text.starts_with(role))
    text.insert(0, role + ": ");
  return problem;
}

inline error as_copy_source_error(error problem) {
  return with_store_role(std::move(problem), "the store to copy from", "use an earlier backup in its place");
}

inline error as_copy_target_error(error problem) {
  return with_store_role(std::move(problem), "the store to copy to", "copy into a new store");
}

} // namespace weir::detail
