// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/timed_stream.hpp>

/// \file
/// What the windows, tables and joins of a `timed_stream` give.
///
/// Each can find a record late. That record goes to the stage's `late` stream if any stage takes that, and otherwise to
/// the dead-letter topic. A region with neither is refused, unless `drop_late` was called.

namespace weir {

// NOLINTBEGIN(modernize-use-nodiscard): `drop_late` may end a statement.

/// The streams of a stage with windows.
template <class Key, class Value, class State>
class window_stream {
public:
  /// For Weir's own use.
  window_stream(detail::timed_point stage, detail::timed_point input)
      : stage_{std::move(stage)}, input_{std::move(input)} {}

  /// The state of each window, once, when it closes.
  [[nodiscard]] timed_stream<windowed<Key>, State> results() const {
    return timed_stream<windowed<Key>, State>{stage_};
  }

  /// The state of a window after each record. A session that a longer one replaces gets a record without a value.
  [[nodiscard]] timed_stream<windowed<Key>, State> updates() const {
    return timed_stream<windowed<Key>, State>{stage_.port(detail::stream_kind::updates)};
  }

  /// The records that came after one of their windows had closed, or too late for a session.
  [[nodiscard]] timed_stream<Key, Value> late() const { return timed_stream<Key, Value>{stage_.late_of(input_)}; }

  /// Lets the stage drop late records, which are then only counted.
  window_stream drop_late() const {
    stage_.drop_late();
    return *this;
  }

private:
  detail::timed_point stage_;
  detail::timed_point input_;
};

/// The values that each key has had lately, for joins. A record without a value deletes its key's.
template <class Key, class Value>
class table {
public:
  /// For Weir's own use.
  table(detail::timed_point stage, detail::timed_point input) : stage_{std::move(stage)}, input_{std::move(input)} {}

  /// The table's updates, as a stream.
  [[nodiscard]] timed_stream<Key, Value> changes() const { return timed_stream<Key, Value>{input_}; }

  /// Under `keep_waiting`: the updates that came after their task had joined a record of their time or later. They
  /// still apply.
  [[nodiscard]] timed_stream<Key, Value> late() const { return timed_stream<Key, Value>{stage_.late_of(input_)}; }

  /// Has late updates only applied and counted.
  table drop_late() const {
    stage_.drop_late();
    return *this;
  }

private:
  template <class, class>
  friend class timed_stream;

  detail::timed_point stage_;
  detail::timed_point input_;
};

/// The results of a join. `Right` is `void` if that is with a table.
template <class Key, class Result, class Left, class Right>
class joined_stream : public timed_stream<Key, Result> {
public:
  /// For Weir's own use.
  joined_stream(detail::timed_point stage, detail::timed_point left, detail::timed_point right)
      : timed_stream<Key, Result>{std::move(stage)}, left_{std::move(left)}, right_{std::move(right)} {}

  /// The late records of the stream on which `join` was called.
  [[nodiscard]] timed_stream<Key, Left> late() const { return timed_stream<Key, Left>{this->point().late_of(left_)}; }

  /// The late records of the other stream.
  [[nodiscard]] auto other_late() const
    requires(!std::is_void_v<Right>)
  {
    return timed_stream<Key, Right>{this->point().late_of(right_, detail::stream_kind::other_late)};
  }

  /// Lets the join drop late records, which are then only counted.
  joined_stream drop_late() const {
    this->point().drop_late();
    return *this;
  }

private:
  detail::timed_point left_;
  detail::timed_point right_;
};

// NOLINTEND(modernize-use-nodiscard)

} // namespace weir
