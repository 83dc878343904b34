// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/sender.hpp>

namespace weir::detail {

/// The outcome of sending one set of records.
struct produce_result {
  expected<delivery_report> outcome;
  std::size_t failed_at = 0; ///< The index of the record that the error is about.
  bool is_exact = false;     ///< Kafka has refused this very record, as too large or invalid, and would again.
};

/// Whether Kafka has refused a batch because of the size or content of a record in it.
inline bool is_refusal(errc code) {
  return code == errc::record_too_large || code == errc::record_failed;
}

using produce_handler = std::function<void(produce_result)>;

/// One set of records, from its arrival until all have their results.
class produce_request {
public:
  /// Runs the interceptors, and checks what can be checked before any record is sent.
  static tl::expected<std::unique_ptr<produce_request>, produce_result> prepare(record_set records,
                                                                                const producer_settings& options);

  produce_request(record_set records, std::vector<std::size_t> indexes, std::size_t given);

  /// Finds the first record whose topic is not `is_known`. Gives the topic, and the record's index in the set as given.
  [[nodiscard]] std::optional<std::pair<std::string, std::size_t>>
  find_unknown_topic(const std::string& default_topic, const std::function<bool(std::string_view)>& is_known) const;

  /// Prepares for sending. `on_done` runs once each record has its result.
  void begin(std::function<void()> on_done);

  [[nodiscard]] bool has_unsent() const { return sent_ < slots_.size(); }
  [[nodiscard]] bool has_unconfirmed() const { return results_ < sent_; }
  [[nodiscard]] const error* failure() const { return failures_ > 0 ? &failure_ : nullptr; }

  /// Sends the next records for as long as `may_send` lets it, and none fails. Returns the record that `may_send` held
  /// back.
  template <class MaySend>
  std::optional<addressed_record> send_while(kafka::sender& client, const std::string& default_topic,
                                             MaySend may_send) {
    std::optional<addressed_record> held;
    while (has_unsent() && failures_ == 0 && !held) {
      auto rest = unsent_;
      auto record = take_record(rest);
      record.topic = record.topic.empty() ? default_topic : record.topic;
      if (may_send(record)) {
        unsent_ = rest;
        client.send(record, slots_[sent_++]);
      } else {
        held = record;
      }
    }
    client.dispatch();
    return held;
  }

  /// Fails the records that have not been sent.
  void drop_unsent(const error& reason);

  [[nodiscard]] const record_set& records() const { return records_; }

  /// The memory that the request takes while it is sent.
  [[nodiscard]] std::size_t footprint() const { return footprint_of(records_); }
  static std::size_t footprint_of(const record_set& records) {
    return records.bytes().size() + (records.size() + 1) * 256;
  }

  /// Where the record of `failure()` was to go.
  [[nodiscard]] topic_partition failed_target(const std::string& default_topic) const;

  /// Gives the set's result. `cause` explains a timeout or a purge, for which librdkafka gives no reason.
  produce_result finish(const std::string& default_topic, const std::optional<error>& cause);

private:
  struct slot final : kafka::delivery_slot {
    produce_request* owner = nullptr;
    void confirm(delivered place) override;
    void refuse(error reason, bool is_alone) override;
  };

  [[nodiscard]] std::size_t given_index(std::size_t index) const { return indexes_.empty() ? index : indexes_[index]; }
  void count_result();

  record_set records_;
  std::vector<std::size_t> indexes_; ///< Each record's index in the set as it was given; empty if no interceptor ran.
  std::vector<slot> slots_;
  delivery_report report_;
  std::string_view unsent_;
  std::size_t sent_ = 0;
  std::size_t results_ = 0;
  std::size_t failures_ = 0;
  std::size_t failed_at_ = 0;
  error failure_;
  bool has_failed_alone_ = false;
  std::function<void()> on_done_;
};

} // namespace weir::detail
