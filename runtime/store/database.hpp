// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <chrono>
#include <memory>
#include <stdexcept>
#include <variant>
#include <vector>

namespace weir::detail::sql {

/// Thrown to leave a transaction, which is then rolled back.
struct failure : std::runtime_error {
  failure(errc kind, const std::string& message) : std::runtime_error{message}, code{kind} {}

  errc code;
};

/// A `BIGINT`, or the bytes of a `BYTEA`. Names are bytes too, so no encoding can refuse or change them.
using parameter = std::variant<std::int64_t, std::string_view>;

/// The columns, which are all `BYTEA`.
using row = std::vector<std::string>;

/// A connection to an SQL database. Its calls throw `failure`, at the latest after its timeout.
class database {
public:
  virtual ~database() = default;

  /// Connects again if it has to. With `changes_tables`, no other such transaction runs at the same time.
  virtual void begin(bool changes_tables) = 0;
  /// Begins a transaction that sees the database as of one moment, and keeps no writer waiting.
  virtual void begin_reading() = 0;
  /// Lets the present transaction wait between two statements for longer than the timeout, as it may for an operator.
  virtual void allow_idling() {}
  /// Waits until no other transaction has locked the region. A database with one writer at a time needs no such lock.
  virtual void lock_region(const std::string& /*name*/) {}
  virtual void roll_back() noexcept = 0;

  /// The parameters are `$1`, `$2` and so on.
  virtual std::vector<row> run(const std::string& statement, const std::vector<parameter>& parameters) = 0;

  /// Runs a statement once for each list of parameters, in one round trip, and gives the rows of each run.
  virtual std::vector<std::vector<row>> run_each(const std::string& statement,
                                                 const std::vector<std::vector<parameter>>& runs) {
    std::vector<std::vector<row>> results;
    results.reserve(runs.size());
    for (const auto& parameters : runs)
      results.push_back(run(statement, parameters));
    return results;
  }

  [[nodiscard]] virtual bool has_table(const std::string& name) = 0;
};

/// What opening does about a file, a table or a region that is not there.
enum class if_missing : std::uint8_t { create, refuse };

/// Only its owner can read or write a file that this call creates.
expected<std::unique_ptr<database>> open_sqlite(const std::string& path, std::chrono::milliseconds timeout,
                                                if_missing missing = if_missing::create);

/// `address` is a URL or a connection string of libpq. No error shows the address, which may hold a password.
expected<std::unique_ptr<database>> open_postgres(const std::string& address, std::chrono::milliseconds timeout);

} // namespace weir::detail::sql
