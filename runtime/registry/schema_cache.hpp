// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/registry/connection.hpp>
#include <weir/runtime/registry/known_schema.hpp>

#include <condition_variable>
#include <deque>
#include <list>
#include <thread>

namespace weir::detail::registry {

/// What a cache knows about one lookup at present. With neither a schema nor a failure, the lookup is under way.
struct lookup_state {
  shared_schema found{};
  std::optional<call_error> failure{}; ///< Of the last call.
  bool is_outdated = false;            ///< The failure is from long ago, and a new call is under way.
  bool is_slow = false;                ///< The call has taken longer than an ordinary one does.
  milliseconds missing_for{};          ///< From the first to the last of a row of answers that the id is unknown.
};

/// Keeps schemas, and looks up those that it lacks on threads of its own, one call at a time for each. It calls again
/// only when it is asked again, and the backoff is over. Threads may share it.
class schema_cache {
public:
  using job = std::function<or_call_error<shared_schema>(connection&)>;

  static constexpr std::size_t max_entries = 10'000;
  static constexpr std::size_t max_bytes = std::size_t{64} << 20U;
  static constexpr std::size_t max_threads = 4;
  /// How long a call may take before it is reported.
  static constexpr milliseconds patience{3000};

  explicit schema_cache(std::shared_ptr<const options> settings) : options_{std::move(settings)} {}

  /// `key` stands for what `call` gets. A schema is renewed after `lifetime`, and serves until that succeeds. With
  /// `may_block`, it waits for a new call until that is slow.
  lookup_state get(const std::string& key, const job& call, bool may_block, milliseconds lifetime = forever);

private:
  struct entry {
    std::string key;
    shared_schema found{};
    std::optional<call_error> failure{};
    job call{}; ///< Set while a call is queued or under way.
    milliseconds lifetime{};
    instant due{}; ///< The next call may begin then.
    instant asked_at{};
    instant missing_since = never;
    milliseconds missing_for{};
    milliseconds backoff{};
    bool is_outdated = false; ///< Nobody asked when the last backoff ended.
    std::size_t waiters = 0;
  };
  using entry_list = std::list<entry>;

  void start(entry& target, const job& call, instant now);
  void serve(const std::stop_token& stop);
  void finish(entry& target, or_call_error<shared_schema> result);
  void evict();

  std::shared_ptr<const options> options_;
  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::condition_variable has_finished_;
  entry_list entries_; ///< The one that was used last comes first.
  std::map<std::string_view, entry_list::iterator> by_key_;
  std::deque<entry*> queue_;
  std::size_t bytes_ = 0;
  std::size_t open_calls_ = 0;
  std::vector<std::jthread> threads_; ///< They use all of the above, so they end first.
};

} // namespace weir::detail::registry
