// SPDX-License-Identifier: Apache-2.0
// The input for a partition of a rekey topic.
#include <weir/runtime/timed/sender_lane.hpp>

namespace weir::detail {

namespace {

/// The senders' records come interleaved in any way, so it gives each sender a lane. It reads on only when the merge
/// waits for one of them. If the others' records then fill its memory, it passes over them, and goes back for them
/// later.
class rekey_input final : public timed_input {
public:
  rekey_input(const setup& given, input_record stored) : timed_input{given}, last_foreign_{stored.last_foreign} {
    stored.senders.resize(static_cast<std::size_t>(given.about->senders));
    for (std::int32_t sender = 0; const auto& next : stored.senders)
      lanes_.emplace_back(given, sender++, next, std::bind_front(&rekey_input::read_more, this));
  }

  [[nodiscard]] bool has_records() const override { return std::ranges::any_of(lanes_, &sender_lane::has_records); }

  void note_opened(offset run_start) override {
    timed_input::note_opened(run_start);
    for (auto& lane : lanes_)
      lane.set_run_start(run_start);
    given_.merge->note_change();
  }

  [[nodiscard]] input_record save() const override {
    input_record saved{.last_foreign = last_foreign_};
    for (const auto& lane : lanes_)
      saved.senders.push_back(lane.save(position_));
    saved.position = std::ranges::min(saved.senders, {}, &sender_record::at).at;
    return saved;
  }

  void add_places(offset_map& places) const override {
    for (const auto& lane : lanes_) {
      const auto [source, at] = lane.next_place();
      places[source] = at;
    }
  }

private:
  bool read_more(sender_lane& awaited) {
    if (!is_open_)
      return false;
    if (awaited.is_discarding || is_far_ahead(awaited)) {
      reread(awaited.next_offset);
      return false;
    }
    if (batches_.empty())
      return false;
    std::size_t bytes = 0;
    for (const auto& lane : lanes_)
      bytes += lane.bytes();
    if (rest_.empty())
      rest_ = batches_.front().sent.batch.records->bytes();
    while (!rest_.empty() && awaited.bytes() == 0)
      sort_in(record_block::read(rest_), bytes);
    if (rest_.empty())
      finish_batch();
    given_.merge->note_records();
    return true;
  }

  /// Whether no lane takes any of the records before the next one of `awaited`.
  [[nodiscard]] bool is_far_ahead(const sender_lane& awaited) const {
    return awaited.next_offset > position_ && std::ranges::all_of(lanes_, [&awaited](const sender_lane& lane) {
             return lane.is_discarding || lane.next_offset >= awaited.next_offset;
           });
  }

  void reread(offset from) {
    for (auto& lane : lanes_) {
      lane.next_offset = lane.wanted_from(position_);
      lane.is_discarding = lane.next_offset < from;
    }
    position_ = from;
    is_open_ = false;
    rest_ = {};
    release();
    given_.worker->tell_coordinator(timed_message{timed_messages::reread{source_, from}});
  }

  void sort_in(const raw_record& next, std::size_t& bytes) {
    auto records = next.value.value_or("");
    const auto head = take_rekey_head(records, given_.about->senders);
    position_ = next.offset + 1;
    if (!head) {
      refuse_foreign(next, head.error());
      return;
    }
    auto& lane = lanes_[static_cast<std::size_t>(head->sender)];
    if (lane.is_discarding || next.offset < lane.next_offset)
      return;
    if (const auto limit = given_.worker->queue_bytes; bytes >= limit && lane.bytes() > limit / lanes_.size()) {
      lane.is_discarding = true;
      lane.next_offset = next.offset;
      return;
    }
    bytes -= lane.bytes();
    lane.add(next.offset, *head, records);
    bytes += lane.bytes();
  }

  /// If a sender has written the record, the numbers of its next one show that something is missing.
  void refuse_foreign(const raw_record& next, const error& reason) {
    if (reason.code == errc::unsupported)
      throw state_failure{{reason, failure_class::lasting, record_place{source_, next.offset}, true}};
    if (next.offset <= last_foreign_) // An earlier reading has set it aside.
      return;
    given_.stages->refuse({&source_, next.offset, &next, true, next.offset < given_.output_from},
                          {next.offset, failure_cause::rejected, reason.message});
    last_foreign_ = next.offset;
  }

  offset last_foreign_;
  std::string_view rest_; ///< Of the first batch, unless that is not begun.
  std::deque<sender_lane> lanes_;
};

} // namespace

std::unique_ptr<timed_input> make_rekey_input(const timed_input::setup& given, const input_record& stored) {
  return std::make_unique<rekey_input>(given, stored);
}

} // namespace weir::detail
