// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/output.hpp>
#include <weir/protocol/type_ids.hpp>

#include <functional>

namespace weir::detail {

/// Makes the message that a receiver gets for a batch.
class batch_wrapper {
public:
  batch_wrapper() = default;

  template <class Function>
    requires(!std::is_same_v<Function, batch_wrapper> &&
             std::is_invocable_r_v<caf::message, Function&, const packed_batch&>)
  batch_wrapper(Function wrap, std::string type = {}) : wrap_{std::move(wrap)}, type_{std::move(type)} {}

  /// Gives the wrapper for a pool or a resequencer.
  static batch_wrapper for_stage();

  caf::message operator()(const packed_batch& packed) const { return wrap_(packed); }

  /// The type of the message, for errors. Empty for one of Weir's own receivers.
  [[nodiscard]] const std::string& type() const { return type_; }
  [[nodiscard]] bool is_for_stage() const { return is_for_stage_; }

private:
  std::function<caf::message(const packed_batch&)> wrap_;
  std::string type_;
  bool is_for_stage_ = false;
};

/// Makes the message for one of Weir's own receivers, which take a batch undecoded.
inline caf::message as_packed(const packed_batch& packed) {
  auto message = caf::make_message(packed);
  message.get_mutable_as<packed_batch>(0).guard.arm(packed.progress);
  return message;
}

inline batch_wrapper batch_wrapper::for_stage() {
  batch_wrapper wrap{as_packed};
  wrap.is_for_stage_ = true;
  return wrap;
}

/// Gives the wrapper for an application's receiver, which takes a `batch<Key, Value>`.
template <class Key, class Value>
batch_wrapper as_typed(std::shared_ptr<const codecs<Key, Value>> overrides = nullptr) {
  constexpr bool is_known = requires { caf::type_id<batch<Key, Value>>::value; };
  static_assert(is_known, "an actor gets batches of your own types only if weir::batch<Key, Value> has a CAF type id; "
                          "add one with CAF_ADD_TYPE_ID");
  if constexpr (is_known)
    return {[overrides = std::move(overrides)](const packed_batch& packed) {
              auto message = caf::make_message(batch<Key, Value>{packed, overrides});
              batch_access::packed(message.template get_mutable_as<batch<Key, Value>>(0)).guard.arm(packed.progress);
              return message;
            },
            "weir::batch" + describe_types<Key, Value>()};
  else
    return {};
}

} // namespace weir::detail
