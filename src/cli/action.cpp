#include <cstdlib>

#include "app/pipeline.hpp"
#include "cli/action_history.hpp"
#include "cli/commands.hpp"
#include "compiler_cache/actions_cache.hpp"
#include "project/git.hpp"
#include "report/github.hpp"

namespace cudaci {
namespace {

std::string replace_folder(std::string text, const std::string& from, const std::string& to) {
  const auto continues_name = [](char c) { return is_identifier_char(c) || c == '-' || c == '.'; };
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + 1)) {
    if (const std::size_t end = at + from.size();
        end == text.size() || !continues_name(text[end])) {
      text.replace(at, from.size(), to);
      at += to.size() - 1;
    }
  }
  return text;
}

/// In a `container:` job, expressions such as runner.temp give the host's paths, and only the
/// runner's variables name the same folders inside.
void translate_host_paths(GivenValues& given, const Environment& environment) {
  for (const auto& line : split(environment.get("CUDA_CI_HOST_PATHS"), "\n")) {
    const std::string inside = environment.get(std::string(before_any(line, "=")));
    const std::string outside(after(line, "="));
    if (inside.empty() || outside.empty()) {
      continue;
    }
    for (auto& each : given) {
      each.value = replace_folder(each.value, outside, inside);
    }
  }
}

/// What the step asks for, less what differs between runs that should share a cache.
Strings cache_identity(const Plan& plan) {
  const Settings& settings = plan.settings;
  Strings identity{settings.cuda_version, settings.source, settings.host_compiler,
                   settings.toolkit_image,
                   join(Request{.components = settings.components}.component_texts(), " ")};
  for (const auto& choice : settings.arch) {
    identity.push_back(choice.text());
  }
  // Two calls of one reusable workflow differ only in these.
  for (const auto& [name, value, origin] : plan.invocation.given) {
    if (!starts_with_any(name, {"cache-", "binary"}) && !name.ends_with("-cache") &&
        !contains(name, "remote") &&
        !is_one_of(name, {"changed-since", "build-prebuilt", "build-bundle", "build-time-limit",
                          "build-shard"})) {
      identity.push_back(name + "=" + plan.invocation.secrets.mask(value));
    }
  }
  return identity;
}

/// Says what to restore. It installs nothing: each object's own key holds the exact toolchain.
Variables prepare(const Plan& plan, bool uses_actions_cache) {
  const bool compiles = plan.stages.build || !plan.stages.verify || plan.settings.build.jit;
  if (!uses_actions_cache || plan.is_prebuilt() || !compiles) {
    return {};
  }
  replace_file(plan.cache_folder() / ".gitignore", "*\n");
  // Shards restore the cache that their final build saves.
  const Environment job = plan.settings.cache.shards.empty()
                              ? plan.environment
                              : plan.environment.without({"GITHUB_JOB", "CUDA_CI_MATRIX"});
  const auto checkout = find_git_checkout(plan.settings.project);
  const ActionsCache cache =
      ActionsCache::make(job, plan.settings.action.cache_suffix, plan.invocation.secrets,
                         cache_identity(plan), checkout ? checkout->commits : Strings());
  const ActionOptions& wishes = plan.settings.action;
  // Where later steps build, only the post step of actions/cache comes after them.
  const bool saves_at_job_end = wishes.save_cache && !plan.stages.build && !plan.stages.verify;
  const char* restore = wishes.restore_cache ? "now" : "no";
  return {{"cache-path", ActionsCache::k_path},
          {"cache-key", cache.key},
          {"restore-keys", wishes.restore_cache ? join(cache.restore_keys, "\n") : ""},
          {"restore", saves_at_job_end ? "and-save-at-job-end" : restore}};
}

Variables toolchain_outputs(const Setup& setup) {
  const Toolchain& toolchain = setup.toolchain;
  const bool has_cudnn = toolchain.components.contains("cudnn");
  return {{"cuda-version", toolchain.cuda_version.text()},
          {"cuda-path", toolchain.root},
          {"nvcc-path", toolchain.nvcc()},
          {"cache-dir", setup.cache.folder},
          {"cudnn-version", has_cudnn ? toolchain.components.at("cudnn") : ""},
          {"cudnn-path", has_cudnn ? toolchain.root.string() : ""}};
}

/// Changes when an entry is added to the cache or removed.
Paths cache_contents(const fs::path& folder) {
  Paths files = list_tree(folder);
  std::erase_if(files, [](const fs::path& file) {
    return is_one_of(file.filename().native(), {"stats", "CACHEDIR.TAG", ".gitignore"}) ||
           contains(file.native(), "/lock/");
  });
  return files;
}

void run_stages(Pipeline& pipeline, Report& report, bool uses_actions_cache, Variables& outputs) {
  if (!pipeline.gpu_allows_start()) {
    return;
  }
  const Setup setup = pipeline.set_up();
  show_toolchain(setup.toolchain);
  outputs = toolchain_outputs(setup);
  const Plan& plan = pipeline.plan();
  export_to_later_steps(setup.exports, plan.invocation.secrets, plan.invocation.environment);

  const bool may_save = uses_actions_cache && plan.settings.action.save_cache &&
                        setup.cache.is_on() && (plan.stages.build || plan.stages.verify) &&
                        (!plan.settings.build.shard || plan.settings.cache.shards.empty());
  if (may_save) {
    // For a job that is cancelled. Of two values of an output, the last one counts.
    write_step_outputs({{"save", "true"}}, plan.invocation.environment);
    outputs["save"] = "false";
  }
  if (uses_actions_cache) {
    // Here, because with `stages: setup` we do not run again before the save.
    drop_other_jit_caches(plan.settings.cache.dir, setup.toolchain.identity);
    trim_jit_caches(plan.settings.cache.dir, plan.settings.cache.size);
  }
  const Paths before = cache_contents(setup.cache.folder);
  outputs["cache-hit"] = before.empty() ? "false" : "true";
  const Stopwatch watch;
  const fs::path baseline = plan.settings.verify.history.file();
  const std::string restored = change_stamp(baseline);
  attempt(report, [&] { pipeline.build_and_verify(); });
  if (plan.settings.verify.history.saves && is_file(baseline) &&
      change_stamp(baseline) != restored) {
    outputs["save-baseline"] = "true";
  }
  // After a failure, the entries that the build did not reach are still good.
  const bool used_all_it_needs =
      report.build && report.build->cache.hits + report.build->cache.misses > 0;
  // A miss can also replace an entry under its old name.
  const bool missed = report.build && report.build->cache.misses > 0;
  if (!may_save || (!missed && cache_contents(setup.cache.folder) == before)) {
    return;
  }
  constexpr std::uint64_t margin = 2;
  trim_compiler_cache(setup.cache, plan.settings.cache.size,
                      used_all_it_needs ? static_cast<std::uint64_t>(watch.seconds()) + margin : 0,
                      plan.environment);
  outputs["save"] = "true";
}

}  // namespace

/// `action prepare` and `action run`: the steps of action.yml before and after the restore.
int command_action(const CommandLine& given_line) {
  const bool prepares = given_line.operands == Strings{"prepare"};
  const Environment& environment = given_line.environment;
  CommandLine line = given_line;
  Settings settings;
  Report report;
  Variables outputs;
  std::optional<Pipeline> pipeline;
  bool uses_actions_cache = false;
  attempt(report, [&] {
    const CommandsStopped stopped(environment);
    line.given =
        read_action_inputs(environment.get(k_inputs_variable), all_options(), line.secrets);
    translate_host_paths(line.given, environment);
    settings = line.read_settings();
    if (belongs_in_image(line, settings)) {
      return;
    }
    line.environment.unset(k_inputs_variable);  // It may hold secrets that no build should see.
    uses_actions_cache =
        ActionsCache::is_wanted(settings.cache, settings.action.enable_cache, environment);
    if (uses_actions_cache) {
      settings.cache.dir = fs::path(environment.get("GITHUB_WORKSPACE")) / ActionsCache::k_path;
    }
    settings.verify.history = kernel_history(settings, environment);
    pipeline.emplace(line, settings, settings.stages, report);
    settings = prepares ? settings : pipeline->settle_settings();
  });
  if (!report.error && belongs_in_image(line, settings)) {
    pipeline.reset();
    line.environment = environment;
    return run_in_image(line, settings);
  }
  run_and_show(line, report, [&] {
    if (pipeline && prepares) {
      outputs = prepare(pipeline->plan(), uses_actions_cache);
      outputs.merge(prepare_history(pipeline->plan(), cache_identity(pipeline->plan())));
    } else if (pipeline) {
      run_stages(*pipeline, report, uses_actions_cache, outputs);
    }
  });

  // Preparing has checked nothing yet, and that alone is no reason to stop.
  const bool goes_on = prepares && !report.error;
  if (!goes_on) {
    if (report.verifies || report.verdict() == Verdict::failed) {
      outputs["verdict"] = name_of(report.verdict());
    }
    publish(report, {environment, settings.junit});
  }
  write_step_outputs(outputs, environment);
  return goes_on ? 0 : static_cast<int>(report.exit_code());
}

}  // namespace cudaci
