// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/metadata_client.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/kafka/error_text.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail::direct {

namespace {

constexpr milliseconds min_lookup_interval{5};

/// A frozen broker must not hold up the search for new leaders. The time doubles, for a cluster that is only slow.
constexpr milliseconds first_patience{2000};
constexpr milliseconds max_patience{64'000};

} // namespace

metadata_client::metadata_client(fetch_context& context)
    : context_{&context}, link_{context}, candidates_{context.options.bootstrap}, turn_{context.jitter()},
      patience_{first_patience} {}

instant metadata_client::prepare() {
  if (link_.is_idle())
    return std::max(context_->now, not_before_);
  if (link_.awaited_since() != never)
    return never;
  address_ = candidates_[turn_ % candidates_.size()];
  return link_.connect(address_);
}

expected<void> metadata_client::ask(const std::vector<std::string>& topics) {
  const auto version = link_.versions().choose(api_key::metadata);
  if (!version)
    return weir::fail(errc::unsupported, to_string(address_) + " offers no Metadata from version 7 to 13");
  version_ = *version;
  asked_ = topics;
  ++context_->lookups;
  not_before_ = context_->now + min_lookup_interval;
  link_.send(metadata_request(version_, topics));
  return {};
}

void metadata_client::note_ready(const api_versions& offered) {
  last_setup_ = std::chrono::ceil<milliseconds>(context_->now - link_.awaited_since());
  link_.note_ready(offered);
}

instant metadata_client::watch() {
  if (link_.awaited_since() == never)
    return never;
  if (const auto deadline = link_.awaited_since() + patience_; context_->now < deadline)
    return deadline;
  fail({errc::timed_out, to_string(address_) + " has not answered in time"});
  patience_ = std::min(2 * patience_, max_patience);
  return never;
}

expected<void> metadata_client::check(const metadata_response& answer) const {
  const auto& known = context_->options.cluster_id;
  if (answer.code != kafka_error::none)
    return weir::fail(errc::client_failed, kafka::error_text(static_cast<std::int16_t>(answer.code)));
  if (!known.empty() && !answer.cluster_id.empty() && answer.cluster_id != known)
    return weir::fail(errc::client_failed, fmt::format("it belongs to the cluster {}, and not to {}",
                                                       printable(answer.cluster_id), printable(known)));
  return {};
}

std::optional<metadata_response> metadata_client::read(std::string_view body) {
  auto answer = parse_metadata(version_, body, asked_.size());
  if (const auto usable = answer.and_then([this](const metadata_response& parsed) { return check(parsed); }); !usable) {
    fail({usable.error().code, to_string(address_) + ": " + usable.error().message});
    return std::nullopt;
  }
  link_.note_response();
  patience_ = std::clamp(2 * last_setup_, first_patience, max_patience);
  not_before_ = std::max(not_before_, context_->now + milliseconds{answer->throttle_ms});
  if (!answer->cluster_id.empty())
    context_->options.cluster_id = answer->cluster_id;
  candidates_.clear();
  for (const auto& [id, address] : answer->brokers)
    candidates_.push_back(address);
  std::ranges::copy(context_->options.bootstrap, std::back_inserter(candidates_));
  return std::move(*answer);
}

void metadata_client::fail(const error& reason) {
  if (link_.awaited_since() != never) // The partitions that were asked for still wait.
    context_->lookup_due = context_->now;
  link_.fail(reason);
  ask_another();
}

void metadata_client::doubt() {
  if (context_->now < trusted_until_)
    return;
  trusted_until_ = context_->now + std::min(first_patience, context_->options.broker_timeout);
  ask_another();
}

void metadata_client::ask_another() {
  link_.close();
  const auto is_same = [this](const host_port& other) {
    return other.host == address_.host && other.port == address_.port;
  };
  ++turn_;
  for (auto left = candidates_.size(); left > 0 && is_same(candidates_[turn_ % candidates_.size()]); --left)
    ++turn_;
}

} // namespace weir::detail::direct
