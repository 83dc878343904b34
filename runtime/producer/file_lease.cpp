// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/producer/file_lease.hpp>

#include <fcntl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <thread>

namespace weir::detail {

writers find_writers(const std::filesystem::path& file) {
  // NOLINTBEGIN(cppcoreguidelines-pro-type-vararg)
  const auto descriptor = open(file.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0)
    return writers::unknown;
  fcntl(descriptor, F_SETSIG, SIGURG); // A writer that comes now sends a signal, and this one is ignored by default.
  const auto cause = fcntl(descriptor, F_SETLEASE, F_RDLCK) == 0 ? 0 : errno;
  // NOLINTEND(cppcoreguidelines-pro-type-vararg)
  close(descriptor);
  if (cause == 0)
    return writers::none;
  return cause == EAGAIN ? writers::some : writers::unknown;
}

bool is_on_shared_file_system(const std::filesystem::path& directory) {
  // NFS, SMB, CIFS, SMB2, FUSE, 9P, Ceph, AFS twice, Lustre, GFS2, OCFS2, GPFS, BeeGFS and VirtualBox, by statfs(2).
  constexpr auto shared = std::to_array<std::uint32_t>({0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x65735546, 0x01021997,
                                                        0x00c36400, 0x5346414f, 0x6b414653, 0x0bd00bd0, 0x01161970,
                                                        0x7461636f, 0x47504653, 0x19830326, 0x786f4256});
  struct statfs facts{};
  return statfs(directory.c_str(), &facts) != 0 ||
         std::ranges::find(shared, static_cast<std::uint32_t>(facts.f_type)) != shared.end();
}

bool grants_leases(const std::filesystem::path& directory) {
  auto path = (directory / ".weir-XXXXXX").string();
  const auto descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0)
    return true; // The disk may be full, and sending its files frees space.
  close(descriptor);
  auto found = find_writers(path);
  // A child process that is just starting may hold a copy of the descriptor.
  for (int tries = 0; found == writers::some && tries < 10; ++tries, found = find_writers(path))
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
  unlink(path.c_str());
  return found == writers::none;
}

} // namespace weir::detail
