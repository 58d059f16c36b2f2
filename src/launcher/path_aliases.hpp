#pragma once

#include "launcher/compile_call.hpp"

namespace cudaci::launcher {

/// Names for the folders that differ between machines and checkouts: the toolkit, the project,
/// the working folder, Python's folders and pip's temporary folders. The cache knows files by these
/// names. The names only decide what can hit: each file is still checked by its contents.
class PathAliases {
 public:
  struct Alias {
    std::string name;
    fs::path folder;
    /// What __FILE__ shows in place of the folder. Empty for the project's own folders, which it
    /// shows as they are.
    std::string in_macros;

    bool is_projects_own() const { return in_macros.empty(); }
  };

  /// For facts whose paths are all absolute.
  PathAliases() = default;
  explicit PathAliases(std::vector<Alias> aliases) : m_aliases(std::move(aliases)) {}
  PathAliases(const CompileCall& call, const fs::path& working_folder, const fs::path& project,
              const fs::path& toolkit);

  /// The longest folders come first.
  const std::vector<Alias>& all() const { return m_aliases; }

  /// "project/src/a.h" for a path under a named folder, "cwd/../a.h" for a relative one, and
  /// any other as it is.
  std::string shorten(const std::string& path) const;
  /// The reverse of shorten, as an absolute path.
  std::string expand(const std::string& path) const;

  /// True for a shortened path in the toolkit, in Python's folders, or outside every named folder.
  static bool is_installed(std::string_view path);

  // Shorten and expand for paths anywhere in a text, such as a compiler's warnings.
  std::string shorten_text(std::string text) const;
  std::string expand_text(std::string text) const;

 private:
  std::vector<Alias> m_aliases;
};

}  // namespace cudaci::launcher
