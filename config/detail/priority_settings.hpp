// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/producer_settings.hpp>

/// Checks the options of priority topics and buckets, and completes them from the `bucket.priority.*` properties.
namespace weir::detail {

expected<void> check_weights(const topic_weights& weights);

/// Read `TOPIC=WEIGHT` and `NAME=PERCENT`, with commas between several.
expected<void> add_weights(std::string_view text, topic_weights& weights);
expected<void> add_shares(std::string_view text, bucket_shares& shares);

/// Fills in `topics`.
expected<void> settle_priorities(settings& target);

expected<void> settle_bucket(settings& target);

/// `consumer` is null unless the producer is that consumer's own, and has inherited its properties.
expected<void> settle_buckets(producer_settings& target, const settings* consumer);

} // namespace weir::detail
