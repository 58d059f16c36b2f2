#include "unit/fakes.hpp"
#include "verify/suites/suite.hpp"

namespace cudaci {
namespace {

/// Runs tests whose command is their name, or "false".
struct Schedule {
  FakeProcesses processes;
  FakePool pool;
  FakeClock clock;
  /// By test, why it failed; empty if it did not.
  Variables outcomes;

  void run(std::vector<TestProcess> tests) {
    for (auto& test : tests) {
      test.command = {test.name};
    }
    const auto listen = [&](const TestProcess& test, const TestRun& ended) {
      return (outcomes[test.name] = judge(test, ended).message).empty();
    };
    run_on_gpus(tests, pool, {}, listen, processes, clock);
  }
};

std::vector<TestProcess> random_tests(Random& random) {
  std::vector<TestProcess> tests(1 + random.below(20));
  for (std::size_t i = 0; i < tests.size(); ++i) {
    tests[i] = {.name = std::to_string(i), .runs_alone = random.below(8) == 0};
    if (i > 0 && random.below(2) == 0) {
      tests[i].after = {std::to_string(random.below(i))};
    }
    if (random.below(2) == 0) {
      tests[i].resource_locks = {std::to_string(random.below(2))};
    }
  }
  return tests;
}

}  // namespace

TEST_CASE("each test runs once, after its dependencies, and in the company that it allows") {
  Random random;
  for (int round = 0; round < 50; ++round) {
    const auto tests = random_tests(random);
    Schedule schedule;
    std::mutex mutex;
    std::set<const TestProcess*> running;
    Strings ended;
    schedule.processes.play = [&](const Command& command, const OutputSink& /*output*/) {
      const TestProcess& test = tests.at(number_or_zero(command.arguments[0]));
      std::unique_lock lock(mutex);
      CHECK((test.after.empty() || has(ended, test.after[0])));
      for (const TestProcess* other : running) {
        CHECK(!(test.runs_alone || other->runs_alone));
        CHECK((test.resource_locks.empty() || test.resource_locks != other->resource_locks));
      }
      running.insert(&test);
      CHECK(running.size() <= schedule.pool.slots);
      lock.unlock();
      system_clock().sleep(0.0002);
      lock.lock();
      running.erase(&test);
      ended.push_back(test.name);
      return ProcessStatus();
    };
    schedule.run(tests);
    CHECK(std::set(ended.begin(), ended.end()).size() == tests.size());
    CHECK(ended.size() == tests.size());
  }
}

TEST_CASE("a failed fixture stops its users, and is still cleaned up") {
  Schedule schedule;
  schedule.processes.play = [](const Command& command, const OutputSink& /*output*/) {
    return ProcessStatus{.code = command.arguments[0] == "start" ? 1 : 0};
  };
  schedule.run({{.name = "stop", .cleans_up = {"f"}},
                {.name = "user", .requires_fixtures = {"f"}},
                {.name = "start", .sets_up = {"f"}}});
  CHECK(schedule.processes.lines == Strings{"start", "stop"});
  CHECK(schedule.outcomes["user"] == "it did not run: its fixture start failed");
}

TEST_CASE("a cycle of dependencies fails one test and ends") {
  Schedule schedule;
  schedule.run({{.name = "a", .after = {"b"}}, {.name = "b", .after = {"a"}}});
  CHECK(schedule.outcomes ==
        Variables{{"a", "it did not run: its dependencies form a cycle"}, {"b", ""}});
}

TEST_CASE("a test sees only what it leased, and one for more GPUs than there are does not start") {
  Schedule schedule;
  schedule.pool.slots = 1;
  Strings seen;
  schedule.processes.play = [&](const Command& command, const OutputSink& /*output*/) {
    seen.push_back(command.arguments[0] + "=" + command.environment.get("CUDA_VISIBLE_DEVICES"));
    return ProcessStatus();
  };
  schedule.run({{.name = "none", .gpus = {0}},
                {.name = "slot"},
                {.name = "two", .gpus = {2, true}},
                {.name = "three", .gpus = {3, true}}});
  CHECK(seen == Strings{"two=0,1", "none=", "slot=0"});
  CHECK(contains(schedule.outcomes["three"], "it needs 3 GPUs, and this runner has 2"));
}

TEST_CASE("a match in the output starts the second timeout") {
  Schedule schedule;
  schedule.processes.play = [&](const Command& command, const OutputSink& output) {
    schedule.clock.sleep(9);
    output("ready\n");
    while (!command.is_overdue(0)) {
      schedule.clock.sleep(1);
    }
    return ProcessStatus{.timed_out = true};
  };
  schedule.run(
      {{.name = "t", .timeout = 10, .timeout_expressions = {"^rea.y$"}, .timeout_after_match = 5}});
  CHECK(schedule.clock.now() == 15);
  CHECK(schedule.outcomes["t"].starts_with("timeout after 5"));
}

}  // namespace cudaci
