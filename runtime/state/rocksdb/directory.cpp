// SPDX-License-Identifier: Apache-2.0
#include <weir/config/region_options.hpp>
#include <weir/protocol/detail/topology.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/state/rocksdb/instance.hpp>

#include <fcntl.h>
#include <spdlog/fmt/fmt.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

namespace weir::detail {

namespace {

namespace fs = std::filesystem;

/// Weir deletes only folders whose name ends so.
constexpr std::string_view instance_suffix = ".weir-state";

/// Makes any text the name of one folder. The hash keeps names apart that had to be changed or cut.
std::string folder_name(const std::string& text) {
  constexpr std::size_t max_size = 200;
  auto name = text.substr(0, max_size);
  std::ranges::replace_if(name, [](unsigned char next) { return next == '/' || next < ' '; }, '_');
  if (name.starts_with('.'))
    name.front() = '_';
  return name == text ? name : fmt::format("{}-{:08x}", name, stable_hash(text));
}

error directory_error(const fs::path& path, const std::error_code& cause) {
  return {errc::client_failed, printable("cannot use the state directory " + path.string() + ": " + cause.message())};
}

/// A region's folder, with one RocksDB instance for each partition. A lock keeps other processes out.
class rocksdb_directory final : public backend_factory {
public:
  rocksdb_directory(fs::path root, std::size_t memory)
      : root_{std::move(root)}, pool_{std::make_shared<rocksdb_pool>(memory)} {}
  rocksdb_directory(const rocksdb_directory&) = delete;
  rocksdb_directory& operator=(const rocksdb_directory&) = delete;
  ~rocksdb_directory() override { release_lock(); }

  /// A process that was just killed may hold the lock for a moment longer.
  expected<void> take_lock() {
    constexpr std::chrono::milliseconds pause{50};
    if (auto made = make_root(); !made)
      return made;
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-vararg)
    lock_ = ::open((root_ / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    for (int tries = 0; lock_ < 0 || flock(lock_, LOCK_EX | LOCK_NB) != 0; ++tries) {
      if (lock_ < 0 || errno != EWOULDBLOCK)
        return fail(directory_error(root_, {errno, std::generic_category()}));
      if (tries == 40)
        return fail(errc::invalid_option, printable("another process or consumer uses the state directory " +
                                                    root_.string() + "; give each member a directory of its own"));
      std::this_thread::sleep_for(pause);
    }
    return {};
  }

  expected<std::unique_ptr<state_backend>> open(const topic_partition& source) override {
    const std::scoped_lock lock{mutex_};
    return keep_lock().and_then([&] { return rocksdb_pool::open(pool_, path_of(source)); });
  }

  expected<void> remove(const topic_partition& source) override {
    const std::scoped_lock lock{mutex_};
    return keep_lock().and_then([&]() -> expected<void> {
      std::error_code problem;
      // Without this file nothing of the instance counts, so a removal that is cut short leaves no part of a state.
      fs::remove(path_of(source) / "CURRENT", problem);
      fs::remove_all(path_of(source), problem);
      return problem ? fail(directory_error(path_of(source), problem)) : expected<void>{};
    });
  }

  void remove_all_but(const std::set<topic_partition>& sources) override {
    std::set<fs::path> wanted;
    for (const auto& source : sources)
      wanted.insert(path_of(source));
    const std::scoped_lock lock{mutex_};
    std::error_code problem;
    for (fs::directory_iterator next{root_, problem}; has_lock() && !problem && next != fs::directory_iterator{};
         next.increment(problem))
      if (const auto& path = next->path();
          path.extension() == instance_suffix && !wanted.contains(path) && !pool_->is_open(path))
        fs::remove_all(path, problem);
  }

  void close() override {
    const std::scoped_lock lock{mutex_};
    is_closed_ = true;
    release_lock();
  }

private:
  [[nodiscard]] fs::path path_of(const topic_partition& source) const {
    const auto name = source.topic.empty() ? "(shared)" : folder_name(source.topic);
    return root_ / fmt::format("{}-{}{}", name, source.partition, instance_suffix);
  }

  /// The state is as private as the store.
  [[nodiscard]] expected<void> make_root() const {
    std::error_code problem;
    fs::create_directories(root_.parent_path(), problem);
    if (!problem && mkdir(root_.c_str(), S_IRWXU) != 0 && errno != EEXIST)
      problem = {errno, std::generic_category()};
    return problem ? fail(directory_error(root_, problem)) : expected<void>{};
  }

  [[nodiscard]] bool has_lock() const {
    struct stat file{};
    return lock_ >= 0 && fstat(lock_, &file) == 0 && file.st_nlink > 0;
  }

  /// The folder may have been deleted while in use, and the lock with it.
  expected<void> keep_lock() {
    if (is_closed_)
      return fail(errc::client_failed, "the state directory is closed");
    if (has_lock())
      return {};
    release_lock();
    return take_lock().map_error([this](error cause) {
      release_lock();
      return cause;
    });
  }

  void release_lock() {
    if (lock_ >= 0)
      ::close(std::exchange(lock_, -1));
  }

  fs::path root_;
  std::shared_ptr<rocksdb_pool> pool_;
  std::mutex mutex_;
  int lock_ = -1;
  bool is_closed_ = false;
};

expected<std::unique_ptr<backend_factory>> open_rocksdb_directory(const backend_setup& setup) {
  std::error_code problem;
  const auto root = fs::absolute(setup.path, problem) / folder_name(setup.region);
  if (problem)
    return fail(directory_error(setup.path, problem));
  auto directory = std::make_unique<rocksdb_directory>(root, setup.memory);
  if (const auto locked = directory->take_lock(); !locked)
    return fail(locked.error());
  return directory;
}

} // namespace

} // namespace weir::detail

weir::local_directory weir::rocksdb_in(std::string path) {
  return {std::move(path), detail::open_rocksdb_directory};
}
