// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/broker_fetcher.hpp>

#include <weir/runtime/kafka/error_text.hpp>

namespace weir::detail::direct {

namespace {

constexpr std::size_t min_fetch_bytes = 64U << 10U;
constexpr std::size_t min_window = 32;

/// A throttle this long is shown in the status.
constexpr milliseconds long_throttle{1000};

std::string_view as_text(const topic_id& id) {
  return {id.data(), id.size()};
}

/// The allowance holds a response in flight from each broker, and as many that are being decoded.
fetch_parameters fit_to_allowance(const fetch_settings& options, std::size_t brokers) {
  auto wanted = options.ceilings;
  const auto share = std::max(options.allowance / (3 + 2 * brokers), min_fetch_bytes);
  wanted.max_bytes = static_cast<std::int32_t>(std::min(share, static_cast<std::size_t>(wanted.max_bytes)));
  wanted.partition_max_bytes = std::min(wanted.partition_max_bytes, wanted.max_bytes);
  wanted.min_bytes = std::min(wanted.min_bytes, wanted.max_bytes);
  return wanted;
}

} // namespace

void broker_fetcher::set_address(const host_port& address) {
  if (address.host == address_.host && address.port == address_.port)
    return;
  address_ = address;
  link_.close();
  asked_.clear();
  unread_.reset();
}

void broker_fetcher::read_on() {
  auto& buffers = *context_->buffers;
  if (unread_ && (*unread_ < min_fetch_bytes || !buffers.is_full())) {
    context_->links->receive_into(link_.id(), buffers.take(*unread_));
    unread_.reset();
  }
}

instant broker_fetcher::step(std::size_t brokers) {
  // A validation needs no memory, and may show that the batches which take it up are void.
  const bool is_crowded = context_->buffers->is_crowded();
  if (link_.awaited_since() != never || (is_crowded && !has_newcomers_))
    return never;
  if (context_->now < not_before_)
    return not_before_;
  const auto wanted = fit_to_allowance(context_->options, brokers);
  const auto chosen = select(is_crowded ? 0 : 2 * static_cast<std::size_t>(wanted.partition_max_bytes));
  has_newcomers_ = !chosen.to_validate.empty() || (has_newcomers_ && chosen.is_partial);
  if (chosen.to_validate.empty() && chosen.to_fetch.empty())
    return chosen.next_due;
  if (!link_.is_idle())
    return link_.connect(address_);
  if (chosen.to_validate.empty())
    fetch(chosen, wanted);
  else
    validate(chosen.to_validate);
  return link_.is_idle() ? context_->now : never;
}

broker_fetcher::selection broker_fetcher::select(std::size_t max_buffered) {
  using need = fetch_position::need;
  const bool has_ids = link_.versions().choose(api_key::fetch) >= fetch_by_id;
  selection chosen;
  for (auto& position : order_) {
    chosen.is_partial = chosen.to_fetch.size() >= window_;
    if (chosen.is_partial)
      break;
    chosen.omits_some = chosen.omits_some || position.is_deferred();
    if (position.next_need() == need::nothing)
      continue;
    const bool is_due = position.not_before() <= context_->now;
    const bool is_ready = is_due && position.buffered() < max_buffered;
    const bool is_by_name = !has_ids || position.query().id == topic_id{};
    if (is_ready && link_.is_idle() &&
        (position.next_need() == need::validation || (position.next_need() == need::fetch && is_by_name)))
      position.check_name();
    if (is_due && position.next_need() == need::validation)
      chosen.to_validate.push_back(&position);
    else if (is_ready && position.next_need() == need::fetch)
      chosen.to_fetch.push_back(&position);
    else if (is_due)
      chosen.omits_some = true;
    else
      chosen.next_due = std::min(chosen.next_due, position.not_before());
  }
  if (const auto alone = std::ranges::find_if(chosen.to_fetch, &fetch_position::is_isolated);
      alone != chosen.to_fetch.end()) {
    chosen.to_fetch = {*alone};
    chosen.is_partial = true;
  }
  return chosen;
}

std::vector<partition_query> broker_fetcher::note_asked(const std::vector<fetch_position*>& chosen, api_key api,
                                                        std::int16_t version) {
  api_ = api;
  version_ = version;
  sent_at_ = context_->now;
  std::vector<partition_query> queries;
  for (auto* position : chosen) {
    const auto& query = queries.emplace_back(position->query());
    const auto topic = api == api_key::fetch && version >= fetch_by_id ? as_text(query.id) : query.topic;
    asked_[{std::string{topic}, query.partition}] = {position->shared_from_this(), position->stamp()};
  }
  return queries;
}

void broker_fetcher::validate(std::vector<fetch_position*> chosen) {
  const auto version = link_.versions().choose(api_key::offset_for_leader_epoch);
  if (!version) {
    std::ranges::for_each(chosen, &fetch_position::skip_validation);
    return;
  }
  std::ranges::sort(chosen, {}, &fetch_position::source);
  link_.send(epoch_end_request(*version, note_asked(chosen, api_key::offset_for_leader_epoch, *version)));
}

void broker_fetcher::fetch(const selection& chosen, fetch_parameters wanted) {
  const bool lacks_ids =
      std::ranges::any_of(chosen.to_fetch, [](const fetch_position* next) { return next->query().id == topic_id{}; });
  const auto version = link_.versions().choose(api_key::fetch, lacks_ids ? fetch_by_id - 1 : INT16_MAX);
  if (!version) {
    refuse_all(to_string(address_) + " offers no Fetch from version 10 to 16");
    return;
  }
  // The partitions that are left out must not wait for those that have nothing.
  if (chosen.is_partial)
    wanted.max_wait_ms = 0;
  else if (chosen.omits_some)
    wanted.max_wait_ms = std::min(wanted.max_wait_ms, static_cast<std::int32_t>(short_wait_.count()));
  wanted_ = wanted;
  is_partial_ = chosen.is_partial;
  link_.send(fetch_request(*version, wanted, note_asked(chosen.to_fetch, api_key::fetch, *version)),
             milliseconds{wanted.max_wait_ms});
}

/// Gives null for a partition that was not asked for, comes twice, or has moved on since.
fetch_position* broker_fetcher::take_asked(std::string_view topic, std::int32_t partition) {
  const auto entry = asked_.extract({std::string{topic}, partition});
  if (!entry || !entry.mapped().is_current())
    return nullptr;
  return entry.mapped().position.get();
}

void broker_fetcher::retry_asked(const std::string& problem) {
  for (const auto& [key, entry] : std::exchange(asked_, {}))
    if (entry.is_current())
      entry.position->retry(problem);
}

void broker_fetcher::on_response(const response_buffer& buffer, std::string_view body) {
  if (const auto applied = api_ == api_key::fetch ? apply_fetch(buffer, body) : apply_epoch_ends(body); !applied) {
    fail({applied.error().code, to_string(address_) + ": " + applied.error().message});
    return;
  }
  asked_.clear();
  link_.note_response();
}

expected<void> broker_fetcher::apply_epoch_ends(std::string_view body) {
  return parse_epoch_ends(version_, body, asked_.size()).map([this](const std::vector<epoch_end>& answers) {
    for (const auto& answer : answers)
      if (auto* position = take_asked(answer.topic, answer.partition))
        position->apply_epoch_end(answer);
    retry_asked("the broker does not say where the partition's leader epoch ends");
  });
}

expected<void> broker_fetcher::apply_fetch(const response_buffer& buffer, std::string_view body) {
  constexpr std::size_t unasked_tolerated = 1000;
  auto response = parse_fetch(version_, body, asked_.size() + unasked_tolerated);
  if (!response)
    return weir::fail(response.error());
  ++context_->fetches;
  context_->fetched_bytes += body.size();
  context_->problem.reset();
  const milliseconds throttle{response->throttle_ms};
  not_before_ = context_->now + throttle;
  if (throttle >= long_throttle)
    context_->note_problem({errc::timed_out, to_string(address_) + " throttles this client, which is over its quota"});
  if (response->code != kafka_error::none) {
    retry_asked(kafka::error_text(static_cast<std::int16_t>(response->code)));
    return {};
  }
  std::size_t bytes = 0;
  std::size_t served = 0;
  bool has_news = false;
  for (auto& answer : response->partitions) {
    const bool is_first = std::exchange(bytes, bytes + answer.batches.size()) == 0;
    auto* position = take_asked(version_ >= fetch_by_id ? as_text(answer.id) : answer.topic, answer.index);
    const bool has_moved = position != nullptr && position->apply_fetch(answer, buffer, is_first);
    has_news = has_news || has_moved || answer.code != kafka_error::none;
    served += has_moved ? 1 : 0;
    if (position != nullptr && position->is_linked() && (has_moved || position->is_at_end()))
      order_.splice(order_.end(), order_, order_.iterator_to(*position));
  }
  if (throttle <= milliseconds{}) // Only a throttled response may leave partitions out.
    retry_asked("the broker's response leaves the partition out");
  // A broker looks at every partition of a request. While a few fill each response, it need not be asked for all.
  const bool is_filled = 2 * bytes >= static_cast<std::size_t>(wanted_.max_bytes);
  window_ = is_filled && served > 0 ? std::max(min_window, 4 * served) : std::min(window_, SIZE_MAX / 4) * 4;
  short_wait_ = served > 0 ? milliseconds{1} : std::min(short_wait_ * 5 / 4 + milliseconds{1}, long_throttle);
  // A broker that answers at once with nothing must not be asked in a tight loop.
  if (!has_news && !is_partial_)
    not_before_ = std::max(not_before_, sent_at_ + milliseconds{std::max(wanted_.max_wait_ms, 1)});
  return {};
}

void broker_fetcher::fail(const error& reason) {
  const bool was_needed = link_.awaited_since() != never;
  link_.fail(reason);
  if (reason.code == errc::unreadable_data && api_ == api_key::fetch)
    isolate_asked(reason.message);
  asked_.clear();
  unread_.reset();
  is_partial_ = false;
  if (reason.code == errc::unsupported)
    refuse_all(reason.message);
  for (auto& position : order_)
    if (was_needed && position.next_need() != fetch_position::need::nothing)
      position.retry(reason.message);
}

/// One partition's batch can make a whole response too large. Fetching them one by one finds it, and lets the others
/// go.
void broker_fetcher::isolate_asked(const std::string& problem) {
  for (const auto& [key, entry] : asked_) {
    if (!entry.is_current())
      continue;
    entry.position->isolate();
    if (asked_.size() == 1)
      entry.position->note_unusable_response(problem);
  }
}

void broker_fetcher::refuse_all(const std::string& reason) {
  while (!order_.empty())
    order_.front().refuse_broker(reason);
}

} // namespace weir::detail::direct
