#include "verify/suites/bazel.hpp"

#include <cmath>

#include "base/text/percent_encoding.hpp"
#include "base/text/units.hpp"
#include "gpu/devices.hpp"
#include "verify/suites/bazel_test_wrapper.hpp"
#include "verify/suites/launch_evidence.hpp"

namespace cudaci {
namespace {

constexpr int k_bazel_found_no_tests = 4;

std::string end_of_file(const fs::path& path) {
  constexpr std::uint64_t kept = 8 * k_kib;
  std::string end;
  if (!is_file(path)) {
    return end;
  }
  read_blocks_from(path, std::max(fs::file_size(path), kept) - kept,
                   [&](std::string_view bytes) { return (end += bytes).size() < kept; });
  return end;
}

/// Bazel schedules its own tests, so each takes its lease through a wrapper. Those for one GPU
/// run first; then those for all GPUs, one at a time.
class BazelSuite : public Suite {
 public:
  explicit BazelSuite(const SuiteContext& context) : m_context(context) {
    const BazelOptions& settings = context.bazel;
    const Strings several = settings.multi_gpu_test_targets.empty()
                                ? Strings()
                                : expand(settings.multi_gpu_test_targets);
    std::size_t position = 0;
    Strings all = expand(settings.test_targets);
    for (const auto& label : several) {
      add_once(all, label);
    }
    for (const auto& label : all) {
      if (context.selects(label) && context.options.shard.takes(position++)) {
        m_needs_all_gpus[label] = has(several, label);
      }
    }
  }

  std::optional<std::size_t> size() const override { return m_needs_all_gpus.size(); }

  /// A target has no way to say that it needs none.
  void drop_gpu_tests() override { m_needs_all_gpus.clear(); }

  std::vector<TestProcess> processes(std::size_t slots, std::size_t /*gpus*/,
                                     const Rerun* rerun) override {
    std::vector<TestProcess> all;
    std::map<bool, Strings> groups;
    for (const auto& [label, needs_all] : m_needs_all_gpus) {
      if (rerun == nullptr) {
        groups[needs_all].push_back(label);
      } else if (rerun->takes(label)) {
        all.push_back(invocation(label, {label}, 1, rerun));
      }
    }
    for (const auto& [needs_all, labels] : groups) {
      all.push_back(invocation(needs_all ? "multi-GPU targets" : "single-GPU targets", labels,
                               needs_all ? 1 : slots, nullptr));
    }
    return all;
  }

  std::vector<CaseResult> results(const TestProcess& process, const TestRun& run) override {
    std::vector<CaseResult> cases;
    for (const auto& event : read_json_lines(m_events.at(process.name))) {
      const Json& summary = member(event, "testSummary");
      if (summary.is_null()) {
        continue;
      }
      const std::string label = text_member(member(member(event, "id"), "testSummary"), "label");
      const bool has_passed = is_one_of(text_member(summary, "overallStatus"), {"PASSED", "FLAKY"});
      CaseResult& result = cases.emplace_back(label, has_passed ? Status::passed : Status::failed);
      result.seconds = static_cast<double>(size_member(summary, "totalRunDurationMillis")) / 1000;
      result.kernels = recorded_kernels(record_of_target(run.record, label));
      if (has_passed) {
        continue;
      }
      result.message = "Bazel reports " + text_member(summary, "overallStatus");
      result.repeat = m_context.repeat_command(label);
      for (const auto& log : member(summary, "failed")) {
        result.output = end_of_file(percent_decode(after(text_member(log, "uri"), "file://")));
      }
    }
    const CaseResult whole = judge(process, run);
    const bool explained =
        std::ranges::find(cases, Status::failed, &CaseResult::status) != cases.end() ||
        run.status.code == k_bazel_found_no_tests;
    if (whole.status == Status::failed && !explained) {
      cases.push_back(whole);
    }
    return cases;
  }

 private:
  Strings expand(const Strings& patterns) const {
    // As `bazel test` does, a wildcard leaves out the targets that are tagged manual.
    std::string query = "set()";
    for (const auto& pattern : patterns) {
      const std::string tests =
          fmt::format("tests(\"{}\")", pattern.substr(pattern.starts_with('-') ? 1 : 0));
      const bool is_wildcard =
          pattern.ends_with("...") || pattern.ends_with(":all") || pattern.ends_with(":*");
      query += (pattern.starts_with('-') ? " - " : " + ") +
               (is_wildcard ? fmt::format("({0} - attr(tags, '[\\[ ]manual[,\\]]', {0}))", tests)
                            : tests);
    }
    write_file(m_scratch.path() / "query", query);
    const Strings building = m_context.bazel_command("query", m_context.environment);
    Strings command{building[0], "query", "--query_file=" + (m_scratch.path() / "query").string()};
    std::ranges::copy_if(building, std::back_inserter(command), [](const auto& flag) {
      return starts_with_any(flag, {"--repo_env", "--override_"}) ||
             contains(flag, "enable_bzlmod");
    });
    const CapturedOutput listing =
        capture({command, m_context.environment, m_context.build.project});
    if (!listing.status.ok()) {
      throw failure("Bazel cannot list the tests:\n" + listing.err, "check bazel.test-targets");
    }
    return split(listing.out, "\n");
  }

  TestProcess invocation(const std::string& name, const Strings& labels, std::size_t jobs,
                         const Rerun* rerun) {
    const bool needs_all = m_needs_all_gpus.at(labels.front());
    const VerifyOptions& settings = m_context.options;
    Strings wrapper{own_executable(),
                    k_bazel_test_command,
                    settings.lease_dir,
                    std::to_string(settings.slots),
                    to_text(gpus_to_json(m_context.gpus)),
                    needs_all ? "all" : "one",
                    "--"};
    if (rerun != nullptr) {
      append(wrapper, rerun->prefix(name));
    }
    m_events[name] = m_scratch.path() / fmt::format("events-{}", ++m_invocations);
    Strings command = m_context.bazel_command("test", m_context.environment);
    // A cached result would be a pass for which nothing ran.
    append(command, {"--cache_test_results=no", "--strategy=TestRunner=local", "--keep_going",
                     "--local_test_jobs=" + std::to_string(jobs),
                     "--build_event_json_file=" + m_events[name].string(),
                     "--nobuild_event_json_file_path_conversion"});
    const double timeout = rerun != nullptr ? rerun->timeout(settings.timeout) : settings.timeout;
    const std::string limit = fmt::format("--test_timeout={:.0f}", std::ceil(timeout));
    command.push_back(limit);
    Strings passed_on{k_record_variable, k_injection_variable, k_cupti_variable, "LD_LIBRARY_PATH",
                      "NV_COMPUTE_SANITIZER_LOCAL_CONNECTION_OVERRIDE"};
    append(passed_on, m_context.given_variables);
    for (const auto& entry : settings.env) {
      passed_on.push_back(entry.first);
    }
    for (const auto& variable : passed_on) {
      command.push_back("--test_env=" + variable);
    }
    append(command, settings.args);
    if (rerun != nullptr) {
      // The last one counts, and verify.args may hold one that is meant for the usual speed.
      command.push_back(limit);
    }
    // In a file, like the query: conda-forge's bazel is a script that splits words at spaces.
    const fs::path script = m_scratch.path() / fmt::format("wrapper-{}", m_invocations);
    write_file(script, "#!/bin/sh\nexec " + shell_join(wrapper) + " \"$@\"\n", 0755);
    append(command, {"--run_under=" + script.string(), "--"});
    append(command, labels);
    return {.name = name,
            .command = command,
            .folder = m_context.build.project,
            .gpus = {needs_all && m_context.gpus.size() < 2 ? 2U : 0U},
            .resource_locks = {"bazel"}};
  }

  const SuiteContext& m_context;
  TemporaryFolder m_scratch;
  /// By label.
  std::map<std::string, bool> m_needs_all_gpus;
  /// By the process's name.
  std::map<std::string, fs::path> m_events;
  unsigned m_invocations = 0;
};

}  // namespace

SuiteKind bazel_suite() {
  return {.name = "bazel",
          .make = make_suite<BazelSuite>,
          .lists_without_gpu = false,
          .is_offered_by = [](const Products& build) { return !build.from_bundle; }};
}

}  // namespace cudaci
