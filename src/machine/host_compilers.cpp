#include "machine/host_compilers.hpp"

#include "base/os/files.hpp"
#include "base/os/memo.hpp"
#include "launcher/protocol/protocol.hpp"

namespace cudaci {
namespace {

/// The program in a value such as "ccache g++ -m64", or the g++ in a folder.
fs::path named_compiler(const std::string& value, const Environment& environment) {
  if (is_folder(environment.folder() / value)) {
    return find_real_compiler(value + "/g++", environment);
  }
  if (is_file(environment.folder() / value)) {
    return find_real_compiler(value, environment);
  }
  for (const auto& word : split(value, " ")) {
    if (!word.ends_with("ccache")) {
      return find_real_compiler(word, environment);
    }
  }
  return {};
}

/// g++-13, clang++-17 and so on, GCC and the newest first.
Strings versioned_compilers(const Environment& environment) {
  std::map<std::pair<bool, std::uint64_t>, std::string, std::greater<>> found;
  for (const auto& folder : split(environment.get("PATH"), ":")) {
    for (const auto& path : list_folder(environment.folder() / folder)) {
      const std::string name = path.filename();
      const auto major = starts_with_any(name, {"g++-", "clang++-"})
                             ? parse_number(after(name, "-"))
                             : std::nullopt;
      if (major) {
        found[{name.starts_with('g'), *major}] = name;
      }
    }
  }
  Strings names;
  for (const auto& entry : found) {
    names.push_back(entry.second);
  }
  return names;
}

fs::path c_compiler_beside(const fs::path& path) {
  const std::string name = replace_all(
      replace_all(replace_all(path.filename().native(), "clang++", "clang"), "g++", "gcc"), "c++",
      "cc");
  const fs::path sibling = path.parent_path() / name;
  return sibling != path && is_executable(sibling) ? sibling : fs::path();
}

/// Nothing if it does not answer like GCC or Clang.
std::optional<HostCompiler> examine_compiler(const fs::path& path, const Environment& environment,
                                             const fs::path& memos) {
  const auto ask = [&](const char* flag) { return ask_once(path, flag, environment, memos); };
  const std::string banner(before_any(ask("--version"), "\n"));
  const bool is_clang = contains(banner, "clang version ");
  // "g++ (Debian 12.2.0-14) 12.2.0", "Ubuntu clang version 18.1.3 (1ubuntu1)"
  auto version =
      Version::parse(before_any(after(banner, is_clang ? "clang version " : ") "), " -+g"));
  if (!version) {
    version = Version::parse(ask("-dumpversion"));
  }
  return version ? std::optional(HostCompiler{.path = path,
                                              .is_clang = is_clang,
                                              .version = *version,
                                              .c_compiler = c_compiler_beside(path)})
                 : std::nullopt;
}

}  // namespace

std::optional<std::uint64_t> HostCompilers::asked_gcc() const {
  if (!contains(m_named, "@") || contains(m_named, "/")) {
    return std::nullopt;
  }
  const auto major = parse_number(after(m_named, "@"));
  if (!major || !starts_with_any(lowercase(m_named), {"gcc@", "g++@"})) {
    throw usage_error(fmt::format("host-compiler is {}, which cuda-ci cannot supply", m_named),
                      "write GCC's major version, as in gcc@13");
  }
  return major;
}

/// A compiler that was named for nvcc is the only candidate. Otherwise the list is empty.
Paths HostCompilers::named_for_nvcc() const {
  const std::vector<std::pair<std::string, std::string>> names{
      {"host-compiler", m_named},
      {"CUDAHOSTCXX", m_environment.get("CUDAHOSTCXX")},
      {"NVCC_CCBIN", m_environment.get("NVCC_CCBIN")}};
  for (const auto& [origin, value] : names) {
    if (value.empty()) {
      continue;
    }
    const fs::path compiler = named_compiler(value, m_environment);
    if (compiler.empty()) {
      throw unavailable(fmt::format("{} is {}, and there is no such program", origin, value),
                        "name an installed C++ compiler, such as g++-12");
    }
    return {compiler};
  }
  return {};
}

std::optional<HostCompiler> HostCompilers::choose(const CompilerLimits& limits,
                                                  Strings& refused) const {
  const auto first_accepted = [&](const Paths& paths) -> std::optional<HostCompiler> {
    for (const auto& path : paths) {
      if (path.empty() || wraps_nvcc(path)) {
        continue;
      }
      if (!m_compilers.contains(path)) {
        m_compilers[path] = examine_compiler(path, m_environment, m_memos);
      }
      const auto& compiler = m_compilers[path];
      if (compiler && limits.accepts(*compiler)) {
        return compiler;
      }
      add_once(refused, compiler ? compiler->describe()
                                 : path.string() + ", which is neither GCC nor Clang");
    }
    return std::nullopt;
  };
  if (const Paths named = named_for_nvcc(); !named.empty()) {
    return first_accepted(named);
  }
  if (auto usual = first_accepted({named_compiler(m_environment.get("CXX"), m_environment),
                                   find_real_compiler("g++", m_environment)})) {
    return usual;
  }
  Strings names = versioned_compilers(m_environment);
  append(names, {"c++", "clang++"});
  Paths others;
  for (const auto& name : names) {
    others.push_back(find_real_compiler(name, m_environment));
  }
  return first_accepted(others);
}

}  // namespace cudaci
