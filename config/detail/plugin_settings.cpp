// SPDX-License-Identifier: Apache-2.0

#include <weir/config/detail/plugin_settings.hpp>

#include <weir/config/detail/properties/codecs.hpp>
#include <weir/config/detail/properties/messages.hpp>
#include <weir/config/detail/properties/strings.hpp>
#include <weir/config/values.hpp>
#include <weir/protocol/text.hpp>

#include <dlfcn.h>
#include <spdlog/fmt/fmt.h>

#include <array>
#include <filesystem>
#include <ranges>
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

/// Adds what shared objects register. A path names one of them, or a directory of `*.so` files. They stay loaded.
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

template <class Options>
expected<void> load_user_libs(Options& options) {
  auto paths = options.user_libs;
  std::error_code absent;
  // Only an explicit `application_dir` counts, so that no code is loaded from whatever the working directory is.
  if (const auto usual = options.application_dir + "/etc/libs";
      paths.empty() && !options.application_dir.empty() && std::filesystem::is_directory(usual, absent))
    paths.push_back(usual);
  return load_plugins(paths, options.plugins);
}

/// Java classes that change nothing of a record, or whose work Weir does itself.
constexpr auto needless_classes = std::to_array<std::string_view>({
    "org.apache.kafka.clients.producer.internals.DefaultPartitioner",
    "com.riferrei.kafka.core.BucketPriorityPartitioner",
    "io.confluent.monitoring.clients.interceptor.MonitoringConsumerInterceptor",
    "io.confluent.monitoring.clients.interceptor.MonitoringProducerInterceptor",
});

/// Whether Weir may go on without a Java class. Without its deserializer, a record still arrives as Kafka has it. Most
/// other classes change records or their partitions.
bool may_be_ignored(const std::string& property, const std::string& name) {
  return loading::is_among(name, needless_classes) ||
         (property.ends_with(".deserializer") && boost::contains(name, "."));
}

/// Gives the entries that a property names.
template <class Entry>
expected<std::vector<Entry>> look_up_named(settings& client, const std::string& property,
                                           const std::map<std::string, Entry>& known) {
  std::vector<Entry> found;
  const auto given = client.loaded.plugins.find(property);
  if (given == client.loaded.plugins.end())
    return found;
  const auto place = printable(given->second.origin) + ": " + property;
  const auto names = split_list(given->second.value);
  if (names.size() > 1 && property != "interceptor.classes")
    return fail(errc::invalid_option, place + " takes one name");
  for (const auto& name : names) {
    if (const auto entry = known.find(name); entry != known.end())
      found.push_back(entry->second);
    else if (may_be_ignored(property, name))
      client.warnings.push_back(fmt::format("{} is ignored: nothing built in, and no plugin, matches the class {}",
                                            place, loading::shown_value(name)));
    else if (boost::contains(name, "."))
      return fail(errc::unsupported,
                  fmt::format("{} names the Java class {}, and without it records would differ from Java's; register a "
                              "plugin of that name, or, to go on without it, give {}= with no value, as with -X",
                              place, loading::shown_value(name), property));
    else
      return fail(errc::invalid_option,
                  fmt::format("{} names {}, which no plugin has registered; {}", place, loading::shown_value(name),
                              known.empty()
                                  ? "load it with user_libs"
                                  : printable(fmt::format("there are {}", fmt::join(std::views::keys(known), ", ")))));
  }
  return found;
}

interceptor translating(std::optional<std::string> raw_message::* part, named_codec::step translate) {
  return [part, translate = std::move(translate)](raw_message& message) -> expected<bool> {
    auto& bytes = message.*part;
    if (!bytes)
      return true;
    std::string out;
    return translate(*bytes, out).map([&] { return *bytes = std::move(out), true; });
  };
}

/// Lets Confluent's classes stand for the registry's codecs, unless a plugin has taken their name.
void take_registry_classes(client_properties& loaded, const plugins& known, const std::string& kind) {
  for (const auto& [prefix, codec] : {std::pair{"key.", &loaded.key_codec}, {"value.", &loaded.value_codec}}) {
    const auto named = loaded.plugins.find(prefix + kind);
    if (named == loaded.plugins.end() || !loading::is_registry_class(named->second.value) ||
        known.codecs.contains(named->second.value))
      continue;
    *codec = {"registry", named->second.origin};
    loaded.plugins.erase(named);
  }
}

/// Appends the plugin codecs that the properties name to `chain`. `kind` is `deserializer` or `serializer`.
expected<void> add_named_codecs(settings& client, const plugins& known, const std::string& kind,
                                interceptor_chain& chain) {
  take_registry_classes(client.loaded, known, kind);
  for (const auto& [prefix, part] : {std::pair{"key.", &raw_message::key}, {"value.", &raw_message::value}}) {
    const auto found = look_up_named(client, prefix + kind, known.codecs);
    if (!found)
      return fail(found.error());
    for (const auto& next : *found) {
      const auto& step = kind == "serializer" ? next.encode : next.decode;
      if (!step)
        return fail(errc::invalid_option, prefix + kind + " names a codec that works only in the other direction");
      chain.push_back(translating(part, step));
    }
  }
  return {};
}

expected<void> add_named_interceptors(settings& client, const plugins& known, interceptor_chain& chain) {
  return look_up_named(client, "interceptor.classes", known.interceptors).map([&](const interceptor_chain& found) {
    chain.insert(chain.end(), found.begin(), found.end());
  });
}

} // namespace

expected<void> apply_plugins(settings& target) {
  return load_user_libs(target)
      .and_then([&] { return add_named_codecs(target, target.plugins, "deserializer", target.interceptors); })
      .and_then([&] { return add_named_interceptors(target, target.plugins, target.interceptors); });
}

expected<void> apply_plugins(producer_settings& target) {
  interceptor_chain first;
  if (target.partition_by)
    target.connection.loaded.plugins.erase("partitioner.class");
  return load_user_libs(target)
      .and_then([&] { return add_named_interceptors(target.connection, target.plugins, first); })
      .and_then([&] { return add_named_codecs(target.connection, target.plugins, "serializer", first); })
      .and_then([&] { return look_up_named(target.connection, "partitioner.class", target.plugins.partitioners); })
      .map([&](const std::vector<partition_function>& found) {
        target.interceptors.insert(target.interceptors.begin(), first.begin(), first.end());
        if (!found.empty())
          target.partition_by = found.front();
      });
}

expected<void> refuse_named_plugins(producer_settings& output) {
  take_registry_classes(output.connection.loaded, {}, "serializer");
  for (const auto& [property, given] : output.connection.loaded.plugins) {
    const bool is_replaced = property == "partitioner.class" && output.partition_by;
    if (property == "interceptor.classes" || is_replaced || may_be_ignored(property, given.value))
      continue;
    return fail(errc::unsupported,
                fmt::format("{}: {} names {}, but a region's output takes no plugins; give the output interceptors or "
                            "partition_by, and {}= with no value",
                            printable(given.origin), property, loading::shown_value(given.value), property));
  }
  return {};
}

} // namespace weir::detail
