#include "cli/action_history.hpp"

#include "compiler_cache/upkeep/actions_cache.hpp"
#include "project/git.hpp"

namespace cudaci {
namespace {

std::string base_commit(const Json& event, const fs::path& project,
                        const Environment& environment) {
  // A pull request is checked out as its merge into the base's tip, which the event may not know.
  const auto checkout = find_git_checkout(project);
  const bool is_merge =
      environment.get("GITHUB_REF").starts_with("refs/pull/") && checkout &&
      !checkout->commits.empty() && checkout->commits[0] == environment.get("GITHUB_SHA") &&
      checkout->commits[0] != text_member(member(member(event, "pull_request"), "head"), "sha");
  const std::string merge_parent = is_merge ? checkout->parent : "";
  for (const auto& commit :
       {merge_parent, text_member(member(member(event, "pull_request"), "base"), "sha"),
        text_member(member(event, "merge_group"), "base_sha"), text_member(event, "before")}) {
    if (commit.find_first_not_of('0') != std::string::npos &&
        commit.find_first_not_of("0123456789abcdef") == std::string::npos) {
      return commit;
    }
  }
  return {};
}

}  // namespace

KernelHistory kernel_history(const Settings& settings, const Environment& environment) {
  const ActionOptions& wishes = settings.action;
  const bool is_allowed =
      wishes.enable_cache == Switch::on ||
      (wishes.enable_cache == Switch::automatic && !ActionsCache::is_sensitive(environment));
  if (!is_allowed || !settings.stages.verify || settings.build.quick || settings.build.shard ||
      !environment.has("GITHUB_WORKSPACE")) {
    return {};
  }
  const Json event = read_json_object(environment.get("GITHUB_EVENT_PATH"));
  const std::string branch = text_member(member(event, "repository"), "default_branch");
  // A schedule's event names no repository, but runs only on that branch.
  const bool is_default_branch = environment.get("GITHUB_REF") == "refs/heads/" + branch ||
                                 environment.get("GITHUB_EVENT_NAME") == "schedule";
  return {fs::path(environment.get("GITHUB_WORKSPACE")) / ".cuda-ci-baseline",
          base_commit(event, settings.project, environment),
          is_default_branch && wishes.save_cache};
}

Variables prepare_history(const Plan& plan, const Strings& identity) {
  const KernelHistory& history = plan.settings.verify.history;
  if (history.folder.empty()) {
    return {};
  }
  remove_tree(history.file());
  remove_tree(history.folder / "code");
  replace_file(history.folder / ".gitignore", "*\n");
  const auto keys = [&](const Strings& commits) {
    return ActionsCache::make(plan.environment, "kernels " + plan.settings.action.cache_suffix,
                              plan.invocation.secrets, identity, commits);
  };
  Strings commits = find_git_checkout(plan.settings.project).value_or(GitCheckout()).commits;
  const std::string key = keys(commits).key;
  // The base in place of this commit, and then the ancestors.
  if (!history.base_commit.empty()) {
    commits.resize(std::max<std::size_t>(commits.size(), 1));
    commits[0] = history.base_commit;
  }
  return {{"baseline-key", key},
          {"baseline-restore-keys",
           plan.settings.action.restore_cache ? join(keys(commits).restore_keys, "\n") : ""}};
}

}  // namespace cudaci
