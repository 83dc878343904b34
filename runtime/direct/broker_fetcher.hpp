// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/direct/broker_link.hpp>
#include <weir/runtime/direct/fetch_position.hpp>

#include <boost/intrusive/list.hpp>

namespace weir::detail::direct {

/// Fetches the partitions that one broker leads, with one request in flight.
///
/// A broker fills a response in the order of the request, and only the first partition with data may exceed the limits.
/// So each partition that is served goes to the back of the order.
class broker_fetcher {
public:
  explicit broker_fetcher(fetch_context& context) : context_{&context}, link_{context} {}

  void set_address(const host_port& address);

  /// The position leaves by itself when its leader changes, or when it ends.
  void add(fetch_position& position) {
    order_.push_back(position);
    has_newcomers_ = true;
  }

  /// Reads a response that waits for memory, if there is some now.
  void read_on();

  /// Connects or sends, as far as is due. `brokers` share the allowance. Returns when to call again.
  instant step(std::size_t brokers);

  [[nodiscard]] bool could_step() const {
    return unread_ || (link_.awaited_since() == never && !order_.empty() && !context_->buffers->is_crowded());
  }

  void on_response_size(std::size_t size) { unread_ = size; }
  void on_response(const response_buffer& buffer, std::string_view body);
  void fail(const error& reason);

  [[nodiscard]] broker_link& link() { return link_; }
  [[nodiscard]] const broker_link& link() const { return link_; }
  [[nodiscard]] bool waits_for_memory() const { return unread_.has_value(); }
  [[nodiscard]] bool is_unused() const { return order_.empty(); }

  /// Whether the broker has so much to send that some partitions wait for their turn, or for memory.
  [[nodiscard]] bool has_backlog() const { return is_partial_ || unread_.has_value(); }

private:
  /// The partitions that could be in the next request.
  struct selection {
    std::vector<fetch_position*> to_validate;
    std::vector<fetch_position*> to_fetch;
    bool is_partial = false; ///< The window has cut the list.
    bool omits_some = false; ///< Some partition may be ready before a wait of the usual length is over.
    instant next_due = never;
  };

  selection select(std::size_t max_buffered);
  void validate(std::vector<fetch_position*> chosen);
  void fetch(const selection& chosen, fetch_parameters wanted);
  std::vector<partition_query> note_asked(const std::vector<fetch_position*>& chosen, api_key api,
                                          std::int16_t version);
  expected<void> apply_epoch_ends(std::string_view body);
  expected<void> apply_fetch(const response_buffer& buffer, std::string_view body);
  fetch_position* take_asked(std::string_view topic, std::int32_t partition);
  void retry_asked(const std::string& problem);
  void isolate_asked(const std::string& problem);
  void refuse_all(const std::string& reason);

  struct asked_partition {
    std::shared_ptr<fetch_position> position;
    std::uint64_t stamp = 0;

    /// False once the partition has started again, moved or ended, which voids the answer.
    [[nodiscard]] bool is_current() const { return position->stamp() == stamp && position->is_linked(); }
  };

  fetch_context* context_;
  broker_link link_;
  host_port address_;
  boost::intrusive::list<fetch_position, boost::intrusive::constant_time_size<false>> order_;
  std::size_t window_ = SIZE_MAX; ///< The most partitions in a fetch.
  bool has_newcomers_ = false;    ///< Some partition may have a log to validate.
  milliseconds short_wait_{1};
  instant not_before_;

  // Of the request in flight:
  api_key api_ = api_key::fetch;
  std::int16_t version_ = 0;
  fetch_parameters wanted_;
  bool is_partial_ = false;
  instant sent_at_;
  std::map<std::pair<std::string, std::int32_t>, asked_partition> asked_; ///< By the topic's name or id.
  std::optional<std::size_t> unread_; ///< The size of a response that waits for memory.
};

} // namespace weir::detail::direct
