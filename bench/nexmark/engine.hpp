// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "../execute.hpp"
#include "digest.hpp"
#include "job.hpp"

#include <memory>

namespace weir::bench::nexmark {

/// The figures of one run, from the engine's first event until its last result was read.
struct outcome {
  double seconds = 0;
  double cpu_seconds = 0;
  double peak_mib = 0; ///< This includes the start.
  double state_bytes = 0;
  bool is_capped = false; ///< The run was ended early, so the figures are too low and the results are not checked.
};

/// Runs jobs on "weir", "flink" or "streams" in another process, and measures that from outside.
class engine {
public:
  explicit engine(std::string name) : name_{std::move(name)} {}

  [[nodiscard]] const std::string& name() const { return name_; }

  /// Gives the job its group, output and folder, and deletes them afterwards. Throws unless the results are `expected`.
  outcome run(job task, const digest& expected, std::chrono::seconds cap);

private:
  outcome measure(const job& task, const digest& expected, std::chrono::seconds cap);

  std::string name_;
  std::unique_ptr<child_process> process_; ///< It stays for the next job, so that a JVM stays warm.
};

} // namespace weir::bench::nexmark
