// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/checkpoint_search.hpp>

#include <weir/runtime/store/advice.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

/// The log is not compared here, because the region compares it with its checkpoints.
expected<location> checkpoint_search::find_start(const topic_partition& source, const location_query& query,
                                                 const partition_past& /*past*/, location found,
                                                 bool /*has_commit*/) const {
  const auto stored = found.stored.position == no_offset ? std::nullopt : std::optional{found.stored};
  found.choice = plan().choose(source, stored, query.supplied, found.beginning).value_or(start_choice{});
  return found;
}

expected<offset> checkpoint_search::reset_offset(const topic_partition& source, offset wanted,
                                                 const location& found) const {
  const auto end = found.log.end;
  if (wanted > end)
    return end;
  if (is_rekey_topic(source.topic))
    return fail(errc::offset_out_of_range,
                fmt::format("the region needs offset {} of {}, but its log runs from {} to {}, as after a deletion by "
                            "hand or a restore from an old backup; use the region's latest store, or {}",
                            wanted.value, to_string(source), found.beginning.value, end.value, new_name_advice));
  return fail(errc::offset_out_of_range,
              fmt::format("the region needs offset {1} of {0}, but its log runs from {2} to {3}; to go on with the "
                          "state as it is, run weir checkpoints rewind --partition '{0}' --offset {2}; the deleted "
                          "records are then never counted",
                          to_string(source), wanted.value, found.beginning.value, end.value));
}

} // namespace weir::detail
