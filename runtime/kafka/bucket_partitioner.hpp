// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/producer_settings.hpp>

namespace weir::detail {

/// The bucket that a key names: what comes before the first delimiter, without the blanks around it. Null if there is
/// no such bucket.
const bucket_share* find_bucket(const producer_options& options, std::optional<std::string_view> key);

/// Places each record inside its bucket. Every bucket gets a partitioner of its own from `make_inner`, which sees the
/// bucket's partitions as a whole topic.
partition_function partition_by_bucket(const producer_settings& options,
                                       const std::function<partition_function()>& make_inner);

} // namespace weir::detail
