#include "plan/machine.hpp"

#include <fmt/format.h>

#include "cache/launcher/compiler_identity.hpp"
#include "util/parallel.hpp"
namespace cudaci {
namespace {

/// The program in a value such as "ccache g++ -m64", or the g++ in a folder.
fs::path named_compiler(const std::string& value, const Environment& environment) {
  if (is_folder(value)) {
    return launcher::find_real_compiler(value + "/g++", environment);
  }
  if (is_file(value)) {
    return launcher::find_real_compiler(value, environment);
  }
  for (const auto& word : split(value, " ")) {
    if (!word.ends_with("ccache")) {
      return launcher::find_real_compiler(word, environment);
    }
  }
  return {};
}

/// g++-13, clang++-17 and so on, GCC and the newest first.
Strings versioned_compilers(const Environment& environment) {
  std::map<std::pair<bool, std::uint64_t>, std::string, std::greater<>> found;
  for (const auto& folder : split(environment.get("PATH"), ":")) {
    for (const auto& path : list_folder(folder)) {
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

}  // namespace

const GpuSurvey& Machine::gpus() const {
  if (!m_gpus) {
    m_gpus = survey_gpus(m_environment);
  }
  return *m_gpus;
}

const GpuSurvey& Machine::working_gpus() const {
  if (!m_working_gpus) {
    m_working_gpus = keep_working_gpus(gpus(), m_environment);
  }
  return *m_working_gpus;
}

Resources Machine::resources() const { return Resources::read(usable_cores()); }

/// A compiler that was named for nvcc is the only candidate. Otherwise the list is empty.
Paths Machine::compiler_candidates() const {
  const std::vector<std::pair<std::string, std::string>> names{
      {"host-compiler", m_host_compiler},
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

std::optional<HostCompiler> Machine::choose_host_compiler(const CompilerLimits& limits,
                                                          Strings& refused) const {
  const auto first_accepted = [&](const Paths& paths) -> std::optional<HostCompiler> {
    for (const auto& path : paths) {
      if (path.empty() || launcher::wraps_nvcc(path)) {
        continue;
      }
      if (!m_compilers.contains(path)) {
        m_compilers[path] = HostCompiler::examine(path, m_environment, m_notes);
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
  if (const Paths named = compiler_candidates(); !named.empty()) {
    return first_accepted(named);
  }
  if (auto usual = first_accepted({named_compiler(m_environment.get("CXX"), m_environment),
                                   launcher::find_real_compiler("g++", m_environment)})) {
    return usual;
  }
  Strings names = versioned_compilers(m_environment);
  append(names, {"c++", "clang++"});
  Paths others;
  for (const auto& name : names) {
    others.push_back(launcher::find_real_compiler(name, m_environment));
  }
  return first_accepted(others);
}

std::string Machine::objection_to(const Version& release) const {
  // A newer minor release would run as machine code, but the driver could not compile its PTX.
  if (const auto driver = may_have_driver() ? gpus().driver : std::nullopt;
      driver && release.first(2) > *driver) {
    return "the driver supports CUDA up to " + driver->text();
  }
  Strings refused;
  const CompilerLimits limits = CompilerLimits::known_for(release);
  if (choose_host_compiler(limits, refused) || refused.empty()) {
    return {};
  }
  return fmt::format("CUDA {} takes {}, but there is only {}", release.text(), limits.describe(),
                     join(refused, ", "));
}

}  // namespace cudaci
