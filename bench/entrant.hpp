// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "kept_topics.hpp"

namespace weir::bench {

/// What all readers of one comparison read.
struct reading {
  std::string brokers;
  kept_topics topic;
  std::int32_t partitions = 0;
  std::string ca_file; ///< Empty for plain text.
  int consumers = 1;
};

/// The figures of one reading of the whole topic.
struct pass {
  double seconds = 0;            ///< From the first record to the last.
  double seconds_with_start = 0; ///< From the order to read, so that work before the first record counts too.
  double cpu_seconds = 0;        ///< Of the whole process, from the order to read until its consumers are closed.
  double peak_mib = 0;
};

/// A reader in a comparison. It runs in another process, and is measured from outside.
class entrant {
public:
  entrant(std::string reader, reading task) : reader_{std::move(reader)}, task_{std::move(task)} {}

  /// Throws unless the reader has found what the topic holds.
  pass read_once();

  [[nodiscard]] bool is_on_jvm() const {
    return reader_.starts_with("java") || reader_ == "pekko" || reader_.starts_with("flink") ||
           reader_.starts_with("streams");
  }

private:
  pass ask_process();
  [[nodiscard]] pass run_command() const;

  std::string reader_;
  reading task_;
  std::unique_ptr<child_process> process_; ///< It stays for all rounds, so that a JVM stays warm. Commands have none.
};

} // namespace weir::bench
