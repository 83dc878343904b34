// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/registry/client.hpp>

#include <weir/runtime/http/url.hpp>
#include <weir/runtime/registry/calls.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail::registry {

client::client(options settings) : options_{std::make_shared<const options>(std::move(settings))}, cache_{options_} {}

expected<client*> client::of(codec_setup* setup) {
  if (!setup)
    return fail(errc::invalid_option, "no schema registry is known here, as no consumer of this process has read it; "
                                      "in place of route_by_priority, give the outgoing record its topic");
  std::call_once(setup->has_client, [setup] {
    setup->client = read_options(*setup).map(
        [](options settings) { return std::shared_ptr<void>{std::make_shared<client>(std::move(settings))}; });
  });
  return setup->client.map([](const std::shared_ptr<void>& made) { return static_cast<client*>(made.get()); });
}

lookup_state client::look_up_id(const schema_id& id, const std::string& subject, bool may_block) {
  return cache_.get(
      id.bytes() + (id.is_guid() ? "" : subject),
      [id, subject](connection& via) { return get_schema(via, id, subject); }, may_block);
}

tl::unexpected<error> client::wait_for(const std::string& what, const lookup_state& state) const {
  if (state.failure)
    return fail(errc::try_later, fmt::format("cannot get {}: {}", what, state.failure->message));
  if (!state.is_slow)
    return fail(errc::try_later, {});
  std::vector<std::string> shown;
  std::ranges::transform(options_->urls, std::back_inserter(shown), http::shown_url);
  return fail(errc::try_later, fmt::format("cannot get {}: {} has not answered yet", what, fmt::join(shown, ", ")));
}

expected<shared_schema> client::find_writers(const schema_id& id, const codec_context& context) {
  const auto what = [&id] { return "the schema " + id.text(); };
  if (!options_->skipped_ids.empty() && options_->skipped_ids.contains(id.text()))
    return fail(errc::malformed_record, what() + " is among schema.registry.skip.ids");
  // The other strategies name the subject after the schema, which is what is being asked for.
  const bool is_by_topic = options_->part(context.is_key).strategy == "TopicNameStrategy" && !context.topic.empty();
  const auto subject = is_by_topic ? fmt::format("{}-{}", context.topic, context.is_key ? "key" : "value") : "";
  auto state = look_up_id(id, qualified(*options_, subject), context.may_block);
  if (state.found)
    return state.found;
  if (!state.failure || !state.failure->is_unknown_id)
    return wait_for(what(), state);
  if (state.missing_for < options_->missing_timeout)
    return fail(
        errc::try_later,
        fmt::format("cannot get {}: {}; if it will never be there, give schema.registry.skip.ids={}, which makes "
                    "its records malformed",
                    what(), state.failure->message, id.text()));
  if (!state.is_outdated && !state.is_slow)
    return fail(errc::malformed_record,
                fmt::format("the registry has lacked {} for schema.registry.missing.id.timeout.ms", what()));
  state.failure.reset(); // Only a present answer may cost a record.
  return wait_for(what(), state);
}

expected<write_target> client::find_target(const record_type& type, const codec_context& context) {
  const auto named = subject_for(*options_, type.name(), context);
  if (!named)
    return fail(named.error());
  const auto& subject = *named;
  const bool is_own = !options_->fixed_id && !options_->uses_latest;
  const auto& own = type.own();
  if (is_own && own->content().text.empty())
    return fail(errc::invalid_option,
                "its codec has no schema; give it one, or set use.latest.version=true and auto.register.schemas=false");
  lookup_state state;
  auto what = fmt::format("an id for its schema under the subject '{}'", subject);
  if (is_own) {
    state = cache_.get(
        "own " + type.local_frame() + subject,
        [subject, own](connection& via) { return register_schema(via, subject, own->content()); }, false);
  } else if (options_->fixed_id) {
    what = fmt::format("the schema {} of use.schema.id", *options_->fixed_id);
    state = look_up_id(schema_id::of_number(*options_->fixed_id), subject, false);
  } else {
    what = fmt::format("the latest schema of the subject '{}'", subject);
    state = cache_.get(
        "latest " + subject, [subject](connection& via) { return get_latest(via, subject); }, false,
        options_->latest_ttl);
  }
  if (state.found)
    return check_writable(*state.found)
        .and_then([&] { return is_own ? conversion{type.path()} : state.found->conversion_for(type); })
        .map([&](conversion how) { return write_target{state.found, std::move(how)}; })
        .map_error([&](const error& why) {
          return error{why.code, (is_own ? "its schema" : what) + " cannot be used: " + why.message};
        });
  if (state.is_outdated || state.is_slow) // A failure from before this set came says nothing about it.
    state.failure.reset();
  if (state.failure && state.failure->cause != call_error::kind::outage)
    return fail(errc::schema_mismatch,
                fmt::format("cannot get {}{}: {}", what,
                            is_own && !options_->registers ? ", and auto.register.schemas is false" : "",
                            state.failure->message));
  return wait_for(what, state);
}

expected<std::string> subject_for(const options& settings, const std::string& record_name,
                                  const codec_context& context) {
  const auto* const part = context.is_key ? "key" : "value";
  const auto& strategy = settings.part(context.is_key).strategy;
  const bool has_topic = strategy != "RecordNameStrategy";
  if (has_topic && context.topic.empty())
    return fail(errc::invalid_option, "it names no topic, and neither does the producer");
  if (strategy == "TopicNameStrategy")
    return qualified(settings, fmt::format("{}-{}", context.topic, part));
  if (has_topic && strategy != "TopicRecordNameStrategy")
    return fail(errc::unsupported,
                fmt::format("{}.subject.name.strategy must be TopicNameStrategy, RecordNameStrategy or "
                            "TopicRecordNameStrategy",
                            part));
  if (record_name.empty())
    return fail(errc::invalid_option, strategy + " needs a schema with a name or a title");
  return qualified(settings, has_topic ? fmt::format("{}-{}", context.topic, record_name) : record_name);
}

void write_frame(const options& settings, bool is_key, const known_schema& target, const message_path& path,
                 std::string& out, std::string& id_header) {
  const bool is_in_header = settings.part(is_key).has_id_in_header;
  const auto& about = target.about();
  auto& frame = is_in_header ? id_header : out;
  if (const auto& id = is_in_header && about.guid ? about.guid : about.number)
    frame += id->bytes();
  append_path(frame, path);
}

expected<void> check_writable(const known_schema& target) {
  if (target.about().has_rules)
    return fail(errc::schema_mismatch, "it has the rules of a data contract, such as encryption, and Weir runs none");
  return {};
}

} // namespace weir::detail::registry
