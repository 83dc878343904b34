// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/store/database.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/store/records.hpp>

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <thread>

namespace weir::detail::sql {

namespace {

/// A connection to an SQLite file, which caches its prepared statements.
class sqlite_database final : public database {
public:
  /// Errors call the file `name`.
  sqlite_database(const std::string& path, std::string name, int flags, std::chrono::milliseconds timeout)
      : name_{std::move(name)}, timeout_{timeout} {
    sqlite3* raw = nullptr;
    const auto code = sqlite3_open_v2(path.c_str(), &raw, flags, nullptr);
    connection_.reset(raw);
    check(code);
    sqlite3_busy_handler(raw, wait_for_lock, this);
    run("PRAGMA secure_delete = FAST", {}); // Debian's default would write zeros over each chunk that is deleted.
    run("PRAGMA journal_size_limit = 67108864", {});
    run("PRAGMA synchronous = FULL", {}); // With a write-ahead log, less would lose commits when the power fails.
  }

  void begin(bool /*changes_tables*/) override {
    require_file();
    run("BEGIN IMMEDIATE", {});
  }

  void begin_reading() override {
    require_file();
    run("BEGIN", {});
  }

  void roll_back() noexcept override { sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr); }

  std::vector<row> run(const std::string& statement, const std::vector<parameter>& parameters) override {
    auto& prepared = statements_[statement];
    if (sqlite3_stmt* raw = nullptr; !prepared) {
      check(sqlite3_prepare_v2(connection_.get(), statement.c_str(), -1, &raw, nullptr));
      prepared.reset(raw);
    }
    const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_reset)> running{prepared.get(), sqlite3_reset};
    for (std::size_t i = 0; i < parameters.size(); ++i)
      bind(running.get(), sqlite3_bind_parameter_index(running.get(), ('$' + std::to_string(i + 1)).c_str()),
           parameters[i]);
    std::vector<row> rows;
    while (check(sqlite3_step(running.get())) == SQLITE_ROW) {
      auto& columns = rows.emplace_back();
      for (int i = 0; i < sqlite3_column_count(running.get()); ++i) {
        const auto* bytes = static_cast<const char*>(sqlite3_column_blob(running.get(), i));
        columns.emplace_back(bytes, bytes + sqlite3_column_bytes(running.get(), i));
      }
    }
    if (statement == "COMMIT")
      require_file();
    return rows;
  }

  bool has_table(const std::string& name) override {
    return !run("SELECT name FROM sqlite_master WHERE name = CAST($1 AS TEXT)", {name}).empty();
  }

private:
  struct finalizer {
    void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
  };

  /// SQLite's own handler sleeps for up to 100 ms, and so misses the gaps between the transactions of a merge.
  static int wait_for_lock(void* self, int tries) {
    auto& waiter = *static_cast<sqlite_database*>(self);
    const auto now = std::chrono::steady_clock::now();
    if (tries == 0)
      waiter.busy_since_ = now;
    if (now - waiter.busy_since_ >= waiter.timeout_)
      return 0;
    std::this_thread::sleep_for(std::chrono::microseconds{tries < 1000 ? 250 : 5000});
    return 1;
  }

  /// SQLite goes on writing to a file that has lost its name, where no later run would find the checkpoints.
  void require_file() const {
    int has_moved = 0;
    if (sqlite3_file_control(connection_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &has_moved) == SQLITE_OK &&
        has_moved != 0)
      report_damage(name_ + " was deleted or replaced while in use");
  }

  void bind(sqlite3_stmt* statement, int index, const parameter& value) const {
    if (const auto* bytes = std::get_if<std::string_view>(&value))
      check(sqlite3_bind_blob64(statement, index, bytes->empty() ? "" : bytes->data(), bytes->size(), nullptr));
    else
      check(sqlite3_bind_int64(statement, index, std::get<std::int64_t>(value)));
  }

  int check(int code) const { // NOLINT(modernize-use-nodiscard)
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
      return code;
    const auto reason = name_ + ": " + sqlite3_errmsg(connection_.get());
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
      report_damage(reason);
    throw failure{code == SQLITE_BUSY ? errc::timed_out : errc::client_failed,
                  printable("cannot use the checkpoint store " + reason)};
  }

  std::string name_;
  std::chrono::milliseconds timeout_;
  std::chrono::steady_clock::time_point busy_since_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> connection_{nullptr, sqlite3_close};
  std::map<std::string, std::unique_ptr<sqlite3_stmt, finalizer>> statements_;
};

/// The file appears under its name only once it is a database. So an empty one has lost its content, and is not just
/// being created by another process.
void create_file(const std::string& path, std::chrono::milliseconds timeout) {
  auto draft = path + ".new-XXXXXX";
  const int descriptor = mkstemp(draft.data()); // Its mode is 0600, and SQLite gives its other files the same.
  if (descriptor < 0)
    throw failure{errc::client_failed, printable("cannot create the checkpoint store " + path + ": " +
                                                 std::generic_category().message(errno))};
  close(descriptor);
  sqlite_database{draft, path, SQLITE_OPEN_READWRITE, timeout}.run("PRAGMA journal_mode = WAL", {});
  std::error_code problem;
  std::filesystem::create_hard_link(draft, path, problem);
  unlink(draft.c_str());
  if (problem && problem != std::errc::file_exists)
    throw failure{errc::client_failed,
                  printable("cannot create the checkpoint store " + path + ": " + problem.message())};
}

/// SQLite creates the -wal and -shm files with the mode of the database. If they date from a time when the database was
/// read-only, they would keep it read-only.
void make_side_files_writable(const std::string& file) {
  using std::filesystem::perms;
  std::error_code problem;
  const auto writers = std::filesystem::status(file, problem).permissions() & (perms::owner_write | perms::group_write);
  if (problem)
    return;
  for (const auto* suffix : {"-wal", "-shm"})
    if (const auto side = file + suffix; faccessat(AT_FDCWD, side.c_str(), W_OK, AT_EACCESS) != 0)
      std::filesystem::permissions(side, writers, std::filesystem::perm_options::add, problem);
}

} // namespace

expected<std::unique_ptr<database>> open_sqlite(const std::string& path, std::chrono::milliseconds timeout,
                                                if_missing missing) try {
  std::error_code problem;
  const std::string file = std::filesystem::absolute(path, problem); // SQLite gives some relative names a meaning.
  if (problem)
    return fail(errc::invalid_option, printable("the checkpoint store '" + path + "' is no path"));
  // The log is looked for first, because another process may be creating the file and then its log.
  const bool has_log = std::filesystem::exists(file + "-wal", problem);
  if (!std::filesystem::exists(file, problem)) {
    if (has_log && !problem) // SQLite would apply the old log to the new file.
      report_damage(file + " is missing, but its -wal file is left, which must be deleted first");
    if (missing == if_missing::refuse && !problem)
      report_damage(file + " was deleted while in use");
    create_file(file, timeout);
  }
  make_side_files_writable(file);
  if (std::filesystem::file_size(file, problem) < 512) // That is less than a page, and SQLite might start afresh.
    report_damage(file + " is empty or cut short");
  return std::make_unique<sqlite_database>(file, file, SQLITE_OPEN_READWRITE, timeout);
} catch (const failure& problem) {
  return fail(problem.code, problem.what());
}

} // namespace weir::detail::sql
