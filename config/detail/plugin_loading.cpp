// SPDX-License-Identifier: Apache-2.0

#include <weir/config/detail/plugin_loading.hpp>

#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

#include <dlfcn.h>

#include <filesystem>
#include <set>

namespace weir::detail {
namespace {

namespace fs = std::filesystem;

expected<void> take_names(auto& target, auto& added) {
  target.merge(added);
  return added.empty() ? expected<void>{}
                       : fail(errc::invalid_option, "the name '" + added.begin()->first + "' is registered already");
}

expected<void> load_plugin(const fs::path& path, plugins& target) try {
  void* const object = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!object)
    return fail(errc::invalid_option, dlerror()); // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread.
  const auto interface = reinterpret_cast<int (*)()>(dlsym(object, "weir_plugin_interface"));
  const auto fill = reinterpret_cast<void (*)(plugins&)>(dlsym(object, "weir_plugin_register"));
  if (interface && interface() != plugin_interface)
    return fail(
        errc::unsupported,
        fmt::format(
            "it has version {} of the plugin interface, but this Weir has {}; build it again with these headers",
            interface(), plugin_interface));
  if (!interface || !fill)
    return fail(errc::invalid_option, fmt::format("it lacks the symbol weir_plugin_{}; define it with WEIR_PLUGIN",
                                                  interface ? "register" : "interface"));
  plugins added;
  fill(added);
  return take_names(target.codecs, added.codecs)
      .and_then([&] { return take_names(target.interceptors, added.interceptors); })
      .and_then([&] { return take_names(target.partitioners, added.partitioners); });
} catch (const std::exception& thrown) {
  return fail(errc::invalid_option, std::string{"it threw: "} + thrown.what());
}

} // namespace

expected<void> load_plugins(const std::vector<std::string>& paths, plugins& target) try {
  std::set<fs::path> files;
  for (const auto& path : paths) {
    if (!fs::is_directory(path)) {
      files.insert(fs::canonical(path));
      continue;
    }
    for (const auto& entry : fs::directory_iterator{path})
      if (entry.path().extension() == ".so")
        files.insert(fs::canonical(entry));
  }
  for (const auto& file : files)
    if (const auto loaded = load_plugin(file, target); !loaded)
      return fail(loaded.error().code,
                  printable(fmt::format("cannot load the plugin {}: {}", file.string(), loaded.error().message)));
  return {};
} catch (const fs::filesystem_error& problem) {
  return fail(errc::invalid_option,
              printable(fmt::format("user_libs: {}: {}", problem.path1().string(), problem.code().message())));
}

} // namespace weir::detail
