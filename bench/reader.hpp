// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <span>
#include <string>

namespace weir::bench {

/// Takes part in the comparison with peers, as the programs in peers/ do. The words are
///
///     weir|weir-rdkafka|weir-avro|region|loop|ceiling BROKERS TOPIC PARTITIONS RECORDS_IN_EACH CA_FILE
///
/// with an empty CA file for plaintext. Each line of standard input is a number of consumers. They share the partitions
/// and read the topic once, under a new group id. The reader prints `first` at the first record, `last CHECKSUM` at the
/// last, and `closed` when the consumers are gone. `tally` defines the checksum.
void serve_reader(std::span<const std::string> words);

} // namespace weir::bench
