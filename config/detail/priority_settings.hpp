// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/producer_settings.hpp>

/// Checks the options of priority topics and buckets, and completes them from the `bucket.priority.*` properties.
namespace weir::detail {

expected<void> check_weights(const topic_weights& weights);

/// Read `TOPIC=WEIGHT` and `NAME=PERCENT`, with commas between several.
expected<void> add_weights(std::string_view text, topic_weights& weights);
expected<void> add_shares(std::string_view text, bucket_shares& shares);

/// Checks the options of priority topics, and fills in `topics` from them.
expected<void> settle_priorities(settings& target);

/// Checks a consumer's bucket, and chooses the group protocol that it needs.
expected<void> settle_bucket(settings& target);

/// Checks a producer's buckets. `consumer` is null unless the producer is that consumer's own, and has its properties.
expected<void> settle_buckets(producer_settings& target, const settings* consumer);

} // namespace weir::detail
