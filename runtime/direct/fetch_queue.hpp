// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/direct/arrival.hpp>
#include <weir/runtime/direct/buffer_pool.hpp>
#include <weir/runtime/direct/fetch_settings.hpp>

#include <boost/intrusive/list.hpp>

#include <list>

namespace weir::detail::direct {

/// What a `fetch_queue` asks of the fetching. No call may re-enter the queue.
class queue_effects {
public:
  virtual ~queue_effects() = default;

  /// Voids all that has been fetched of the partition, and fetches it from `from`.
  virtual void fetch_from(const topic_partition& source, offset from) = 0;

  /// Forgets the partition's topic id and epochs.
  virtual void forget_log(const topic_partition& source) = 0;
  virtual void pause_fetching(const topic_partition& source) = 0;
  /// Pauses it until its receivers have caught up, which may be at once.
  virtual void defer_fetching(const topic_partition& source) = 0;
  virtual void resume_fetching(const topic_partition& source) = 0;
  virtual void note_decoded(const topic_partition& source, std::size_t bytes) = 0;
};

/// Holds each partition's batches as they came, and decodes them when the partition has credit and the budget has room.
///
/// Partitions share the buffers of responses, so one that is paused, or gets no credit, could keep the others from
/// being fetched. When that happens, its batches are copied out, and its fetching waits until they are used up. The
/// copies may take half of the free budget. Beyond that they are dropped, and fetched again later.
class fetch_queue {
public:
  fetch_queue(const fetch_settings& options, const kafka::fetch_limits& limits, buffer_pool& buffers,
              queue_effects& effects);

  /// See `kafka::fetcher`.
  void start(const topic_partition& source, offset from);
  void pause(const topic_partition& source);
  void stop(const topic_partition& source);

  void add(arrival next);

  /// Does a bounded amount of decoding.
  std::vector<kafka::fetched> take(std::size_t held, const kafka::fetch_demand& demand, instant now);

  /// Whether the last `take` has decoded something, and left more.
  [[nodiscard]] bool has_more() const { return work_ > 0 && !turns_.empty(); }

  [[nodiscard]] bool is_held_back(const topic_partition& source) const;

private:
  struct waiting_arrival : arrival {
    std::size_t size = 0;   ///< Of its batches when they came.
    std::size_t copied = 0; ///< The size of its buffer, if that is a copy outside the pool.
  };

  struct partition : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
    topic_partition source;
    offset position = no_offset; ///< After what has been decoded, or `no_offset` once the partition has stopped.
    offset given_to = no_offset; ///< After what `take` has given.
    offset log_end = no_offset;
    std::list<waiting_arrival> arrivals;
    std::size_t bytes = 0;
    bool is_paused = false;
    bool is_deferred = false; ///< Its fetching waits until it has credit, and no batches.
  };

  void serve_in_turn(const kafka::fetch_demand& demand);
  void enlist(partition& target);
  void serve(partition& target, const kafka::fetch_demand& demand);
  void decode(partition& target);
  void set_held(std::size_t bytes);
  void give_block(partition& target);
  void give_outcome(partition& target, kafka::fetched result);
  void pop(partition& target);
  void clear(partition& target);
  void close_batch(const partition& target);
  void free_responses(const kafka::fetch_demand& demand);
  void copy_out(partition& target);
  void drop(partition& target);
  void drop_copies();
  [[nodiscard]] std::size_t room_for_copies() const;
  [[nodiscard]] bool may_work() const;

  std::size_t budget_;
  std::size_t allowance_;
  std::size_t min_room_for_copies_;
  buffer_pool* buffers_;
  queue_effects* effects_;
  std::map<topic_partition, partition> partitions_;

  /// The partitions that have arrivals, or are deferred. The first one has the reader's open batch, if there is one.
  boost::intrusive::list<partition, boost::intrusive::constant_time_size<false>> turns_;
  batch_reader reader_;
  block_builder builder_;
  std::size_t bytes_ = 0;
  std::size_t copied_ = 0;
  bool has_news_ = false; ///< Some outcome may wait that needs no credit.
  instant next_freeing_;

  // Of the `take` under way:
  std::size_t held_ = 0;
  std::size_t work_ = 0;
  std::vector<kafka::fetched> taken_;
};

} // namespace weir::detail::direct
