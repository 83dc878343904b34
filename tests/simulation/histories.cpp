// SPDX-License-Identifier: Apache-2.0
// Seeded histories of a group of regions, with a fault possible at every step.
#include "model_process.hpp"
#include "support/checks.hpp"

#include <weir/runtime/state/state_queries.hpp>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

/// A safety check that a history runs without, to show that the histories would notice its absence.
enum class removed_check : std::uint8_t { none, no_fence, no_epoch_check, no_base_check, no_ancestry_check };

/// One seeded run of two group members under faults. It throws `std::logic_error` when a guarantee is broken.
class history {
public:
  history(std::uint32_t seed, removed_check removed) {
    world_.random.seed(std::mt19937{seed}());
    world_.graph = static_cast<graph_kind>(seed % 3);
    world_.rules = {.name = "r",
                    .period = 60ms,
                    .trigger_count = std::int64_t{5} * world_.below(2),
                    .drain_timeout = 500ms,
                    .store_timeout = 500ms,
                    .reset_timeout = 500ms,
                    .backoff = 1ms,
                    .max_resets = 1000,
                    .is_in_group = true,
                    .has_output = seed % 4 > 0,
                    .is_transactional = seed % 4 > 1,
                    .task_memory = world_.below(2) == 0 ? 1500U : 1U << 20U,
                    .limits = {.merged_chunk_bytes = 24,
                               .step_bytes = 40,
                               .slice_bytes = 16,
                               .max_runs = 3,
                               .spare_bytes = std::size_t{400} * world_.below(2),
                               .review_period = 2}};
    world_.stages.has_map = world_.below(2) == 0;
    world_.is_remote = world_.below(4) == 0;
    world_.checks_ancestry = removed != removed_check::no_ancestry_check;
    world_.kafka.is_transactional = world_.rules.is_transactional;
    world_.checks_epochs = removed != removed_check::no_epoch_check;
    world_.store.has_fence = removed != removed_check::no_fence;
    world_.store.checks_base = removed != removed_check::no_base_check;
    world_.store.on_change = [this](const checkpoint_mark& mark, const model_store::state& stored) {
      check_state(mark, stored);
    };
    restart_all();
  }

  void run() {
    constexpr int faulty_steps = 1200;
    const auto steps_per_fault = 20 + world_.below(100);
    for (int step = 0; step < faulty_steps; ++step) {
      world_.log_end = records * (step + 1) / faulty_steps;
      if (world_.below(steps_per_fault) == 0)
        inject_fault();
      advance();
      if (step % 40 == 0)
        check_query(*processes_.at(world_.below(2)));
    }
    for (auto& next : processes_)
      next->is_frozen = false;
    for (int step = 0; !is_finished(); ++step) {
      require(step < 50'000, "the region never gets to the end");
      if (step % 1000 == 0) // Kafka aborts what has been left open.
        world_.kafka.transactions.clear();
      advance();
    }
    if (world_.rules.has_output)
      check_output();
    check_idle_owner();
  }

  [[nodiscard]] const std::map<std::string, std::size_t>& events() const { return world_.store.events; }

private:
  static constexpr std::int64_t records = 24;

  static void require(bool holds, const char* otherwise) {
    if (!holds)
      throw std::logic_error{otherwise};
  }

  /// The disk loses any number of its last writes.
  void restart(std::size_t index) {
    for (auto& [source, writes] : disks_.at(index).writes)
      writes.resize(writes.size() -
                    std::min<std::size_t>(writes.size(), std::size_t{world_.below(2)} * world_.below(6)));
    processes_.at(index) = std::make_unique<model_process>(world_, ++ids_, disks_.at(index));
  }

  void restart_all() {
    for (std::size_t index = 0; index < processes_.size(); ++index)
      restart(index);
  }

  void advance() {
    const auto first = world_.below(2);
    const bool has_moved = processes_.at(first)->move() || processes_.at(1 - first)->move();
    world_.now += has_moved ? 1ms : 20ms;
    follow_group({"t", static_cast<std::int32_t>(world_.below(owners_.size()))});
  }

  /// The group waits for a member to revoke a partition, unless it has expelled that member, which learns of that late.
  void follow_group(const topic_partition& source) {
    const auto index = static_cast<std::size_t>(source.partition);
    auto& owner = *processes_.at(owners_.at(index));
    auto& other = *processes_.at(1 - owners_.at(index));
    if (other.holds(source) && !other.is_frozen && !is_expelled_.at(index))
      other.revoke(source);
    else if (other.holds(source) && !other.is_frozen && world_.below(60) == 0)
      other.lose(source);
    if (!owner.holds(source) && !owner.is_frozen && (!other.holds(source) || is_expelled_.at(index)))
      owner.grant(source);
  }

  void inject_fault() {
    const auto chosen = world_.below(2);
    auto& target = processes_.at(chosen);
    if (!world_
             .checks_epochs) { // Only a message that is delayed across a reset can show that, which is rare otherwise.
      if (world_.below(2) == 0)
        target->delay_channel();
      else
        target->lose_task();
      return;
    }
    const auto partition = world_.below(owners_.size());
    const std::array<std::function<void()>, 20> faults{
        [&] { // The process crashes, and a request that was under way may still be served.
          target->serve_request();
          restart(chosen);
        },
        [&] { disks_.at(chosen).fails_next_write = true; },
        [&] { // A process starts with no folder, or with that of another machine or partition.
          disks_.at(chosen).writes[{"t", static_cast<std::int32_t>(partition)}] =
              disks_.at(world_.below(2)).writes[{"t", static_cast<std::int32_t>(world_.below(4))}];
          restart(chosen);
        },
        [&] {
          ++world_.stages.version;
          restart_all();
        },
        [&] { target->is_frozen = true; },
        [&] { processes_[0]->is_frozen = processes_[1]->is_frozen = false; },
        [&] { target->serve_request(); },
        [&] { std::tie(owners_.at(partition), is_expelled_.at(partition)) = std::pair{chosen, false}; },
        [&] { std::tie(owners_.at(partition), is_expelled_.at(partition)) = std::pair{chosen, true}; },
        [&] { world_.store.next_call = static_cast<model_store::failure_mode>(1 + world_.below(2)); },
        [&] { target->loses_next_answer = true; },
        [&] { world_.kafka.transactions.erase(1 + world_.below(ids_)); }, // A transaction times out.
        [&] { world_.now += 600ms; },
        [&] { target->lose_task(); },
        [&] { target->change_workers(); },
        [&] { target->drop_message(); },
        [&] { target->delay_channel(); },
        [&] { back_up(); },
        [&] { restore(); },
        [&] { // Going back to the start repeats the output, on purpose.
          target->region_request(std::array{region_request_kind::checkpoint, region_request_kind::reset,
                                            region_request_kind::reset_to_initial}
                                     .at(world_.below(world_.rules.has_output ? 2 : 3)));
        }};
    faults.at(world_.below(faults.size()))();
  }

  void back_up() {
    const auto& rows = world_.store.rows;
    if (rows.size() == owners_.size() &&
        std::ranges::all_of(rows, [](const auto& entry) { return !entry.second.complete.empty(); }))
      backup_ = rows;
  }

  /// The store is the only fence, so a process that a later take has fenced must not outlive the backup's return.
  void restore() {
    if (backup_.empty())
      return;
    const bool was_taken = std::ranges::any_of(
        backup_, [this](const auto& entry) { return entry.second.owner != world_.store.rows[entry.first].owner; });
    world_.store.rows = backup_;
    if (was_taken)
      restart_all();
  }

  void check_state(const checkpoint_mark& mark, const model_store::state& stored) const {
    std::array<std::int64_t, 4> sums{};
    for (const auto& [key, value] : stored) {
      std::string_view bytes = value;
      if (const auto tag = take_tag(bytes); parse_state_key(key) && !tag.is_head)
        sums.at(static_cast<std::size_t>(stage_of(key))) += stored_sum(tag.version, bytes);
    }
    const auto wanted = expected_sum(mark.next.value);
    require(sums ==
                std::array<std::int64_t, 4>{0, wanted, wanted, world_.graph == graph_kind::diamond ? 2 * wanted : 0},
            "a checkpoint's state is not that of its offset");
  }

  void check_query(const model_process& process) {
    const topic_partition source{"t", static_cast<std::int32_t>(world_.below(owners_.size()))};
    const auto reply =
        answer_query(process.state(), {.stage = world_.below(2) == 0 ? "first" : "second", .partitions = {source}});
    if (!reply) {
      require(reply.error().code == errc::not_owner || reply.error().code == errc::try_later, "a query has failed");
      return;
    }
    std::int64_t sum = 0;
    for (const auto& next : reply->states)
      sum += stored_sum(next.version, next.bytes);
    require(sum == expected_sum(reply->checkpoints.at(0).next.value), "the local state is not that of its checkpoint");
    ++world_.store.events["query"];
  }

  /// No record is left whose task would notice that its lease has ended.
  void check_idle_owner() {
    const topic_partition source{"t", 0};
    auto& owner = *processes_.at(owners_.front());
    owner.take_lease(source);
    for (int step = 0; !answer_query(owner.state(), {.stage = "first", .partitions = {source}}); ++step) {
      require(step < 50'000, "the owner of an idle partition never answers again");
      if (step % 1000 == 0)
        world_.kafka.transactions.clear();
      advance();
    }
  }

  [[nodiscard]] bool is_finished() const {
    return world_.store.rows.size() == owners_.size() && std::ranges::all_of(world_.store.rows, [](const auto& entry) {
             return entry.second.newest().next.value == records;
           });
  }

  void check_output() const {
    const auto& output = world_.kafka.output;
    const std::set<model_kafka::origin> distinct{output.begin(), output.end()};
    require(distinct.size() == records * owners_.size(), "output is lost");
    require(!world_.rules.is_transactional || output.size() == distinct.size(), "output is doubled");
  }

  model_world world_;
  std::map<topic_partition, model_store::row> backup_;
  std::uint64_t ids_ = 0;
  std::array<model_disk, 2> disks_;
  std::array<std::unique_ptr<model_process>, 2> processes_;
  std::array<std::uint32_t, 3> owners_{0, 0, 1};
  std::array<bool, 3> is_expelled_{};
};

/// Gives the first history that shows `symptom`.
std::optional<std::uint32_t> first_to_show(removed_check removed, std::string_view symptom) {
  for (std::uint32_t seed = 0; seed < 10'000; ++seed) {
    try {
      history{seed, removed}.run();
    } catch (const std::logic_error& broken) {
      BOOST_TEST_MESSAGE("seed " << seed << ": " << broken.what());
      if (std::string_view{broken.what()}.find(symptom) != std::string_view::npos)
        return seed;
    }
  }
  return std::nullopt;
}

} // namespace

BOOST_AUTO_TEST_SUITE(simulation)

BOOST_AUTO_TEST_CASE(state_matches_offsets_and_output_is_exact_in_every_history) {
  std::map<std::string, std::size_t> events;
  for (std::uint32_t seed = 0; seed < WEIR_HISTORIES; ++seed) {
    try {
      history next{seed, removed_check::none};
      next.run();
      for (const auto& [event, count] : next.events())
        events[event] += count;
    } catch (const std::exception& broken) {
      BOOST_FAIL("seed " << seed << ": " << broken.what());
    }
  }
  for (const auto* event :
       {"fenced", "snapshot", "merged deltas", "pruned", "reopened", "rebuilt", "query", "sent in pages"})
    BOOST_TEST(events[event] > WEIR_HISTORIES / 10U, event << " has happened " << events[event] << " times");
  BOOST_TEST(events["lost base"] > 0U);
}

BOOST_AUTO_TEST_CASE(without_the_fence_state_goes_wrong_and_output_is_doubled) {
  BOOST_TEST(first_to_show(removed_check::no_fence, "state is not").has_value());
  BOOST_TEST(first_to_show(removed_check::no_fence, "doubled").has_value());
}

BOOST_AUTO_TEST_CASE(without_the_epoch_check_state_goes_wrong) {
  BOOST_TEST(first_to_show(removed_check::no_epoch_check, "state is not").has_value());
}

BOOST_AUTO_TEST_CASE(without_the_check_of_what_a_write_builds_on_a_restored_backup_makes_state_go_wrong) {
  BOOST_TEST(first_to_show(removed_check::no_base_check, "state is not").has_value());
}

BOOST_AUTO_TEST_CASE(without_the_ancestry_check_a_reused_folder_makes_state_go_wrong) {
  BOOST_TEST(first_to_show(removed_check::no_ancestry_check, "state is not that of its offset").has_value());
}

BOOST_AUTO_TEST_SUITE_END()
