// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/caf_compat.hpp>
#include <weir/protocol/detail/inspect_commands.hpp>
#include <weir/protocol/detail/inspect_output.hpp>
#include <weir/protocol/detail/inspect_query.hpp>

#include <memory>
#include <typeinfo>

/// \file
/// Gives Weir's messages their CAF type ids, and converts errors between Weir and CAF.

namespace weir {

namespace detail {

/// Tells one of Weir's actors that a timer is due, or that another thread has work for it.
struct wake {};

/// Fails unless `register_types` has been called.
expected<void> require_types();

/// Carries a value that has no type id to one of Weir's own actors; see `actor_ref`. The value cannot be serialised, so
/// a `local_message` from another node is empty.
struct local_message {
  /// Makes a message that owns `value`.
  template <class Value>
  static local_message of(Value value) {
    return {std::make_shared<Value>(std::move(value)), &typeid(Value)};
  }

  /// Gives the value, or null if the message is empty or holds another type.
  template <class Value>
  [[nodiscard]] Value* get_if() const {
    return *type == typeid(Value) ? static_cast<Value*>(content.get()) : nullptr;
  }

  std::shared_ptr<void> content;              ///< The value, or null.
  const std::type_info* type = &typeid(void); ///< The type of `content`.
};

/// Lets CAF serialise a `wake`.
template <class Inspector>
auto inspect(Inspector& f, wake& x) {
  return seam::fields(f, x);
}

} // namespace detail

/// Makes Weir's messages known to CAF. Call it before the actor system is made.
void register_types(caf::actor_system_config& config);

/// Turns one of Weir's errors into a `caf::error`, for a reply or an exit reason. It keeps the code and the message.
caf::error to_caf(const error& reason);

/// Gives back the error that `to_caf` was given. Any other `caf::error` becomes `errc::actor_failed`, with the text
/// that `system` has for it.
error from_caf(const caf::actor_system& system, const caf::error& reason);

} // namespace weir

/// \cond

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(weir::detail::local_message)

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define WEIR_ADD_BATCH_TYPE_IDS(key)                                                                                   \
  CAF_ADD_TYPE_ID(weir, (weir::batch<key, std::string>))                                                               \
  CAF_ADD_TYPE_ID(weir, (weir::batch<key, std::int32_t>))                                                              \
  CAF_ADD_TYPE_ID(weir, (weir::batch<key, std::int64_t>))                                                              \
  CAF_ADD_TYPE_ID(weir, (weir::batch<key, std::uint32_t>))                                                             \
  CAF_ADD_TYPE_ID(weir, (weir::batch<key, std::uint64_t>))                                                             \
  CAF_ADD_TYPE_ID(weir, (weir::batch<key, float>))                                                                     \
  CAF_ADD_TYPE_ID(weir, (weir::batch<key, double>))                                                                    \
  CAF_ADD_TYPE_ID(weir, (weir::batch<key, weir::blob>))
// NOLINTEND(bugprone-macro-parentheses)

// Weir keeps 256 ids from WEIR_FIRST_TYPE_ID, a CMake option. Ids cross the wire, so new types go last.
CAF_BEGIN_TYPE_ID_BLOCK(weir, WEIR_FIRST_TYPE_ID)
CAF_ADD_TYPE_ID(weir, (weir::errc))
CAF_ADD_TYPE_ID(weir, (weir::detail::wake))
CAF_ADD_TYPE_ID(weir, (weir::detail::local_message))
CAF_ADD_TYPE_ID(weir, (weir::detail::packed_batch))
CAF_ADD_TYPE_ID(weir, (weir::commit_request))
CAF_ADD_TYPE_ID(weir, (weir::stop_request))
CAF_ADD_TYPE_ID(weir, (weir::status_request))
CAF_ADD_TYPE_ID(weir, (weir::consumer_status))
CAF_ADD_TYPE_ID(weir, (weir::assignment_event))
CAF_ADD_TYPE_ID(weir, (weir::start_offsets))
WEIR_ADD_BATCH_TYPE_IDS(std::string)
WEIR_ADD_BATCH_TYPE_IDS(std::int32_t)
WEIR_ADD_BATCH_TYPE_IDS(std::int64_t)
WEIR_ADD_BATCH_TYPE_IDS(std::uint32_t)
WEIR_ADD_BATCH_TYPE_IDS(std::uint64_t)
WEIR_ADD_BATCH_TYPE_IDS(float)
WEIR_ADD_BATCH_TYPE_IDS(double)
WEIR_ADD_BATCH_TYPE_IDS(weir::blob)
CAF_ADD_TYPE_ID(weir, (weir::subscribe_request))
CAF_ADD_TYPE_ID(weir, (weir::unsubscribe_request))
CAF_ADD_TYPE_ID(weir, (weir::assign_request))
CAF_ADD_TYPE_ID(weir, (weir::unassign_request))
CAF_ADD_TYPE_ID(weir, (weir::pause_request))
CAF_ADD_TYPE_ID(weir, (weir::resume_request))
CAF_ADD_TYPE_ID(weir, (weir::seek_request))
CAF_ADD_TYPE_ID(weir, (weir::replay_request))
CAF_ADD_TYPE_ID(weir, (weir::rate_limit_request))
CAF_ADD_TYPE_ID(weir, (weir::update_brokers_request))
CAF_ADD_TYPE_ID(weir, (weir::update_credentials_request))
CAF_ADD_TYPE_ID(weir, (weir::brokers_request))
CAF_ADD_TYPE_ID(weir, (weir::broker_list))
CAF_ADD_TYPE_ID(weir, (weir::json_request))
CAF_ADD_TYPE_ID(weir, (weir::json_reply))
CAF_ADD_TYPE_ID(weir, (weir::checkpoint_request))
CAF_ADD_TYPE_ID(weir, (weir::reset_request))
CAF_ADD_TYPE_ID(weir, (weir::reset_to_initial_request))
CAF_ADD_TYPE_ID(weir, (weir::region_drain))
CAF_ADD_TYPE_ID(weir, (weir::region_checkpoint))
CAF_ADD_TYPE_ID(weir, (weir::saved_states))
CAF_ADD_TYPE_ID(weir, (weir::region_reset))
CAF_ADD_TYPE_ID(weir, (weir::record_set))
CAF_ADD_TYPE_ID(weir, (weir::delivery_report))
CAF_ADD_TYPE_ID(weir, (weir::set_weights_request))
CAF_ADD_TYPE_ID(weir, (weir::skip_request))
CAF_ADD_TYPE_ID(weir, (weir::state_query))
CAF_ADD_TYPE_ID(weir, (weir::state_reply))
CAF_END_TYPE_ID_BLOCK(weir)

#undef WEIR_ADD_BATCH_TYPE_IDS

/// \endcond
