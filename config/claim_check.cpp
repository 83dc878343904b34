// SPDX-License-Identifier: Apache-2.0
#include <weir/config/claim_check.hpp>

#include <weir/config/values.hpp>

#include <fcntl.h>
#include <openssl/sha.h>
#include <spdlog/fmt/fmt.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>
#include <mutex>
#include <random>

namespace weir {

namespace {

constexpr std::string_view claim_header = "weir.claim";
constexpr off_t max_claim_bytes = 1'000'000'000;

using open_file = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

open_file open_path(const std::filesystem::path& path, int flags, const char* mode, mode_t rights = 0) {
  const auto descriptor = open(path.c_str(), flags | O_CLOEXEC, rights); // NOLINT(cppcoreguidelines-pro-type-vararg)
  return {descriptor < 0 ? nullptr : fdopen(descriptor, mode), std::fclose};
}

std::string digest_of(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

tl::unexpected<error> file_failure(errc code, const char* doing, const std::filesystem::path& path) {
  return fail(code, fmt::format("cannot {} {}: {}", doing, path.string(), std::generic_category().message(errno)));
}

/// Writes and syncs a temporary file, and renames it, so that the file has its name only when it is whole.
expected<void> write_claim(const std::filesystem::path& path, std::string_view bytes) {
  const auto temporary = fmt::format("{}.new-{:08x}", path.string(), std::random_device{}());
  struct stat facts{};
  const bool is_shared = stat(path.parent_path().c_str(), &facts) == 0 && (facts.st_mode & S_ISGID) != 0;
  const auto file = open_path(temporary, O_WRONLY | O_CREAT | O_EXCL, "wb", is_shared ? 0640 : 0600);
  const auto folder = file ? open_path(path.parent_path(), O_RDONLY, "r") : open_file{nullptr, std::fclose};
  if (folder && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
      std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0 &&
      std::rename(temporary.c_str(), path.c_str()) == 0 && fsync(fileno(folder.get())) == 0)
    return {};
  auto failure = file_failure(errc::try_later, "write", path);
  unlink(temporary.c_str());
  return failure;
}

/// Remembers since when each file has been missing. A share may be slow to show a file, or may not be mounted yet.
class missing_claims {
public:
  explicit missing_claims(std::chrono::milliseconds patience) : patience_{patience} {}

  [[nodiscard]] error note(const std::filesystem::path& path) {
    constexpr std::size_t max_files = 100'000;
    const auto now = std::chrono::steady_clock::now();
    const std::scoped_lock lock{mutex_};
    if (since_.size() >= max_files)
      since_.clear();
    const auto waited = now - since_.try_emplace(path.filename(), now).first->second;
    const auto text = "the claim-check file " + path.string() + " is missing";
    if (std::chrono::floor<std::chrono::milliseconds>(waited) < patience_)
      return {errc::try_later, text + "; is its file system mounted?"};
    return {errc::record_failed,
            fmt::format("{} after {}; mount its file system, or put the file back", text, format_duration(patience_))};
  }

  void forget(const std::string& name) {
    const std::scoped_lock lock{mutex_};
    since_.erase(name);
  }

private:
  std::chrono::milliseconds patience_;
  std::mutex mutex_;
  std::map<std::string, std::chrono::steady_clock::time_point> since_;
};

expected<std::string> read_claim(const std::filesystem::path& directory, const std::string& name,
                                 missing_claims& missing) {
  if (name.size() != 64 || name.find_first_not_of("0123456789abcdef") != std::string::npos)
    return fail(errc::malformed_record, "the header weir.claim is not a SHA-256 in hexadecimal");
  const auto path = directory / name;
  const auto file = open_path(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, "rb");
  if (!file) {
    const auto cause = errno;
    if (cause == ENOENT)
      return fail(missing.note(path));
    auto failure = file_failure(cause == ELOOP ? errc::malformed_record : errc::try_later, "read", path);
    if (cause == EACCES)
      failure.value().message += "; to share claims between users, give the directory their group and the "
                                 "set-group-ID bit, and let that group read the files that are there";
    return failure;
  }
  missing.forget(name);
  struct stat facts{};
  if (fstat(fileno(file.get()), &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size > max_claim_bytes)
    return fail(errc::malformed_record, path.string() + " is no regular file of at most 1 GB");
  std::string bytes(static_cast<std::size_t>(facts.st_size), '\0');
  if (std::fread(bytes.data(), 1, bytes.size(), file.get()) != bytes.size())
    return file_failure(errc::try_later, "read", path);
  if (digest_of(bytes) != name)
    return fail(errc::malformed_record, path.string() + " does not have the content that its name stands for");
  return bytes;
}

} // namespace

interceptor check_in(const std::filesystem::path& directory, std::size_t max_bytes) {
  return [directory = std::filesystem::absolute(directory), max_bytes](raw_message& message) -> expected<bool> {
    if (!message.value || message.value->size() <= max_bytes)
      return true;
    auto name = digest_of(*message.value);
    return write_claim(directory / name, *message.value).map([&] {
      message.value.emplace();
      message.headers.push_back({std::string{claim_header}, std::move(name)});
      return true;
    });
  };
}

interceptor check_out(const std::filesystem::path& directory, std::chrono::milliseconds patience) {
  return [directory = std::filesystem::absolute(directory),
          missing = std::make_shared<missing_claims>(patience)](raw_message& message) -> expected<bool> {
    const auto claim = std::ranges::find(message.headers, claim_header, &header::name);
    if (claim == message.headers.end())
      return true;
    return read_claim(directory, claim->value.value_or(""), *missing).map([&](std::string bytes) {
      message.value = std::move(bytes);
      message.headers.erase(claim);
      return true;
    });
  };
}

} // namespace weir
