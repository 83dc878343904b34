// SPDX-License-Identifier: Apache-2.0

#include <weir/testing/rig.hpp>

#include <weir/actors/reader.hpp>
#include <weir/actors/region/task_planning.hpp>
#include <weir/config/detail/codec_setup.hpp>
#include <weir/config/values.hpp>
#include <weir/runtime/base/scratch_folder.hpp>
#include <weir/runtime/kafka/sandbox.hpp>

#include <spdlog/fmt/fmt.h>

#include <numeric>
#include <thread>

namespace weir::testing {
namespace {

using namespace std::chrono_literals;
using detail::or_throw;

constexpr const char* planted_failure = "the test has failed this batch";

struct rig_consumer : consumer_base {
  using consumer_base::attach;
  using consumer_base::launch;
};

} // namespace

class rig_base::state {
public:
  state(caf::actor_system& home, rig_options given)
      : system{&home}, options{std::move(given)},
        kafka{or_throw(detail::sandbox::open({}, {{"log_level", "4"}}, options.consumer.logger))} {
    auto& reads = options.consumer;
    if (options.partitions < 1 || options.partitions > 1000 || reads.topics.size() > 1)
      or_throw<void>(fail(errc::invalid_option, "a rig takes one topic, with 1 to 1000 partitions"));
    reads.topics.resize(1, "input");
    reads.brokers = kafka->brokers();
    reads.group_id = "rig";
    reads.start_position = start_position::beginning;
    reads.partitions.resize(static_cast<std::size_t>(options.partitions));
    std::iota(reads.partitions.begin(), reads.partitions.end(), 0);
    reads.properties.try_emplace("fetch.wait.max.ms", "5"); // The mock always waits that long.
    reads.properties["schema.registry.url"] = detail::rig_registry_url;
    or_throw(kafka->add_topic(reads.topics.front(), options.partitions));
    add_output(reads.dead_letter_topic);
    writer = std::make_unique<producer>(
        or_throw(spawn_producer(home, {.brokers = reads.brokers,
                                       .topic = reads.topics.front(),
                                       .linger = 0ms,
                                       .properties = {{"schema.registry.url", detail::rig_registry_url}},
                                       .logger = reads.logger})));
  }

  void add_output(const std::string& topic) {
    if (!topic.empty() && outputs.insert(topic).second)
      or_throw(kafka->add_topic(topic, 1));
  }

  void start() {
    auto spawned = std::make_unique<rig_consumer>();
    or_throw(spawned->launch(*system, options.consumer, {}, {}, graph ? &*graph : nullptr));
    const auto& next = *(running = std::move(spawned));
    if (!graph && options.listener)
      next.notify(options.listener);
    if (!graph)
      next.attach({receiver}, wrap);
    await([](const partition_status& partition) { return partition.done != no_offset; });
  }

  /// Waits until a condition holds for every partition.
  void await(const std::function<bool(const partition_status&)>& condition) const {
    for (const auto deadline = std::chrono::steady_clock::now() + options.timeout;; std::this_thread::sleep_for(1ms)) {
      const auto status = consumer().status();
      if (status.state == consumer_state::ended)
        or_throw(consumer().wait().and_then(
            []() -> expected<void> { return fail(errc::stopped, "the consumer has ended"); }));
      const auto late = std::ranges::find_if_not(status.partitions, condition);
      if (late == status.partitions.end() && std::ssize(status.partitions) == options.partitions)
        return;
      if (std::chrono::steady_clock::now() >= deadline)
        or_throw<void>(fail(
            errc::timed_out,
            fmt::format("after {}, {}", format_duration(options.timeout),
                        late == status.partitions.end()
                            ? fmt::format("the consumer is {}: {}", to_string(status.state), status.detail)
                            : fmt::format("{} is {} at offset {}: {}", to_string(late->source), to_string(late->state),
                                          late->done.value, late->detail + status.detail))));
    }
  }

  [[nodiscard]] const consumer_base& consumer() const { return *running; }

  caf::actor_system* system;
  rig_options options;
  std::unique_ptr<detail::sandbox> kafka;
  std::set<std::string> outputs;
  std::unique_ptr<producer> writer;
  std::map<std::int32_t, offset> ends;
  std::shared_ptr<std::atomic<bool>> fails_next = std::make_shared<std::atomic<bool>>(false);
  caf::actor receiver;
  detail::batch_wrapper wrap;
  detail::scratch_folder folder;
  std::optional<detail::region_graph> graph;
  std::unique_ptr<rig_consumer> running;
};

rig_base::rig_base(caf::actor_system& system, const rig_options& options, caf::actor receiver,
                   const detail::batch_wrapper& wrap)
    : state_{std::make_unique<state>(system, options)} {
  state_->receiver = std::move(receiver);
  state_->wrap = {[wrap, fails = state_->fails_next](detail::packed_batch batch) {
                    if (fails->exchange(false)) { // With an ack_state of its own, the actor still sees the records.
                      batch.ack_state->note({batch.records->first(), detail::failure_cause::failed, planted_failure});
                      batch.ack_state = std::make_shared<detail::ack_state>(batch.ack_state->rules());
                    }
                    return wrap(batch);
                  },
                  wrap.type()};
  state_->start();
}

rig_base::rig_base(caf::actor_system& system, const rig_options& options, const region& graph)
    : state_{std::make_unique<state>(system, options)} {
  auto& own = state_->graph.emplace(*graph.graph_);
  if (!detail::source_topics(own).empty())
    or_throw<void>(fail(errc::invalid_option, "the region has time, so it takes a timed_rig"));
  own.options.store = state_->folder.file("store.db");
  if (own.options.state_directory.open)
    own.options.state_directory.path = state_->folder.file("state");
  own.options.checkpoint_period = longest_duration;
  own.options.exactly_once = false; // The mock has no transactions to speak of.
  for (const auto& next : own.stages)
    if (const auto* output = std::get_if<detail::topic_stage>(&next.body))
      state_->add_output(output->topic);
  state_->options.consumer.interceptors.emplace_back([fails = state_->fails_next](const raw_message&) {
    if (fails->exchange(false))
      throw std::runtime_error{planted_failure};
    return true;
  });
  state_->start();
}

rig_base::~rig_base() {
  std::ignore = consumer().stop(1s); // An actor that holds a batch back would only make the test wait.
  std::ignore = state_->writer->stop(1s);
}

void rig_base::produce(record_set records) {

  for (const auto report = or_throw(state_->writer->send(std::move(records))); const auto& next : report.records)
    state_->ends[next.partition] = next.offset + 1;
}

void rig_base::settle() const {
  state_->await([this](const partition_status& next) {
    return next.done >= state_->ends[next.source.partition] && next.done != no_offset;
  });
}

void rig_base::fail_next_batch() {
  *state_->fails_next = true;
}

void rig_base::rebalance() {
  or_throw(consumer().stop(state_->options.timeout));
  state_->start();
}

void rig_base::checkpoint() const {
  or_throw(consumer().commit(state_->options.timeout));
}

void rig_base::reset() const {
  or_throw(consumer().apply(reset_request{}));
  settle();
}

offset rig_base::committed(std::int32_t partition) const {
  state_->await([](const partition_status& next) { return next.done != no_offset; });
  const auto status = consumer().status().partitions.at(static_cast<std::size_t>(partition));
  return state_->graph ? status.checkpointed : status.done;
}

std::vector<stored_state> rig_base::stored(std::int32_t partition) const {
  return or_throw(or_throw(checkpoints::open(state_->folder.file("store.db")))
                      .read({state_->options.consumer.topics.front(), partition}));
}

std::vector<raw_message> rig_base::read_all(const std::string& topic) const {
  if (!state_->outputs.contains(topic))
    or_throw<void>(fail(errc::unknown_topic, "nothing of this rig writes to '" + topic + "'"));
  const auto& own = state_->options.consumer;
  reader<std::string, std::string> records{or_throw(spawn_consumer<std::string, std::string>(
      *state_->system,
      {.brokers = own.brokers,
       .topics = {topic},
       .partitions = {0},
       .group_id = fmt::format("reader-{}", std::chrono::steady_clock::now().time_since_epoch().count()),
       .start_position = start_position::beginning,
       .until_end = true,
       .properties = {{"fetch.wait.max.ms", "5"}},
       .logger = own.logger}))};
  std::vector<raw_message> all;
  for (const auto& next : records)
    all.push_back(next);
  or_throw(records.close());
  return all;
}

const consumer_base& rig_base::consumer() const {
  return state_->consumer();
}

} // namespace weir::testing
