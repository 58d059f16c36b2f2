#include "verify/suites/ctest.hpp"

#include <csignal>

#include "base/os/system.hpp"
#include "base/text/units.hpp"
#include "project/cmake_folder.hpp"
#include "verify/suites/ctest_resources.hpp"

namespace cudaci {
namespace {

/// A label "gpus=2" or "gpus=whole", or CTest's own RESOURCE_GROUPS as RAPIDS writes them.
GpuNeed gpu_need(const Json& properties) {
  constexpr std::uint64_t slots_of_a_whole_gpu = 100;
  GpuNeed need{0};
  for (const auto& group : member(properties, "RESOURCE_GROUPS")) {
    for (const auto& requirement : member(group, "requirements")) {
      if (text_member(requirement, ".type") != "gpus") {
        continue;
      }
      ++need.count;
      need.whole =
          need.whole || need.count > 1 || size_member(requirement, "slots") >= slots_of_a_whole_gpu;
    }
  }
  need.count = std::max(need.count, 1U);
  for (const auto& label : texts_member(properties, "LABELS")) {
    if (const auto count = parse_number(after(label, "=")); count && label.starts_with("gpus=")) {
      need = {static_cast<unsigned>(*count), *count > 1};
    }
    if (label == "gpus=whole") {
      need = {1, true};
    }
  }
  return need;
}

/// The value after one operation of ENVIRONMENT_MODIFICATION; nothing for an unknown one.
std::optional<std::string> modified(const std::string& old, std::string_view operation,
                                    const std::string& value) {
  const std::map<std::string, std::string> separators{
      {"string", ""}, {"path_list", ":"}, {"cmake_list", ";"}};
  for (const auto& [kind, separator] : separators) {
    if (operation == kind + "_append") {
      return fmt::format("{}{}{}", old, old.empty() ? "" : separator, value);
    }
    if (operation == kind + "_prepend") {
      return fmt::format("{}{}{}", value, old.empty() ? "" : separator, old);
    }
  }
  return operation == "set" ? std::optional(value) : std::nullopt;
}

void read_environment(TestProcess& process, const Json& properties, const Environment& inherited) {
  Environment base = inherited;
  for (const auto& entry : texts_member(properties, "ENVIRONMENT")) {
    const std::string name(before_any(entry, "="));
    contains(entry, "=") ? base.set(name, std::string(after(entry, "="))) : base.unset(name);
  }
  Environment result = base;
  for (const auto& item : texts_member(properties, "ENVIRONMENT_MODIFICATION")) {
    const std::string name(before_any(item, "="));
    const std::string_view operation = before_any(after(item, "="), ":");
    const auto value =
        modified(result.get(name), operation, std::string(after(after(item, "="), ":")));
    if (!contains(item, ":") || (!value && !is_one_of(operation, {"reset", "unset"}))) {
      process.prepare = [item]() -> Variables {
        throw failure(fmt::format("'{}' is no ENVIRONMENT_MODIFICATION", item));
      };
    } else if (value || (operation == "reset" && base.variables().contains(name))) {
      result.set(name, value.value_or(base.get(name)));
    } else {
      result.unset(name);
    }
  }
  // Only the differences, since the scheduler adds variables of its own.
  std::ranges::set_difference(result.variables(), inherited.variables(),
                              std::inserter(process.env, process.env.end()));
  for (const auto& [name, value] : inherited.variables()) {
    if (!result.variables().contains(name)) {
      process.unset_env.push_back(name);
    }
  }
  for (const auto& entry : texts_member(properties, "ENVIRONMENT")) {
    if (const std::string name(before_any(entry, "=")); result.variables().contains(name)) {
      process.env[name] = result.get(name);
    }
  }
}

double number_of(const Json& value, double otherwise = 0) {
  return value.is_number()
             ? value.get<double>()
             : parse_real(value.is_string() ? value.get<std::string>() : "").value_or(otherwise);
}

void read_timeouts(TestProcess& process, const Json& properties) {
  process.timeout = number_of(member(properties, "TIMEOUT"));
  process.timeout_expressions = texts_member(member(properties, "TIMEOUT_AFTER_MATCH"), "regex");
  process.timeout_after_match =
      number_of(member(member(properties, "TIMEOUT_AFTER_MATCH"), "timeout"));
  process.timeout_signal = signal_number(text_member(properties, "TIMEOUT_SIGNAL_NAME"));
  if (process.timeout_signal != 0) {
    process.grace_seconds = number_of(member(properties, "TIMEOUT_SIGNAL_GRACE_PERIOD"), 1);
  }
}

TestProcess read_test(const Json& test, const Json& properties, const SuiteContext& context) {
  const auto texts = [&](const char* name) { return texts_member(properties, name); };
  const auto is_set = [&](const char* name) { return member(properties, name) == true; };
  TestProcess process{.name = text_member(test, "name"),
                      .command = texts_member(test, "command"),
                      .folder = text_member(properties, "WORKING_DIRECTORY"),
                      .gpus = gpu_need(properties),
                      .after = texts("DEPENDS"),
                      .sets_up = texts("FIXTURES_SETUP"),
                      .requires_fixtures = texts("FIXTURES_REQUIRED"),
                      .cleans_up = texts("FIXTURES_CLEANUP"),
                      .resource_locks = texts("RESOURCE_LOCK"),
                      .runs_alone = is_set("RUN_SERIAL"),
                      .pass_expressions = texts("PASS_REGULAR_EXPRESSION"),
                      .fail_expressions = texts("FAIL_REGULAR_EXPRESSION"),
                      .skip_expressions = texts("SKIP_REGULAR_EXPRESSION"),
                      .will_fail = is_set("WILL_FAIL"),
                      .disabled = is_set("DISABLED")};
  read_timeouts(process, properties);
  process.processors = static_cast<unsigned>(size_member(properties, "PROCESSORS"));
  for (const auto& file : texts("REQUIRED_FILES")) {
    process.required_files.push_back(process.folder / file);
  }
  if (const Json& code = member(properties, "SKIP_RETURN_CODE"); code.is_number()) {
    process.skip_code = code.get<int>();
  }
  read_environment(process, properties, context.environment);
  if (context.build.from_bundle) {
    make_folders(is_within(process.folder, context.build.project.parent_path())
                     ? process.folder
                     : context.build.folder);
    // The build machine's cmake or python may be elsewhere here.
    if (!process.command.empty() && !is_present(process.command[0]) &&
        !is_within(process.command[0], context.build.project.parent_path())) {
      process.command[0] = fs::path(process.command[0]).filename();
    }
  }
  return process;
}

std::unique_ptr<Suite> make_ctest_suite(const SuiteContext& context) {
  const VerifyOptions& settings = context.options;
  const Json listing =
      context.build.from_bundle
          ? context.build.ctest_listing
          : list_ctest_tests(context.build.folder, settings.args, context.environment);
  std::vector<std::pair<const Json*, Json>> listed;
  fs::path resource_file;
  for (const auto& test : member(listing, "tests")) {
    Json& properties = listed.emplace_back(&test, Json::object()).second;
    for (const auto& property : member(test, "properties")) {
      properties[text_member(property, "name")] = member(property, "value");
    }
    if (properties.contains("GENERATED_RESOURCE_SPEC_FILE")) {
      resource_file = text_member(properties, "GENERATED_RESOURCE_SPEC_FILE");
    }
  }
  std::ranges::stable_sort(listed, std::greater{},
                           [](const auto& test) { return number_of(member(test.second, "COST")); });

  std::vector<TestProcess> tests;
  std::set<std::string> left_out;
  context.unmatched_labels = settings.labels;
  for (const auto& [test, properties] : listed) {
    tests.push_back(read_test(*test, properties, context));
    allocate_resources(tests.back(), member(properties, "RESOURCE_GROUPS"), resource_file);
    const Strings labels = texts_member(properties, "LABELS");
    std::erase_if(context.unmatched_labels, [&](const auto& label) { return has(labels, label); });
    const auto has_any = [&](const Strings& wanted) {
      return std::ranges::find_first_of(labels, wanted) != labels.end();
    };
    if (has_any(settings.exclude_labels) ||
        (!settings.labels.empty() && !has_any(settings.labels))) {
      left_out.insert(tests.back().name);
    }
  }
  return std::make_unique<ProcessSuite>(
      context, tests, [&](const TestProcess& test) { return !left_out.contains(test.name); });
}

}  // namespace

SuiteKind ctest_suite() { return {"ctest", make_ctest_suite}; }

}  // namespace cudaci
