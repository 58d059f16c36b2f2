#pragma once

#include <map>
#include <optional>

#include "util/files.hpp"
#include "util/strings.hpp"

namespace cudaci {

using Variables = std::map<std::string, std::string>;

/// A set of environment variables. An empty value reads as unset.
class Environment {
 public:
  Environment() = default;
  explicit Environment(Variables variables) : m_variables(std::move(variables)) {}
  static Environment current();

  std::string get(const std::string& name) const;
  bool has(const std::string& name) const { return !get(name).empty(); }
  void set(const std::string& name, const std::string& value) { m_variables[name] = value; }
  void unset(const std::string& name) { m_variables.erase(name); }
  /// A copy in which `changes` replace what is here.
  Environment with(const Variables& changes) const;

  Environment without(const Strings& names) const;
  const Variables& variables() const { return m_variables; }
  /// The NAME=value strings that exec takes.
  Strings entries() const;

  /// Every match of a program's name on PATH, in order. A name with a slash is taken as a path.
  Paths find_programs(const std::string& name) const;
  std::optional<fs::path> find_program(const std::string& name) const;

 private:
  Variables m_variables;
};

bool is_variable_name(std::string_view name);
/// NAME=value
bool is_assignment(std::string_view word);

}  // namespace cudaci
