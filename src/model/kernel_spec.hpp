#pragma once

#include <numeric>

#include "base/formats/element_type.hpp"
#include "base/text/error.hpp"
#include "base/text/expression.hpp"
#include "base/text/paths.hpp"

namespace cudaci {

/// One argument of a kernel, at one choice of sizes.
struct KernelArgument {
  enum class Role : std::uint8_t { scalar, in, out, inout };
  enum class Fill : std::uint8_t { random, constant, file };

  std::string name;
  std::string origin;
  Role role = Role::scalar;
  ElementType type;
  /// Empty for a scalar.
  std::vector<std::uint64_t> shape;
  Fill fill = Fill::random;
  /// The constant, or the least random value.
  long double value = 0;
  long double highest = 0;
  /// Relative to the project.
  fs::path file;

  bool is_input() const { return role != Role::out; }
  bool is_output() const { return role == Role::out || role == Role::inout; }
  std::uint64_t count() const {
    return std::accumulate(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies{});
  }
  std::uint64_t bytes() const { return count() * type.size; }
};

/// One launch of a kernel.
struct KernelCase {
  Bindings sizes;
  std::array<unsigned, 3> grid{};
  std::array<unsigned, 3> block{};
  unsigned shared_bytes = 0;
  std::vector<KernelArgument> arguments;
  /// By output, where the reference is stored files. Relative to the project.
  std::map<std::string, fs::path> expected_files;

  /// "m=3,n=70"
  std::string label() const {
    Strings parts;
    for (const auto& [name, value] : sizes) {
      parts.push_back(fmt::format("{}={:.0f}", name, value));
    }
    return join(parts, ",");
  }
};

/// An item of `verify.kernels`. Paths are relative to the project, so that a bundle can move.
struct KernelSpec {
  std::string origin;
  std::string name;
  std::string kernel;
  fs::path file;
  Strings flags;
  std::vector<KernelCase> cases;

  /// The reference is a Python function, a command, or each case's files.
  fs::path reference_file;
  std::string reference_function;
  std::string reference_command;

  std::optional<double> rtol;
  std::optional<double> atol;
  unsigned seed = 1;
  double timeout = 0;
  bool deterministic = true;
  bool allow_nan = false;
  bool allow_zeros = false;
  bool timing = false;

  Error error(const std::string& message, std::string hint) const {
    return usage_error(origin + ": " + message, std::move(hint));
  }
};

/// In the code of a template's instance, the variable whose value names that instance.
inline constexpr const char* k_instance_variable = "cuda_ci_kernel";

}  // namespace cudaci
