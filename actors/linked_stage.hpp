// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/consumer.hpp>

namespace weir::detail {

/// An actor of Weir's that stands between a consumer and the application's actor.
class stage_base {
public:
  stage_base(stage_base&&) noexcept = default;
  stage_base& operator=(stage_base&&) = delete;

  /// Ends the stage, and waits until its function has returned from the records in hand. The function is not called
  /// afterwards, and the records that are not done stay uncommitted.
  ~stage_base();

protected:
  stage_base() = default;

  void adopt(caf::actor actor, bool has_output);
  [[nodiscard]] const caf::actor& actor() const { return actor_; }
  [[nodiscard]] const shared_guard& guard() const { return guard_; }

  void read_from(const consumer_base& source) const;
  void read_from(const stage_base& source) const;
  void hand_to(const caf::actor& next, batch_wrapper wrap) const;

private:
  caf::actor actor_;
  bool has_output_ = false;
  shared_guard guard_ = std::make_shared<handler_guard>();
};

/// How a pool or a resequencer gets its records, and hands them on.
template <class Key, class Value, class OutKey, class OutValue, class Base = stage_base>
class linked_stage : public Base {
public:
  /// Becomes a receiver of `source`. Throws `std::invalid_argument` if that was given codecs.
  template <class SourceKey, class SourceValue>
  void read(const consumer<SourceKey, SourceValue>& source) const {
    static_assert(std::is_same_v<record<SourceKey, SourceValue>, record<Key, Value>>,
                  "a pool or resequencer must have the key and value types of the consumer that it reads");
    if (source.overrides_)
      throw std::invalid_argument{
          "weir: a pool or resequencer decodes by weir::codec; specialise that, and pass the consumer none"};
    this->read_from(source);
  }

  /// Becomes the next stage of a pool or a resequencer.
  template <class EarlierKey, class EarlierValue, class SourceKey, class SourceValue, class EarlierBase>
  void read(const linked_stage<EarlierKey, EarlierValue, SourceKey, SourceValue, EarlierBase>& source) const {
    static_assert(std::is_same_v<record<SourceKey, SourceValue>, record<Key, Value>>,
                  "a pool or resequencer must have the key and value types of the output that it reads");
    this->read_from(source);
  }

  /// Sets the next stage: a local actor, which gets the output. A record is done when that actor has acknowledged all
  /// that was derived from it. While there is none, the output waits.
  template <class Handle>
  void deliver_to(const Handle& next) const {
    static_assert(has_codec<OutKey> && has_codec<OutValue>,
                  "give weir::codec a decode for the types of the output, since the next stage reads them");
    this->hand_to(consumer<OutKey, OutValue>::checked(next), as_typed<OutKey, OutValue>());
  }
};

} // namespace weir::detail
