// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/fetch_state.hpp>

namespace weir::detail::direct {

fetch_position& fetch_state::position_of(const topic_partition& source) {
  auto& position = positions_[source];
  if (!position)
    position = std::make_shared<fetch_position>(*context_, source);
  return *position;
}

const fetch_position* fetch_state::find(const topic_partition& source) const {
  const auto found = positions_.find(source);
  return found == positions_.end() ? nullptr : found->second.get();
}

void fetch_state::forget(const topic_partition& source) {
  if (const auto entry = positions_.extract(source))
    entry.mapped()->unlink(); // A request in flight may still hold it.
}

instant fetch_state::step() {
  // The response that has waited longest goes first, or a few brokers could take all memory each time.
  std::multimap<instant, broker_fetcher*> waiting;
  for (auto& [id, broker] : brokers_)
    if (broker.waits_for_memory())
      waiting.emplace(broker.link().awaited_since(), &broker);
  for (const auto& [since, broker] : waiting)
    broker->read_on();
  auto next = never;
  for (auto& [id, broker] : brokers_)
    next = std::min(next, broker.step(brokers_.size()));
  metadata_.watch();
  next = std::min(next, look_up());
  return std::min(next, metadata_.watch());
}

bool fetch_state::could_send() const {
  return context_->lookup_due != never ||
         std::ranges::any_of(brokers_, [](const auto& entry) { return entry.second.could_step(); });
}

/// A leader that has frozen, or is cut off, gives no error. Only the metadata shows that it has a successor.
instant fetch_state::refresh_due() const {
  constexpr milliseconds silence{1000};
  auto due = refreshed_at_ + context_->options.metadata_refresh;
  for (const auto& [id, broker] : brokers_)
    if (const auto since = broker.link().awaited_since(); since != never && !broker.waits_for_memory())
      due = std::min(due, std::max(since, refreshed_at_) + silence);
  return due;
}

instant fetch_state::look_up() {
  const auto refresh = refresh_due();
  if (const auto due = std::min(context_->lookup_due, refresh); due > context_->now)
    return due;
  const auto is_active = [](const auto& entry) { return entry.second->next_need() != fetch_position::need::nothing; };
  if (std::ranges::none_of(positions_, is_active)) {
    context_->lookup_due = never;
    refreshed_at_ = context_->now;
    return never;
  }
  if (const auto ready = metadata_.prepare(); ready > context_->now)
    return ready;
  if (const auto topics = choose_topics(refresh <= context_->now); !topics.empty())
    metadata_.ask(topics).map_error([this](const error& reason) { refuse_all(reason.message); });
  return std::min(context_->lookup_due, refresh_due());
}

std::vector<std::string> fetch_state::choose_topics(bool is_refresh) {
  using need = fetch_position::need;
  refreshed_at_ = is_refresh ? context_->now : refreshed_at_;
  context_->lookup_due = never;
  std::vector<std::string> topics;
  for (const auto& [source, position] : positions_) {
    const bool is_locating = position->next_need() == need::lookup;
    if (is_locating && position->not_before() > context_->now)
      context_->lookup_due = std::min(context_->lookup_due, position->not_before());
    else if ((is_locating || (is_refresh && position->next_need() != need::nothing)) &&
             (topics.empty() || topics.back() != source.topic))
      topics.push_back(source.topic);
  }
  return topics;
}

void fetch_state::apply(metadata_response answer) {
  std::ranges::sort(answer.topics, {}, &metadata_response::topic::name);
  bool is_current = true;
  for (const auto& name : metadata_.asked()) {
    const auto found = std::ranges::lower_bound(answer.topics, name, {}, &metadata_response::topic::name);
    metadata_response::topic missing{kafka_error::unknown_topic_or_partition, name, {}, {}};
    is_current = apply_topic(found != answer.topics.end() && found->name == name ? *found : missing, answer.brokers) &&
                 is_current;
  }
  if (!is_current) {
    metadata_.ask_another();
    return;
  }
  for (auto& [id, broker] : brokers_)
    if (broker.is_unused())
      broker.link().close();
  std::erase_if(brokers_, [](const auto& entry) { return entry.second.is_unused(); });
}

/// Returns false if the answer contradicts what some partition knows.
bool fetch_state::apply_topic(metadata_response::topic& topic, const std::map<std::int32_t, host_port>& addresses) {
  constexpr auto by_index = &metadata_response::partition::index;
  std::ranges::sort(topic.partitions, {}, by_index);
  for (auto& partition : topic.partitions)
    partition.leader = addresses.contains(partition.leader) ? partition.leader : no_broker;
  bool is_current = true;
  for (auto next = positions_.lower_bound({topic.name, INT32_MIN});
       next != positions_.end() && next->first.topic == topic.name; ++next) {
    auto& position = *next->second;
    const auto found = std::ranges::lower_bound(topic.partitions, next->first.partition, {}, by_index);
    const bool is_listed = found != topic.partitions.end() && found->index == next->first.partition;
    if (position.is_stuck())
      metadata_.doubt();
    if (!position.apply_metadata(topic, is_listed ? &*found : nullptr)) {
      is_current = false;
    } else if (const auto address = addresses.find(position.leader()); address != addresses.end()) {
      auto& broker = brokers_.try_emplace(position.leader(), *context_).first->second;
      broker.set_address(address->second);
      if (!position.is_linked())
        broker.add(position);
    }
  }
  return is_current;
}

void fetch_state::refuse_all(const std::string& reason) {
  for (const auto& [source, position] : positions_)
    if (position->next_need() != fetch_position::need::nothing)
      position->refuse_broker(reason);
}

broker_fetcher* fetch_state::broker_of(connection_id link) {
  const auto found = std::ranges::find_if(brokers_, [link](const auto& entry) { return entry.second.link().is(link); });
  return found == brokers_.end() ? nullptr : &found->second;
}

void fetch_state::on_ready(connection_id link, const api_versions& offered) {
  if (metadata_.link().is(link))
    metadata_.note_ready(offered);
  else if (auto* broker = broker_of(link))
    broker->link().note_ready(offered);
}

void fetch_state::on_response_size(connection_id link, std::size_t size) {
  if (metadata_.link().is(link))
    context_->links->receive_into(link, make_buffer(size));
  else if (auto* broker = broker_of(link))
    broker->on_response_size(size);
}

void fetch_state::on_response(connection_id link, const response_buffer& buffer, std::string_view body) {
  if (auto* broker = broker_of(link)) {
    broker->on_response(buffer, body);
  } else if (metadata_.link().is(link)) {
    if (auto answer = metadata_.read(body))
      apply(std::move(*answer));
  }
}

void fetch_state::on_closed(connection_id link, const error& reason) {
  if (auto* broker = broker_of(link)) {
    broker->fail(reason);
  } else if (metadata_.link().is(link)) {
    metadata_.fail(reason);
    if (reason.code == errc::unsupported)
      refuse_all(reason.message);
  }
}

bool fetch_state::waits_for_its_turn(const topic_partition& source) const {
  const auto* position = find(source);
  const auto broker = position == nullptr ? brokers_.end() : brokers_.find(position->leader());
  return broker != brokers_.end() && broker->second.has_backlog();
}

std::size_t fetch_state::open_connections() const {
  const auto count = std::ranges::count_if(brokers_, [](const auto& entry) { return entry.second.link().is_open(); });
  return static_cast<std::size_t>(count) + (metadata_.link().is_open() ? 1 : 0);
}

} // namespace weir::detail::direct
