// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/base/memory_file.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <system_error>

namespace weir::detail {

expected<memory_file> memory_file::make(std::string_view text) {
  memory_file file{memfd_create("weir", MFD_CLOEXEC)};
  if (file.descriptor_ < 0 || write(file.descriptor_, text.data(), text.size()) != std::ssize(text))
    return fail(errc::client_failed, "cannot make a file in memory: " + std::generic_category().message(errno));
  return file;
}

memory_file::~memory_file() {
  if (descriptor_ >= 0)
    close(descriptor_);
}

} // namespace weir::detail
