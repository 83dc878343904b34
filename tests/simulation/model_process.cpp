// SPDX-License-Identifier: Apache-2.0
#include "model_process.hpp"

#include <weir/runtime/region/topic_work.hpp>

namespace weir::test {

using namespace detail;

namespace {

constexpr std::uint32_t model_key_groups = 4;

void run_first(std::deque<std::function<void()>>& from) {
  const auto next = std::move(from.front());
  from.pop_front();
  next();
}

} // namespace

model_process::model_process(model_world& world, std::uint64_t id, model_disk& disk)
    : world_{&world}, id_{id},
      state_{std::make_shared<region_state>(
          world.stages.plan(), std::make_unique<model_backends>(disk, world.store, world.checks_ancestry))},
      machine_{world.rules, *this, state_} {}

std::vector<model_process::channel*> model_process::channels() {
  std::vector<channel*> all{
      &commands_,           &events_,         &store_requests_, &store_answers_, &background_requests_,
      &background_answers_, &kafka_requests_, &kafka_answers_};
  all.reserve(all.size() + edges_.size());
  for (auto& [ends, next] : edges_)
    all.push_back(&next);
  return all;
}

void model_process::delay_channel() {
  const auto all = channels();
  delayed_ = all[world_->below(world_->below(2) == 0 ? 8 : all.size())];
  delayed_until_ = world_->now + milliseconds{world_->below(700)};
}

bool model_process::move() {
  if (is_frozen)
    return false;
  if (world_->now >= due_)
    due_ = machine_.step();
  auto ready = channels();
  std::erase_if(ready, [this](const channel* next) {
    return next->empty() || (next == delayed_ && world_->now < delayed_until_);
  });
  std::vector<std::pair<const topic_partition, model_partition>*> readable;
  for (auto& entry : held_)
    if (const auto& from = entry.second; !is_draining_ && in_flight_ < 3 && from.revoke_request == 0 &&
                                         from.next.value_or(world_->log_end) < world_->log_end)
      readable.push_back(&entry);
  if (ready.empty() && readable.empty())
    return false;
  if (const auto chosen = world_->below(ready.size() + readable.size()); chosen < ready.size())
    run_first(*ready[chosen]);
  else
    read(readable[chosen - ready.size()]->first, readable[chosen - ready.size()]->second);
  due_ = machine_.step();
  return true;
}

void model_process::serve_request() {
  if (auto& requests = *std::array{&store_requests_, &background_requests_, &kafka_requests_}.at(world_->below(3));
      !requests.empty())
    run_first(requests);
}

void model_process::report(source_event next) {
  events_.emplace_back([this, next = std::move(next)]() mutable {
    if (auto* opened = std::get_if<source_events::opened>(&next); opened && !world_->checks_epochs)
      opened->epoch = machine_.epoch();
    machine_.hear(std::move(next));
  });
}

void model_process::grant(const topic_partition& source) {
  held_[source] = {};
  const auto commit = world_->kafka.commits.find(source);
  report(source_events::granted{
      {{source, {{offset{0}, "weir1"}, false, commit == world_->kafka.commits.end() ? "" : commit->second.metadata}}}});
}

void model_process::revoke(const topic_partition& source) {
  if (auto& revoke_request = held_.at(source).revoke_request; revoke_request == 0)
    report(
        source_events::region_request{revoke_request = ++serial_, region_request_kind::leave, {{source, no_offset}}});
}

void model_process::lose(const topic_partition& source) {
  held_.erase(source);
  report(source_events::gone{{source}});
}

void model_process::region_request(region_request_kind kind) {
  report(source_events::region_request{++serial_, kind});
}

void model_process::lose_task() {
  if (world_->is_remote && world_->below(2) == 0) // Its node is replaced.
    node_->drop_before(following(machine_.epoch()));
  machine_.lose_task({{errc::actor_failed, "it has crashed"}});
  due_ = {};
}

void model_process::change_workers() {
  workers_ = 1 + world_->below(3);
  events_.emplace_back([this] { machine_.regroup(); });
}

void model_process::drop_message() {
  if (edges_.empty())
    return;
  if (auto& edge = std::next(edges_.begin(), world_->below(edges_.size()))->second; !edge.empty())
    edge.pop_back();
}

void model_process::read(const topic_partition& source, model_partition& from) {
  const auto records = std::make_shared<record_block>();
  for (const auto end = std::min(*from.next + 1 + world_->below(3), world_->log_end); *from.next < end; ++*from.next)
    records->append({{*from.next},
                     -1,
                     std::to_string(*from.next % 5),
                     std::to_string(source.partition) + ' ' + std::to_string(*from.next),
                     {}});
  ++in_flight_;
  report(source_events::batch{
      request_id{++serial_},
      {source, from.epoch, from.sequence++, records, std::make_shared<ack_state>(ack_state::policy{})}});
}

void model_process::receive(envelope message) {
  const bool is_full = std::holds_alternative<checkpoint_wanted>(message.content) && message.epoch == machine_.epoch();
  machine_.receive(std::move(message));
  if (is_full && world_->checks_epochs && !is_told_to_drain_)
    throw std::logic_error{"delivery goes on although a task's memory is full"};
}

void model_process::tell(source_command command) {
  if (std::holds_alternative<source_commands::drain>(command))
    is_told_to_drain_ = true;
  else if (std::holds_alternative<source_commands::resume>(command) ||
           std::holds_alternative<source_commands::stop_delivery>(command))
    is_told_to_drain_ = false;
  if (!std::holds_alternative<source_commands::report>(command))
    commands_.emplace_back([this, command = std::move(command)] { carry_out(command); });
}

void model_process::open(const source_commands::start& wanted) {
  source_events::opened opened{wanted.epoch, {}};
  for (const auto& [source, at] : wanted.offsets)
    if (holds(source) && held_[source].revoke_request == 0)
      held_[opened.partitions.emplace_back(source)] = {at.value, epoch{++serial_}};
  report(opened);
}

void model_process::drain_queues(std::uint64_t round) {
  is_draining_ = true;
  if (round == 0)
    return;
  source_events::drained drained{round, {}};
  for (const auto& [source, from] : held_)
    if (from.next)
      drained.offsets[source] = {*from.next};
  report(drained);
  kafka_requests_.emplace_back([this, round] { report(source_events::logs_checked{round}); });
}

void model_process::carry_out(const source_command& next) {
  if (const auto* drain = std::get_if<source_commands::drain>(&next)) {
    drain_queues(drain->round);
  } else if (const auto* resume = std::get_if<source_commands::resume>(&next);
             resume || std::holds_alternative<source_commands::stop_delivery>(next)) {
    is_draining_ = false;
    for (auto& [source, from] : held_)
      if (!resume || std::ranges::count(resume->closed, source) > 0)
        from.next.reset();
  } else if (const auto* start = std::get_if<source_commands::start>(&next)) {
    open(*start);
  } else if (const auto* stored = std::get_if<source_commands::stored>(&next);
             stored && !world_->rules.is_transactional) {
    for (const auto& [source, commit] : stored->commits)
      world_->kafka.commits[source] = commit;
  } else if (const auto* answer = std::get_if<source_commands::answer>(&next)) {
    if (const auto left =
            std::ranges::find(held_, answer->id, [](const auto& entry) { return entry.second.revoke_request; });
        left != held_.end())
      lose(topic_partition{left->first});
  } else if (const auto* asked = std::get_if<source_commands::read_commits>(&next)) {
    report(source_events::commits{asked->id, world_->kafka.stable_commits(asked->partitions)});
  } else if (const auto* end = std::get_if<source_commands::end_consumer>(&next)) {
    throw std::logic_error{"the region has given up: " + end->reason.message};
  }
  if (const auto* answer = std::get_if<source_commands::acknowledge>(&next); answer && answer->is_final)
    --in_flight_;
}

void model_process::post(envelope message) {
  if (const auto* page = std::get_if<state_page>(&message.content); page && !page->is_last)
    ++world_->store.events["sent in pages"];
  auto& edge = edges_[{message.from, message.to}];
  edge.emplace_back([this, message = std::move(message)]() mutable {
    if (!world_->checks_epochs) // Every message then passes for one of the present epoch.
      message.epoch = machine_.epoch();
    if (message.to == source_task_id)
      receive(std::move(message));
    else
      tasks_.at(message.to).input->take(std::move(message));
  });
}

expected<topology> model_process::start_tasks() {
  const auto second_input = world_->graph == graph_kind::chain ? 1U : 0U;
  topology shape{
      model_key_groups,
      {{"entry"},
       {"first", stage_scope::key, {0}, workers_, false, false, world_->is_remote, stage_id{1}},
       {"second", stage_scope::partition, {second_input}, workers_, false, false, world_->is_remote, stage_id{2}}}};
  if (world_->graph == graph_kind::diamond)
    shape.stages.push_back({"both", stage_scope::key, {1, 2}, 2, false, false, false, stage_id{3}});
  if (world_->rules.has_output)
    shape.stages.push_back({"output", stage_scope::none, {2}, 1, true});
  for (const auto id : shape.tasks())
    if (!tasks_.contains(id))
      tasks_[id].work = make_work(shape.stages[id.stage]);
  for (auto& [id, next] : tasks_)
    if (!next.input)
      next.input = std::make_unique<task_input>(
          id, *next.work, ack_state::policy{}, [this](envelope message) { post(std::move(message)); }, node_);
  return shape;
}

/// The output runs inside the coordinator, and ends at once. The other tasks finish their backlog, as on a slow node.
void model_process::stop_tasks() {
  for (auto& [id, next] : tasks_)
    if (dynamic_cast<const topic_work*>(next.work.get()))
      next.input->end_run();
}

std::unique_ptr<task_work> model_process::make_work(const stage_shape& shape) {
  if (!shape.is_output)
    return world_->stages.make_work(shape);
  return std::make_unique<topic_work>(
      "output",
      [this](const record_set& records, const produce_handler& then) {
        std::vector<model_kafka::origin> origins;
        for (auto rest = records.bytes(); !rest.empty();) {
          const std::string value{*detail::take_record(rest).bytes.value};
          origins.emplace_back(std::stoi(value), std::stoll(value.substr(2)));
        }
        if (producer_ != 0)
          ask_kafka([this, origins, producer = producer_] { return world_->kafka.send(id_, producer, origins); },
                    [then](const expected<void>& outcome) { then({outcome.map([] { return delivery_report{}; })}); });
      },
      [this](const topic_partition& source) { return machine_.output_from(source); });
}

void model_process::use_store(store_lane lane, std::function<continuation(checkpoint_store&)> job) {
  const bool is_background = lane == store_lane::background;
  (is_background ? background_requests_ : store_requests_).emplace_back([this, is_background, job = std::move(job)] {
    (is_background ? background_answers_ : store_answers_).push_back(job(world_->store));
  });
}

void model_process::transact(transaction_step step, completion then) {
  if (step.action == transaction_action::open)
    producer_ = ++serial_;
  ask_kafka(
      [this, step = std::move(step), producer = producer_] { return world_->kafka.transact(id_, producer, step); },
      std::move(then));
}

void model_process::ask_kafka(std::function<expected<void>()> request, completion then) {
  kafka_requests_.emplace_back([this, request = std::move(request), then = std::move(then)] {
    const bool is_lost = std::exchange(loses_next_answer, false);
    auto outcome = is_lost && world_->below(2) == 0 ? expected<void>{} : request();
    if (is_lost) // Kafka may have carried it out, or not.
      outcome = fail(errc::timed_out, "no answer");
    kafka_answers_.emplace_back([then, outcome] { then(outcome); });
  });
}

} // namespace weir::test
