#include <set>

#include "build/bundle_format.hpp"
#include "build/cmake.hpp"
#include "verify/suite.hpp"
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

/// One item of ENVIRONMENT_MODIFICATION, such as "PATH=path_list_prepend:/x".
void modify(Variables& variables, std::string_view item, const Environment& base) {
  const std::string name(before_any(item, "="));
  const std::string_view operation = before_any(after(item, "="), ":");
  const std::string value(after(after(item, "="), ":"));
  const std::string old = variables.contains(name) ? variables[name] : base.get(name);
  std::string separator = operation.starts_with("path_list") ? ":" : ";";
  if (old.empty() || operation.starts_with("string")) {
    separator.clear();
  }
  if (operation.ends_with("_append")) {
    variables[name] = old + separator + value;
  }
  if (operation.ends_with("_prepend")) {
    variables[name] = value + separator + old;
  }
  if (operation == "set" || operation == "unset") {
    variables[name] = value;
  }
  if (operation == "reset") {
    variables.erase(name);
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
  if (const Json& timeout = member(properties, "TIMEOUT"); timeout.is_number()) {
    process.timeout = timeout.get<double>();
  }
  if (const Json& code = member(properties, "SKIP_RETURN_CODE"); code.is_number()) {
    process.skip_code = code.get<int>();
  }
  for (const auto& entry : texts("ENVIRONMENT")) {
    process.env[std::string(before_any(entry, "="))] = after(entry, "=");
  }
  for (const auto& entry : texts("ENVIRONMENT_MODIFICATION")) {
    modify(process.env, entry, context.environment);
  }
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

}  // namespace

std::unique_ptr<Suite> make_ctest_suite(const SuiteContext& context) {
  const VerifySettings& settings = context.settings();
  Json listing = context.build.from_bundle
                     ? context.build.ctest_listing
                     : list_ctest_tests(context.build.folder, settings.args, context.environment);
  if (context.build.from_bundle) {
    bundle_format::change_strings(listing, [&](const std::string& text) {
      return replace_all(text, bundle_format::k_toolkit_mark, context.toolchain.root.native());
    });
  }
  std::vector<TestProcess> tests;
  std::set<std::string> left_out;
  for (const auto& test : member(listing, "tests")) {
    Json properties = Json::object();
    for (const auto& property : member(test, "properties")) {
      properties[text_member(property, "name")] = member(property, "value");
    }
    tests.push_back(read_test(test, properties, context));
    const Strings labels = texts_member(properties, "LABELS");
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

}  // namespace cudaci
