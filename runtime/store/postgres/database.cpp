// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/store/database.hpp>

#include <weir/config/region_options.hpp>
#include <weir/protocol/detail/topology.hpp>
#include <weir/protocol/text.hpp>

#include <endian.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <array>

namespace weir::detail::sql {

namespace {

using std::chrono::steady_clock;

/// A statement's parameters as libpq takes them, all in binary form.
struct bound_values {
  explicit bound_values(const std::vector<parameter>& parameters)
      : numbers(parameters.size()), formats(parameters.size(), 1) {
    constexpr Oid bytea = 17;
    constexpr Oid bigint = 20;
    for (const auto& next : parameters) {
      const auto* bytes = std::get_if<std::string_view>(&next);
      auto& number = numbers[types.size()] =
          bytes ? 0 : htobe64(static_cast<std::uint64_t>(std::get<std::int64_t>(next)));
      const auto sent = bytes ? *bytes : std::string_view{reinterpret_cast<const char*>(&number), sizeof number};
      types.push_back(bytes ? bytea : bigint);
      values.push_back(sent.empty() ? "" : sent.data());
      sizes.push_back(static_cast<int>(sent.size()));
    }
  }

  [[nodiscard]] int count() const { return static_cast<int>(types.size()); }

  std::vector<std::uint64_t> numbers; ///< `values` points into it.
  std::vector<int> formats;
  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> sizes;
};

/// A connection to PostgreSQL that never waits past its timeout, and connects again after a failure.
class postgres_database final : public database {
public:
  postgres_database(std::string address, std::chrono::milliseconds timeout)
      : address_{std::move(address)},
        timeout_{std::clamp<std::chrono::milliseconds>(timeout, std::chrono::milliseconds{1}, std::chrono::days{20})} {}

  void connect() {
    // libpq counts `connect_timeout` in seconds. The address comes later in the list, so it may override the timeout.
    const auto seconds = std::to_string(std::chrono::ceil<std::chrono::seconds>(timeout_).count());
    const std::array<const char*, 4> names{"connect_timeout", "fallback_application_name", "dbname", nullptr};
    const std::array<const char*, 4> values{seconds.c_str(), "weir", address_.c_str(), nullptr};
    connection_.reset(PQconnectdbParams(names.data(), values.data(), 1));
    if (PQstatus(connection_.get()) != CONNECTION_OK || PQsetnonblocking(connection_.get(), 1) != 0)
      lose_connection();
    PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr); // libpq would print notices.
    run("SET synchronous_commit = on", {});
    // A group member that is frozen inside a transaction must not keep its successor waiting.
    run("SET idle_in_transaction_session_timeout = " + std::to_string(timeout_.count()), {});
    // The client times out first. The server's longer timeout ends the statement that the client has left behind.
    run("SET statement_timeout = " + std::to_string(timeout_.count() + 1000), {});
  }

  void begin(bool changes_tables) override {
    if (!connection_)
      connect();
    run("BEGIN ISOLATION LEVEL READ COMMITTED", {});
    if (changes_tables)
      run("SELECT pg_advisory_xact_lock(2003134834)", {}); // The number spells "weir".
  }

  void begin_reading() override {
    if (!connection_)
      connect();
    run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", {});
  }

  void allow_idling() override { run("SET LOCAL idle_in_transaction_session_timeout = 0", {}); }

  void lock_region(const std::string& name) override {
    run("SELECT pg_advisory_xact_lock(2003134834, CAST($1 AS INTEGER))", {std::int64_t{stable_hash(name) >> 1U}});
  }

  void roll_back() noexcept override { connection_.reset(); }

  std::vector<row> run(const std::string& statement, const std::vector<parameter>& parameters) override {
    const bound_values bound{parameters};
    require(PQsendQueryParams(connection_.get(), statement.c_str(), bound.count(), bound.types.data(),
                              bound.values.data(), bound.sizes.data(), bound.formats.data(), 1));
    return await_rows(steady_clock::now() + timeout_);
  }

  /// In pipeline mode, libpq sends all runs before it waits for the first answer.
  std::vector<std::vector<row>> run_each(const std::string& statement,
                                         const std::vector<std::vector<parameter>>& runs) override {
    if (runs.empty())
      return {};
    const auto deadline = steady_clock::now() + timeout_;
    const bound_values first{runs.front()};
    require(PQenterPipelineMode(connection_.get()));
    require(PQsendPrepare(connection_.get(), "", statement.c_str(), first.count(), first.types.data()));
    for (const auto& parameters : runs) {
      const bound_values bound{parameters};
      require(PQsendQueryPrepared(connection_.get(), "", bound.count(), bound.values.data(), bound.sizes.data(),
                                  bound.formats.data(), 1));
    }
    require(PQpipelineSync(connection_.get()));
    await_rows(deadline); // The answer to the preparation.
    std::vector<std::vector<row>> results(runs.size());
    for (auto& rows : results)
      rows = await_rows(deadline);
    if (PQresultStatus(await_result(deadline).get()) != PGRES_PIPELINE_SYNC)
      lose_connection();
    require(PQexitPipelineMode(connection_.get()));
    return results;
  }

  bool has_table(const std::string& name) override {
    return !run("SELECT 1 FROM pg_class WHERE relname = convert_from($1, 'UTF8') AND pg_table_is_visible(oid)", {name})
                .empty();
  }

private:
  using result_ptr = std::unique_ptr<PGresult, decltype(&PQclear)>;

  void require(int status) {
    if (status != 1)
      lose_connection();
  }

  /// Takes all results of one statement.
  std::vector<row> await_rows(steady_clock::time_point deadline) {
    std::vector<row> rows;
    for (auto result = await_result(deadline); result; result = await_result(deadline)) {
      if (const auto status = PQresultStatus(result.get()); status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK)
        lose_connection();
      for (int i = 0; i < PQntuples(result.get()); ++i) {
        auto& columns = rows.emplace_back();
        for (int j = 0; j < PQnfields(result.get()); ++j)
          columns.emplace_back(PQgetvalue(result.get(), i, j),
                               static_cast<std::size_t>(PQgetlength(result.get(), i, j)));
      }
    }
    if (PQstatus(connection_.get()) != CONNECTION_OK)
      lose_connection();
    return rows;
  }

  /// libpq's blocking calls would wait for ever for a server that is frozen.
  result_ptr await_result(steady_clock::time_point deadline) {
    for (auto unsent = PQflush(connection_.get()); unsent != 0 || PQisBusy(connection_.get()) == 1;
         unsent = PQflush(connection_.get())) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - steady_clock::now()).count();
      if (left <= 0)
        throw failure{errc::timed_out,
                      "the checkpoint store did not answer within " + std::to_string(timeout_.count()) + "ms"};
      pollfd socket{PQsocket(connection_.get()), static_cast<short>(unsent == 0 ? POLLIN : POLLIN | POLLOUT), 0};
      if (unsent < 0 || (poll(&socket, 1, static_cast<int>(left)) > 0 && PQconsumeInput(connection_.get()) != 1))
        lose_connection();
    }
    return {PQgetResult(connection_.get()), PQclear};
  }

  [[noreturn]] void lose_connection() {
    std::string reason = PQerrorMessage(connection_.get());
    reason.erase(std::min(reason.find('\n'), reason.size())); // The further lines are hints, and may quote rows.
    const bool is_down = PQstatus(connection_.get()) != CONNECTION_OK;
    connection_.reset();
    throw failure{is_down ? errc::unreachable : errc::client_failed,
                  printable("cannot use the checkpoint store: " + reason)};
  }

  std::string address_;
  std::chrono::milliseconds timeout_;
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_{nullptr, PQfinish};
};

} // namespace

expected<std::unique_ptr<database>> open_postgres(const std::string& address, std::chrono::milliseconds timeout) try {
  // libpq's own words for a malformed address quote it, password and all.
  if (const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed{
          PQconninfoParse(address.c_str(), nullptr), PQconninfoFree};
      !parsed)
    return fail(errc::invalid_option,
                "the checkpoint store's address is malformed; write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
                "with special characters percent-encoded");
  auto opened = std::make_unique<postgres_database>(address, timeout);
  opened->connect();
  return opened;
} catch (const failure& problem) {
  return fail(problem.code, problem.what());
}

} // namespace weir::detail::sql

weir::store_address weir::file_or_postgres(std::string text) {
  store_address address{std::move(text)};
  address.open_url = detail::sql::open_postgres;
  return address;
}
