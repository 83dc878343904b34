// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/sql_store.hpp>

#include <pthread.h>

namespace weir::test {

/// A store that calls `hook` before each transaction, and after its commit. There is one hook in a process.
class hooked_store final : public detail::sql::database {
public:
  enum class moment : std::uint8_t { before, after };

  static store_address address(const std::string& path, std::function<void(moment)> hook) {
    static const std::string scheme = "postgres-lookalike://";
    the_hook = std::move(hook);
    store_address result{scheme + path};
    result.open_url = [](const std::string& url,
                         std::chrono::milliseconds timeout) -> expected<std::unique_ptr<database>> {
      auto inner = detail::open_database(file_or_postgres(url.substr(scheme.size())), timeout);
      if (!inner)
        return inner;
      return std::make_unique<hooked_store>(std::move(*inner));
    };
    return result;
  }

  /// Whether the calling thread is the one on which a region restores and merges.
  static bool is_in_background() {
    std::array<char, 16> name{};
    pthread_getname_np(pthread_self(), name.data(), name.size());
    return std::string_view{name.data()} == "weir.state";
  }

  explicit hooked_store(std::unique_ptr<database> inner) : inner_{std::move(inner)} {}

  void begin(bool changes_tables) override {
    the_hook(moment::before);
    inner_->begin(changes_tables);
  }

  void begin_reading() override {
    the_hook(moment::before);
    inner_->begin_reading();
  }

  void roll_back() noexcept override { inner_->roll_back(); }
  bool has_table(const std::string& name) override { return inner_->has_table(name); }

  std::vector<detail::sql::row> run(const std::string& statement,
                                    const std::vector<detail::sql::parameter>& parameters) override {
    auto rows = inner_->run(statement, parameters);
    if (statement == "COMMIT")
      the_hook(moment::after);
    return rows;
  }

private:
  static inline std::function<void(moment)> the_hook;
  std::unique_ptr<database> inner_;
};

} // namespace weir::test
