#include "project/git.hpp"

#include <git2.h>

#include "base/os/files.hpp"

namespace cudaci {
namespace {

constexpr std::size_t k_ancestors_kept = 8;

/// Owns a libgit2 object that a call returns through its first argument.
template <class Object, void (*release)(Object*)>
class Owned {
 public:
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { release(m_object); }

  Object** out() { return &m_object; }
  Object* get() const { return m_object; }

 private:
  Object* m_object = nullptr;
};

using Repository = Owned<git_repository, git_repository_free>;
using Commit = Owned<git_commit, git_commit_free>;

bool start_libgit2() {
  // Containers often mount a checkout that another user owns. Nothing from its config is run.
  static const bool ready =
      git_libgit2_init() > 0 && git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0) == 0;
  return ready;
}

bool open_repository(Repository& repository, const fs::path& folder) {
  return start_libgit2() &&
         git_repository_open_ext(repository.out(), folder.c_str(), GIT_REPOSITORY_OPEN_CROSS_FS,
                                 nullptr) == 0 &&
         git_repository_is_bare(repository.get()) == 0;
}

/// Each path in the index, and whether it is a submodule.
std::vector<std::pair<std::string, bool>> index_entries(const fs::path& root) {
  Repository repository;
  Owned<git_index, git_index_free> index;
  std::vector<std::pair<std::string, bool>> entries;
  if (is_present(root / ".git") && open_repository(repository, root) &&
      git_repository_index(index.out(), repository.get()) == 0) {
    for (std::size_t i = 0; i < git_index_entrycount(index.get()); ++i) {
      const git_index_entry* entry = git_index_get_byindex(index.get(), i);
      entries.emplace_back(entry->path, entry->mode == GIT_FILEMODE_COMMIT);
    }
  }
  return entries;
}

}  // namespace

std::optional<fs::path> find_git_root(fs::path folder) {
  while (!is_present(folder / ".git") && folder.has_relative_path()) {
    folder = folder.parent_path();
  }
  return is_present(folder / ".git") ? std::optional(folder) : std::nullopt;
}

Paths tracked_files(const fs::path& root) {
  Paths files;
  for (const auto& [path, is_submodule] : index_entries(root)) {
    append(files, is_submodule ? tracked_files(root / path) : Paths{root / path});
  }
  return files;
}

std::optional<GitCheckout> find_git_checkout(const fs::path& folder) {
  Repository repository;
  if (!find_git_root(folder) || !open_repository(repository, folder)) {
    return std::nullopt;
  }
  GitCheckout checkout{.root = absolute_from("/", git_repository_workdir(repository.get()))};
  git_oid id{};
  bool more = git_reference_name_to_id(&id, repository.get(), "HEAD") == 0;
  // First parents by hand: a revision walk fails where a shallow clone's history ends.
  while (more && checkout.commits.size() < k_ancestors_kept) {
    checkout.commits.emplace_back(git_oid_tostr_s(&id));
    Commit commit;
    if (git_commit_lookup(commit.out(), repository.get(), &id) != 0) {
      break;
    }
    if (checkout.commits.size() == 1) {
      checkout.parent = before_any(after(git_commit_raw_header(commit.get()), "\nparent "), "\n");
    }
    more = git_commit_parentcount(commit.get()) > 0;
    if (more) {
      id = *git_commit_parent_id(commit.get(), 0);
    }
  }
  return checkout;
}

std::string diff_lines(std::string_view before, std::string_view after) {
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.context_lines = 2;
  const git_diff_line_cb on_line = [](const git_diff_delta* /*file*/, const git_diff_hunk* /*hunk*/,
                                      const git_diff_line* line, void* text) {
    static_cast<std::string*>(text)
        ->append(1, line->origin)
        .append(line->content, line->content_len);
    return 0;
  };
  const git_diff_hunk_cb on_hunk = [](const git_diff_delta* /*file*/, const git_diff_hunk* hunk,
                                      void* text) {
    *static_cast<std::string*>(text) +=
        fmt::format("@@ -{},{} +{},{} @@\n", hunk->old_start, hunk->old_lines, hunk->new_start,
                    hunk->new_lines);
    return 0;
  };
  std::string text;
  if (!start_libgit2() ||
      git_diff_buffers(before.data(), before.size(), nullptr, after.data(), after.size(), nullptr,
                       &options, nullptr, nullptr, on_hunk, on_line, &text) != 0) {
    throw unavailable("libgit2 cannot compare two texts");
  }
  return text;
}

Strings missing_submodules(const fs::path& root) {
  Strings missing;
  if (!is_file(root / ".gitmodules")) {
    return missing;
  }
  for (const auto& [path, is_submodule] : index_entries(root)) {
    if (is_submodule && list_folder(root / path).empty()) {
      missing.push_back(path);
    } else if (is_submodule) {
      for (const auto& inner : missing_submodules(root / path)) {
        missing.push_back(path + "/" + inner);
      }
    }
  }
  return missing;
}

Paths files_changed_since(const fs::path& root, const std::string& revision) {
  Repository repository;
  Owned<git_object, git_object_free> target;
  if (!open_repository(repository, root) ||
      git_revparse_single(target.out(), repository.get(), (revision + "^{commit}").c_str()) != 0) {
    throw usage_error(fmt::format("the checkout at {} has no commit '{}'", root.string(), revision),
                      "fetch it first; actions/checkout needs fetch-depth: 0 for that");
  }
  git_oid base = *git_object_id(target.get());
  git_oid head{};
  git_oid common{};
  if (git_reference_name_to_id(&head, repository.get(), "HEAD") == 0 &&
      git_merge_base(&common, repository.get(), &base, &head) == 0) {
    base = common;
  }
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.flags = GIT_DIFF_INCLUDE_UNTRACKED | GIT_DIFF_RECURSE_UNTRACKED_DIRS;
  Commit commit;
  Owned<git_tree, git_tree_free> tree;
  Owned<git_diff, git_diff_free> diff;
  if (git_commit_lookup(commit.out(), repository.get(), &base) != 0 ||
      git_commit_tree(tree.out(), commit.get()) != 0 ||
      git_diff_tree_to_workdir_with_index(diff.out(), repository.get(), tree.get(), &options) !=
          0) {
    throw unavailable(
        fmt::format("cannot compare with '{}': {}", revision, git_error_last()->message),
        "check the clone with `git fsck`");
  }
  Paths changed;
  for (std::size_t i = 0; i < git_diff_num_deltas(diff.get()); ++i) {
    changed.push_back(root / git_diff_get_delta(diff.get(), i)->new_file.path);
  }
  return changed;
}

}  // namespace cudaci
