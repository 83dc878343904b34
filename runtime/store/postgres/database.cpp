// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/store/database.hpp>

#include <weir/config/region_options.hpp>
#include <weir/protocol/text.hpp>

#include <endian.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <array>

namespace weir::detail::sql {

namespace {

using std::chrono::steady_clock;

class postgres_database final : public database {
public:
  postgres_database(std::string address, std::chrono::milliseconds timeout)
      : address_{std::move(address)},
        timeout_{std::clamp<std::chrono::milliseconds>(timeout, std::chrono::milliseconds{1}, std::chrono::days{20})} {}

  void connect() {
    // libpq counts this one in seconds. The address comes later, so it may set another.
    const auto seconds = std::to_string(std::chrono::ceil<std::chrono::seconds>(timeout_).count());
    const std::array<const char*, 4> names{"connect_timeout", "fallback_application_name", "dbname", nullptr};
    const std::array<const char*, 4> values{seconds.c_str(), "weir", address_.c_str(), nullptr};
    connection_.reset(PQconnectdbParams(names.data(), values.data(), 1));
    if (PQstatus(connection_.get()) != CONNECTION_OK || PQsetnonblocking(connection_.get(), 1) != 0)
      lose_connection();
    PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr); // They would go to standard error.
    run("SET synchronous_commit = on", {});
    // A member that is frozen inside a transaction must not keep its successor waiting.
    run("SET idle_in_transaction_session_timeout = " + std::to_string(timeout_.count()), {});
    // This side gives up first. The server must then not wait for good.
    run("SET statement_timeout = " + std::to_string(timeout_.count() + 1000), {});
  }

  void begin(bool changes_tables) override {
    if (!connection_)
      connect();
    run("BEGIN ISOLATION LEVEL READ COMMITTED", {});
    if (changes_tables)
      run("SELECT pg_advisory_xact_lock(2003134834)", {}); // The number spells "weir".
  }

  void roll_back() noexcept override { connection_.reset(); }

  std::vector<row> run(const std::string& statement, const std::vector<parameter>& parameters) override {
    send(statement, parameters);
    const auto deadline = steady_clock::now() + timeout_;
    result_ptr result{nullptr, PQclear};
    for (auto next = await_result(deadline); next; next = await_result(deadline))
      result = std::move(next);
    if (const auto status = PQresultStatus(result.get()); status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK)
      lose_connection();
    std::vector<row> rows(static_cast<std::size_t>(PQntuples(result.get())));
    for (int i = 0; auto& columns : rows) {
      for (int j = 0; j < PQnfields(result.get()); ++j)
        columns.emplace_back(PQgetvalue(result.get(), i, j), static_cast<std::size_t>(PQgetlength(result.get(), i, j)));
      ++i;
    }
    return rows;
  }

  bool has_table(const std::string& name) override {
    return !run("SELECT 1 FROM pg_class WHERE relname = convert_from($1, 'UTF8') AND pg_table_is_visible(oid)", {name})
                .empty();
  }

private:
  using result_ptr = std::unique_ptr<PGresult, decltype(&PQclear)>;

  void send(const std::string& statement, const std::vector<parameter>& parameters) {
    constexpr Oid bytea = 17;
    constexpr Oid bigint = 20;
    std::vector<std::uint64_t> numbers(parameters.size());
    std::vector<Oid> types;
    std::vector<const char*> values;
    std::vector<int> sizes;
    for (const auto& next : parameters) {
      const auto* bytes = std::get_if<std::string_view>(&next);
      auto& number = numbers[types.size()] =
          bytes ? 0 : htobe64(static_cast<std::uint64_t>(std::get<std::int64_t>(next)));
      const auto sent = bytes ? *bytes : std::string_view{reinterpret_cast<const char*>(&number), sizeof number};
      types.push_back(bytes ? bytea : bigint);
      values.push_back(sent.empty() ? "" : sent.data());
      sizes.push_back(static_cast<int>(sent.size()));
    }
    const std::vector<int> binary(parameters.size(), 1);
    if (PQsendQueryParams(connection_.get(), statement.c_str(), static_cast<int>(types.size()), types.data(),
                          values.data(), sizes.data(), binary.data(), 1) != 1)
      lose_connection();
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
