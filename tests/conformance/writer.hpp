// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "support/broker.hpp"

#include <array>

namespace weir::test {

/// Each stands at the number that a record batch gives it.
inline constexpr std::array codec_names{"none", "gzip", "snappy", "lz4", "zstd"};

/// The producers of one Kafka client. They are idempotent, and write to partition 0. A failure throws.
class writer {
public:
  virtual ~writer() = default;

  /// The name of a transactional producer is its transactional id.
  virtual void open(const std::string& producer, const std::string& codec, bool is_transactional) = 0;

  /// Writes the records in as few batches as the client allows, and waits until Kafka has them.
  virtual void write(const std::string& producer, const std::string& topic, const std::vector<input>& records) = 0;

  virtual void begin(const std::string& producer) = 0;
  virtual void end(const std::string& producer, bool commit) = 0;
};

std::unique_ptr<writer> make_librdkafka_writer(const std::string& brokers);

/// Runs a program of writers/, with the brokers as its last argument. It gets one command a line, and answers each
/// with a line once it is done. Bytes are `x` and their hexadecimal digits, or `-` for null.
///
///     open PRODUCER CODEC plain|transactional
///     write PRODUCER TOPIC RECORD...      where RECORD is TIMESTAMP,KEY,VALUE[,HEADER_NAME,HEADER_VALUE]...
///     begin|commit|abort PRODUCER
std::unique_ptr<writer> make_program_writer(std::vector<std::string> command, const std::string& brokers);

} // namespace weir::test
