#include "toolchain/supply.hpp"

#include <fmt/format.h>

#include "build_info.hpp"
#include "packages/catalog.hpp"
#include "packages/index_url.hpp"
#include "store/installer.hpp"
#include "toolchain/root_layout.hpp"
#include "util/fingerprint.hpp"
#include "util/log.hpp"
#include "util/records.hpp"
namespace cudaci {
namespace {

std::optional<Resolution> answer_in(const LockFile& file, const Request& request) {
  const LockEntry* entry = file.find(request);
  const std::string platform = Platform::host().name();
  return entry != nullptr && entry->platforms.contains(platform)
             ? std::optional(entry->platforms.at(platform))
             : std::nullopt;
}

std::optional<Resolution> read_note(const fs::path& note, const Request& request) {
  try {
    return is_file(note) ? answer_in(LockFile::read(note), request) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // A damaged note is simply written again.
  }
}

std::vector<Resolution> answers_in(const fs::path& note) {
  std::vector<Resolution> answers;
  try {
    const LockFile file = LockFile::read(note);
    for (const auto& entry : file.entries) {
      if (const auto answer = answer_in(file, entry.request)) {
        answers.push_back(*answer);
      }
    }
  } catch (const Error&) {
    return {};  // It is damaged, or a note of another kind.
  }
  return answers;
}

/// Whether the answer to another request answers this one too.
bool meets(const Resolution& answer, const Request& request) {
  const auto asked = Version::parse(request.cuda_version);
  if ((asked && Version::of(answer.cuda_version).first(asked->part_count()) != *asked) ||
      !is_one_of(request.settled_source(), {"auto", answer.source}) ||
      request.components.contains("all")) {
    return false;
  }
  const Wanted wanted = with_loaded(with_needed(request.components));
  for (const auto& [name, versions] : wanted) {
    const auto package = find_package(answer.packages, name);
    if (package ? !versions.allows(Version::of(package->version))
                : request.components.contains(name)) {
      return false;
    }
  }
  return true;
}

}  // namespace

Supply::Supply(const Plan& plan)
    : m_plan(plan),
      m_store(plan.settings.store),
      m_http({plan.settings.http_timeout, plan.settings.http_retries, plan.settings.offline,
              find_ca_file(plan.environment())}) {
  m_store.sweep();
}

Registries& Supply::registries() {
  if (!m_registries) {
    const std::string& named = m_plan.settings.index_url;
    const std::string index = named.empty() ? default_index_url(m_plan.environment()) : named;
    log::hide_secrets_in(index);
    m_registries.emplace(m_http, Url::parse(index), Url::parse(m_plan.settings.archives_url));
  }
  return *m_registries;
}

const LockFile& Supply::lock_file() {
  const fs::path path = m_plan.settings.project / k_lock_file_name;
  if (!m_lock_file) {
    m_lock_file = is_present(path) ? LockFile::read(path) : LockFile();
  }
  return *m_lock_file;
}

std::optional<Resolution> Supply::locked(const Request& request) {
  if (auto answer = answer_in(lock_file(), request)) {
    return answer;
  }
  const bool exists = is_present(m_plan.settings.project / k_lock_file_name);
  const std::string problem =
      exists ? fmt::format("{} is outdated: it has no {} entry for {}", k_lock_file_name,
                           Platform::host().name(), request.describe())
             : fmt::format("--locked is given, but {} has no {}", m_plan.settings.project.string(),
                           k_lock_file_name);
  if (m_plan.settings.locked) {
    throw usage_error(problem, "run `cuda-ci lock` with the same settings, and commit the file");
  }
  if (exists) {
    log::warn("{}; run `cuda-ci lock`", problem);
  }
  return std::nullopt;
}

std::optional<Resolution> Supply::installed_answer(const Request& request,
                                                   const fs::path& own_notes) const {
  for (const auto& note : list_folder(own_notes)) {
    if (auto earlier = read_note(note, request)) {
      return earlier;
    }
  }
  std::optional<Resolution> best;
  for (const auto& note : list_tree(m_store.notes() / "answers")) {
    for (const auto& answer : answers_in(note)) {
      const auto is_stored = [&](const std::string& entry) { return m_store.has(entry); };
      // The newest release, with the least beside what is asked for.
      const auto rank = [](const Resolution& each) {
        return std::pair(Version::of(each.cuda_version), -std::ssize(each.packages));
      };
      if (meets(answer, request) && std::ranges::all_of(entries_of(answer.packages), is_stored) &&
          (!best || rank(*best) < rank(answer))) {
        best = answer;
      }
    }
  }
  return best;
}

Resolution Supply::resolve_unlocked(const Request& request) {
  const std::string name =
      "answers/" + short_fingerprint({request.identity(), Platform::host().name()});
  const fs::path note = m_store.notes() / name /
                        short_fingerprint({registries().identity(), std::string(k_version),
                                           request.preferences.text()});
  // An answer lacks nvprune if the archive site was out of reach that day.
  const bool is_settled = request.is_exact() && !request.components.contains("nvprune");
  const bool reusable = is_settled || m_reuses_answers || m_http.offline();
  if (auto earlier = reusable ? read_note(note, request) : std::nullopt) {
    return *earlier;
  }
  if (auto installed =
          m_http.offline() ? installed_answer(request, note.parent_path()) : std::nullopt) {
    return *installed;
  }
  if (m_http.offline() &&
      !registries().is_local({.file = request.settled_source() == "archives" ? "" : ".whl"})) {
    throw unavailable(fmt::format("the store {} has no toolchain for {}", m_store.root().string(),
                                  request.describe()),
                      "run once without --offline");
  }
  const FileLock resolving = m_store.lock(name);
  if (auto meanwhile = reusable ? read_note(note, request) : std::nullopt) {
    return *meanwhile;
  }
  Resolution resolution = registries().resolve(
      request, Platform::host(),
      [&](const Version& release) { return m_plan.machine.objection_to(release); });
  replace_file(note, LockFile{{{request, {{Platform::host().name(), resolution}}}}}.text());
  return resolution;
}

Resolution Supply::resolve(const Request& request) {
  const auto answer = locked(request);
  return answer ? *answer : resolve_unlocked(request);
}

std::string Supply::install_root(const std::string& cuda_version, const Packages& packages) {
  const Strings entries = entries_of(packages);
  std::string root = root_entry(cuda_version, entries);
  m_store.hold(root);
  if (m_store.has(root)) {
    return root;
  }
  install_packages(m_store, registries(), packages);
  m_store.ensure(root, [&](const fs::path& folder) {
    RootLayout layout;
    for (const auto& entry : entries) {
      layout.add_package(m_store, entry);
    }
    layout.describe(cuda_version, versions_of(packages));
    TreeListing listing = layout.write(folder);
    check_expected_files(folder, packages);
    return listing;
  });
  return root;
}

/// An adopted toolkit pins nothing, so the first answer for its release stands for good.
std::optional<Package> Supply::unpinned_tool(const std::string& component, const Version& line) {
  const fs::path note = m_store.notes() / "answers" /
                        short_fingerprint({component, line.text(), Platform::host().name()});
  if (const Strings fields =
          unpack_fields(read_file_if_present(note).value_or("")).value_or(Strings());
      fields.size() == 4) {
    return Package{component, fields[0], fields[1], parse_number(fields[2]).value_or(0), fields[3]};
  }
  auto package = registries().find_tool(component, line, Platform::host());
  if (package) {
    replace_file(note, pack_fields({package->version, package->file, std::to_string(package->size),
                                    package->sha256}));
  }
  return package;
}

fs::path Supply::tool_root(const Toolkit& toolkit, const std::string& component) {
  for (const auto& root : {toolkit.root, toolkit.root / "extras/CUPTI"}) {
    if (is_file(root / find_component(component)->files.at(0))) {
      return root;
    }
  }
  const auto package = toolkit.resolution.packages.empty()
                           ? unpinned_tool(component, Version::of(toolkit.cuda_version).first(2))
                           : find_package(toolkit.resolution.tools, component);
  if (!package) {
    throw unavailable(fmt::format("{} is not offered for CUDA {} from {}", component,
                                  toolkit.cuda_version, toolkit.source),
                      "use an index or archive mirror that has it, and run `cuda-ci lock` again if "
                      "you have a lock");
  }
  return m_store.path_of(install_root(component + "-" + package->version, {*package}));
}

void check_expected_files(const fs::path& root, const Packages& packages) {
  for (const auto& package : packages) {
    const Component* component = find_component(package.component);
    if (component == nullptr || component->files.empty()) {
      continue;
    }
    const auto is_there = [&](const std::string& file) {
      return is_present(root / file) || is_present(root / "include/cccl" / after(file, "/"));
    };
    if (std::ranges::none_of(component->files, is_there)) {
      throw unavailable(fmt::format("{} does not hold {}, so it is not the real {}",
                                    package.file_name(), component->files[0], package.component),
                        "check the index or mirror, or choose another version");
    }
  }
}

}  // namespace cudaci
