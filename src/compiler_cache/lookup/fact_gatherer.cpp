
#include "compiler_cache/lookup/fact_gatherer.hpp"

#include <unordered_map>
#include <unordered_set>

#include "base/os/fingerprint.hpp"
#include "compiler_cache/lookup/fact_checks.hpp"
#include "compiler_cache/lookup/path_macros.hpp"
#include "preprocessor/directives.hpp"

namespace cudaci {
namespace {

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, std::max<std::size_t>(slash, 1));
}

class FactGatherer {
 public:
  FactGatherer(const Strings& search_folders, const PathAliases& aliases)
      : m_given_folders(search_folders), m_aliases(aliases) {
    for (const auto& folder : search_folders) {
      if (is_folder(folder)) {
        add_once(m_search_folders, plain_folder(folder));
      } else {
        m_facts.absent.push_back(aliases.alias(folder));
      }
    }
  }

  IncludeFacts gather(const CompileCall& call, const Strings& dependencies) {
    for (const auto& path : dependencies) {
      scan(path);
    }
    if (call.is_nvcc) {
      scan_headers_of_generated_code();
    }
    for (const auto& name : call.implied_includes) {
      look_for(name, plain_folder("."), Use::tested);
      m_tested.insert(name);
    }
    for (const auto& part : call.key) {
      if (part.option == "-D") {
        m_macros.emplace(leading_identifier(part.value));
      }
      if (part.is_path && contains(part.option, "include") && is_file(part.value)) {
        m_found_by_alias.insert(part.value);
      }
    }
    look_for("cuda_runtime.h", plain_folder("."), Use::included);
    look_for_precompiled_headers(call);
    if (!m_computing_folders.empty()) {
      m_tested.insert(m_named.begin(), m_named.end());
    }
    // A name that comes from a macro can be used in any file that has such a use.
    for (const auto& folder : m_computing_folders) {
      for (const auto& name : m_tested) {
        look_for(name, folder, Use::tested);
      }
      for (const auto& name : m_derived) {
        look_for(name, folder, Use::included);
      }
    }
    for (const auto& folder : m_search_folders) {
      for (const auto& name : m_tested) {
        look_for(name, folder, Use::tested);
      }
      for (const auto& name : m_included) {
        look_for(name, folder, Use::included);
      }
      for (const auto& name : m_derived) {
        look_for(name, folder, Use::included);
      }
    }
    for (const auto& name : m_included) {
      keep_if_absolute(name);
    }
    for (const auto& name : m_tested) {
      keep_if_absolute(name);
    }
    scan_copies_of_read_files();
    return std::move(m_facts);
  }

  /// Whether the files that were read may test for a header that the facts do not name.
  bool needs_preprocessor() const {
    const auto is_macro = [&](const std::string& word) { return m_macros.contains(word); };
    return m_needs_preprocessor ||
           std::ranges::any_of(m_tested_through_macros, [&](const std::string& name) {
             return std::ranges::any_of(split(name, "/.-+"), is_macro);
           });
  }

  /// Where the compiler may have found something else than `gather` did, and not have listed it.
  Strings looked_at() const {
    Strings paths = m_precompiled;
    append(paths, m_given_folders);
    for (const auto& [path, kind] : m_kinds) {
      if (kind != Kind::nothing) {
        paths.push_back(path);
      }
    }
    for (const auto& [name, path] : m_doubtful) {
      if (m_tested_by_name.contains(name)) {
        paths.push_back(path);
      }
    }
    return paths;
  }

 private:
  enum class Kind : std::uint8_t { nothing, folder, file, link };
  /// The presence of a header that is only tested for matters, since nothing reads it.
  enum class Use : std::uint8_t { included, tested };

  /// A folder without ".." or links, which can be checked wherever the aliases lead.
  const std::string& plain_folder(const std::string& folder) {
    const auto [entry, is_new] = m_plain_folders.try_emplace(folder);
    if (is_new) {
      entry->second = real_path(fs::absolute(folder));
      note_same(folder, entry->second);
    }
    return entry->second;
  }

  void note_same(const std::string& path, const std::string& plain) {
    if (path != plain && path != ".") {
      m_facts.same.push_back({.spelt = m_aliases.alias(path), .plain = m_aliases.alias(plain)});
    }
  }

  /// The host code that nvcc writes for the kernels includes these, and -MD does not list them.
  void scan_headers_of_generated_code() {
    Strings names{"crt/host_runtime.h", "crt/func_macro.h", "fatbinary_section.h",
                  "math_constants.h"};
    for (std::size_t next = 0; next < names.size(); ++next) {
      const std::string name = names[next];
      m_included.insert(name);
      for (const auto& folder : m_search_folders) {
        const std::string path = folder + "/" + name;
        if (!is_file(path)) {
          continue;
        }
        for (const auto& included : scan(path)) {
          add_once(names, included);
          add_once(names, (fs::path(name).parent_path() / included).lexically_normal().native());
        }
      }
    }
  }

  /// GCC takes a copy of a header with #pragma once for that header, and does not list it.
  void scan_copies_of_read_files() {
    for (const auto& path : std::exchange(m_found_files, {})) {
      if (!m_read.contains(path) && m_read_once.contains(fingerprint(text_of(path)))) {
        scan(path);
      }
    }
  }

  /// Returns the names that the file includes in quotes, the first time.
  Strings scan(const std::string& path) {
    const std::string folder = plain_folder(folder_of(path));
    const std::string plain = folder + "/" + path.substr(path.rfind('/') + 1);
    if (!m_read.insert(plain).second) {
      return {};
    }
    m_facts.read.push_back(m_aliases.alias(plain));
    for (const Strings* folders : {&m_given_folders, &std::as_const(m_search_folders)}) {
      for (const auto& each : *folders) {
        if (path.starts_with(each) && path[each.size()] == '/') {
          m_derived.insert(path.substr(each.size() + 1));
        }
      }
    }
    const auto text = read_file_if_present(plain);
    const Directives found =
        text ? scan_directives(*text) : Directives{.unprovable = "a file that it read is gone"};
    if (text && contains(*text, "once")) {
      m_read_once.insert(fingerprint(*text));
    }
    if (!found.unprovable.empty()) {
      m_facts.unprovable = found.unprovable;
    }
    m_needs_preprocessor |= found.needs_preprocessor;
    for (const auto& name : found.quoted) {
      look_for(name, folder, Use::included);
    }
    for (const auto& name : found.tested_quoted) {
      look_for(name, folder, Use::tested);
      m_tested.insert(name);
    }
    m_included.insert(found.quoted.begin(), found.quoted.end());
    m_included.insert(found.angled.begin(), found.angled.end());
    m_tested.insert(found.tested_angled.begin(), found.tested_angled.end());
    m_tested_by_name.insert(found.tested_angled.begin(), found.tested_angled.end());
    m_tested_by_name.insert(found.tested_quoted.begin(), found.tested_quoted.end());
    m_tested_through_macros.insert(found.tested_through_macros.begin(),
                                   found.tested_through_macros.end());
    m_macros.insert(found.macros.begin(), found.macros.end());
    m_named.insert(found.named.begin(), found.named.end());
    if (found.computed_include) {
      m_computing_folders.insert(folder);
    }
    return found.quoted;
  }

  /// A compiler takes NAME.gch in place of the first header, and then lists neither file.
  void look_for_precompiled_headers(const CompileCall& call) {
    const Directives source = scan_directives(text_of(call.sources[0]));
    Strings names = call.implied_includes;
    append(names, {call.is_nvcc ? "cuda_runtime.h" : "stdc-predef.h"});
    if (!call.is_nvcc) {
      append(names, source.quoted);
      append(names, source.angled);
      append(names, source.named);
    }
    if (source.computed_include && !call.is_nvcc) {
      names.insert(names.end(), m_tested.begin(), m_tested.end());
      names.insert(names.end(), m_derived.begin(), m_derived.end());
    }
    names.push_back(fs::path(call.sources[0]).filename());
    Strings folders = m_search_folders;
    append(folders, {plain_folder("."), plain_folder(folder_of(call.sources[0]))});
    for (const auto& name : names) {
      Strings files{name + ".gch"};
      // Only Clang knows NAME.pch, and only for -include.
      if (has(call.implied_includes, name)) {
        files.push_back(name + ".pch");
      }
      for (const auto& file : files) {
        rule_out_precompiled(file, folders);
      }
    }
  }

  void rule_out_precompiled(const std::string& name, const Strings& folders) {
    for (const auto& folder : folders) {
      const std::string path = name.starts_with('/') ? name : folder + "/" + name;
      if (kind_of(path) != Kind::nothing) {
        m_facts.unprovable = "it uses a precompiled header";
      }
      m_precompiled.push_back(path);
    }
  }

  /// Looks at a path once, and notes it if it is absent or a link.
  Kind kind_of(const std::string& path) {
    const auto [entry, is_new] = m_kinds.try_emplace(path, Kind::nothing);
    if (!is_new) {
      return entry->second;
    }
    const auto status = FileStatus::of_entry(path);
    if (!status || (status->kind == FileStatus::Kind::link && !is_present(path))) {
      m_facts.absent.push_back(m_aliases.alias(path));
    } else if (status->kind == FileStatus::Kind::link) {
      // GCC lists a system header by the file that its link leads to.
      note_same(path, real_path(path));
      entry->second = is_folder(path) ? Kind::folder : Kind::link;
    } else {
      entry->second = status->kind == FileStatus::Kind::folder ? Kind::folder : Kind::file;
      if (entry->second == Kind::file) {
        m_found_files.push_back(path);
      }
    }
    return entry->second;
  }

  /// One absent folder stands for every name under it, which keeps the facts few.
  void look_for(const std::string& name, const std::string& folder, Use use) {
    if (name.starts_with('/')) {
      return;
    }
    for (std::size_t slash = name.find('/'); slash != std::string::npos;
         slash = name.find('/', slash + 1)) {
      const std::string parent = folder + "/" + name.substr(0, slash);
      const Kind kind = kind_of(parent);
      if (kind == Kind::file || kind == Kind::link) {
        note_present(parent);
      }
      if (kind == Kind::nothing && use == Use::tested) {
        m_doubtful.emplace_back(name, parent);
      }
      if (kind != Kind::folder) {
        return;
      }
    }
    const std::string path = folder + "/" + name;
    const Kind kind = kind_of(path);
    if (kind == Kind::folder && m_noted.insert(path).second) {
      note_same(path + "/.", path);
    }
    if (kind != Kind::nothing && use == Use::tested) {
      note_present(path);
    } else if (use == Use::tested) {
      m_doubtful.emplace_back(name, path);
    }
  }

  void note_present(const std::string& path) {
    if (m_noted.insert(path).second) {
      m_facts.present.push_back(m_aliases.alias(path));
    }
  }

  /// A path that the source spells out means the same file in every checkout.
  void keep_if_absolute(const std::string& name) {
    if (!name.starts_with('/') || m_found_by_alias.contains(name) || is_folder(name)) {
      return;
    }
    const bool was_read = is_file(name) && m_read.contains(plain_folder(folder_of(name)) +
                                                           name.substr(name.rfind('/')));
    if (was_read) {
      m_facts.read.emplace_back(name);
    } else if (is_present(name)) {
      m_facts.present.emplace_back(name);
    } else {
      m_facts.absent.emplace_back(name);
    }
    m_doubtful.emplace_back(name, name);
  }

  const Strings& m_given_folders;
  const PathAliases& m_aliases;
  Strings m_search_folders;
  Strings m_precompiled;
  IncludeFacts m_facts;
  std::unordered_map<std::string, std::string> m_plain_folders;
  std::unordered_map<std::string, Kind> m_kinds;
  std::unordered_set<std::string> m_read;
  /// The fingerprints of those that may have #pragma once.
  std::unordered_set<std::string> m_read_once;
  Strings m_found_files;
  std::unordered_set<std::string> m_noted;
  std::set<std::string> m_included;
  std::set<std::string> m_tested;
  /// Those of m_tested that stand in a __has_include itself, and not only in a macro.
  std::set<std::string> m_tested_by_name;
  /// Names, each with a path that is absent or absolute. They matter if the name was tested.
  std::vector<std::pair<std::string, std::string>> m_doubtful;
  /// The names by which the files that were read can be reached from the search folders.
  std::set<std::string> m_derived;
  std::set<std::string> m_tested_through_macros;
  /// GCC's own are among them.
  std::unordered_set<std::string> m_macros{"linux", "unix"};
  /// The header names that macros hold.
  std::set<std::string> m_named;
  std::set<std::string> m_computing_folders;
  std::set<std::string> m_found_by_alias;
  bool m_needs_preprocessor = false;
};

}  // namespace

std::string preprocessed_fingerprint(const std::string& text, const PathAliases& aliases) {
  return fingerprint(aliases.alias_in_text(text));
}

IncludeFacts gather_include_facts(const CompileCall& call, const Strings& dependencies,
                                  const Strings& search_folders, const PathAliases& aliases,
                                  const fs::path& memos, ChangeWatch& watch,
                                  const Preprocessor& preprocess) {
  FactGatherer gatherer(search_folders, aliases);
  IncludeFacts facts = gatherer.gather(call, dependencies);
  if (gatherer.needs_preprocessor()) {
    facts.preprocessed = preprocessed_fingerprint(preprocess(), aliases);
    if (preprocess().empty()) {
      facts.unprovable = "what its __has_include tests is unknown";
    }
  }
  set_relocatable_headers_apart(facts, call, aliases, preprocess);
  seal(facts, aliases, memos);
  // Last, so that it covers the time that the facts took to gather.
  Strings relied_on = gatherer.looked_at();
  append(relied_on, dependencies);
  append(relied_on, call.options_files);
  if (watch.saw_change(relied_on)) {
    facts.unprovable = "a file changed while it was being compiled";
  }
  return facts;
}

}  // namespace cudaci
