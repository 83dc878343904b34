// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/interceptor.hpp>

#include <chrono>
#include <filesystem>

/// Keeps large values out of Kafka. The record has an empty value and the header `weir.claim`, which names a file by
/// the SHA-256 of its content. Weir never deletes these files.
namespace weir {

/// For a producer: moves each value of more than `max_bytes` into `directory`, durably, before its record is sent.
/// Only this user may read the files, and the directory's group too if the directory has the set-group-ID bit.
interceptor check_in(const std::filesystem::path& directory, std::size_t max_bytes = 500'000);

/// For a consumer: puts those values back. A record whose reference or file is wrong is malformed. One whose file is
/// missing is tried later, and rejected after `patience`. One whose file cannot be read is tried later without a limit.
interceptor check_out(const std::filesystem::path& directory,
                      std::chrono::milliseconds patience = std::chrono::seconds{30});

} // namespace weir
