// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cluster_state.hpp"

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <set>
#include <thread>

namespace weir::test::scripted {

/// A response that is about to be sent, which a script may change.
struct exchange {
  const request& asked;
  cluster_state& state;
  response answer;
  bool is_held = false;                       ///< It waits for `cluster::release`.
  bool closes = false;                        ///< The connection ends after it.
  std::function<void(std::string&)> damage{}; ///< Changes the whole frame.

  /// Ends the connection without a response.
  void drop() {
    closes = true;
    damage = [](std::string& frame) { frame.clear(); };
  }
};

/// Kafka brokers on loopback, which answer from a `cluster_state` and do what a test's scripts say. Scripts run under
/// the cluster's lock, on its threads, so they must neither call it nor make a test's checks.
class cluster {
public:
  using script = std::function<void(exchange&)>;

  cluster() = default;
  cluster(const cluster&) = delete;
  cluster& operator=(const cluster&) = delete;
  ~cluster();

  /// Opens a port. It answers as each broker that the state places there, and knows the metadata in any case.
  std::uint16_t listen();

  /// Opens a port for a new broker, or moves a broker to a new port.
  std::uint16_t place_broker(std::int32_t id);

  /// A port that is down ends every connection. It stays bound, so that no other process can get it.
  void set_down(std::uint16_t port, bool is_down = true);

  void drop_connections();

  /// Reads or changes the state in one step. Fetches that wait look at it again.
  template <class Function>
  auto with(Function use) {
    const std::scoped_lock lock{mutex_};
    changed_.notify_all();
    return use(state_);
  }

  /// Runs `next` on each response to this kind of request, in place of the last script.
  void on(api key, script next = {});

  /// Sends the responses that are held.
  void release();

  [[nodiscard]] std::size_t held() const;

  /// All requests so far, in the order of their arrival.
  [[nodiscard]] std::vector<request> requests() const;
  [[nodiscard]] std::vector<request> requests(api key) const;
  [[nodiscard]] std::size_t count(api key) const;

  /// The bytes of record batches that were sent for the partition.
  [[nodiscard]] std::size_t bytes_sent(const topic_partition& source) const;

  /// What clients have done against the protocol, one line for each time.
  [[nodiscard]] std::string violations() const;

private:
  struct endpoint {
    int socket = -1;
    std::uint16_t port = 0;
    std::size_t number = 0;
    bool is_cut = false;
    bool is_done = false;
    std::thread thread{};
  };

  void accept_all(const endpoint& listener);
  void serve(endpoint& link);
  std::pair<std::string, bool> respond(const endpoint& link, request asked, bool is_first);
  void cut(endpoint& link);

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  cluster_state state_;
  std::list<endpoint> listeners_;
  std::list<endpoint> links_;
  std::size_t link_count_ = 0;
  std::set<std::uint16_t> down_;
  std::map<api, script> scripts_;
  std::size_t held_ = 0;
  std::size_t releases_ = 0;
  std::vector<request> requests_;
  std::map<topic_partition, std::size_t> bytes_sent_;
  std::string violations_;
};

} // namespace weir::test::scripted
