#pragma once

#include "base/text/strings.hpp"

namespace cudaci {

enum class CodeForm : std::uint8_t { machine_code, ptx };

/// What code is compiled for: 80, 90a, 100f.
struct GpuTarget {
  unsigned number = 0;
  /// 'a' for exactly this GPU, 'f' for its family, or 0.
  char suffix = 0;

  static std::optional<GpuTarget> parse(std::string_view text);
  std::string text() const;
  /// Whether machine code, or PTX, for this target runs on a GPU of that compute capability.
  bool runs_on(unsigned capability, CodeForm form) const;
  auto operator<=>(const GpuTarget&) const = default;
};

/// One item of `arch`.
struct Architecture {
  enum class Form : std::uint8_t { plain, machine_code_only, ptx_only, with_ptx };

  GpuTarget target;
  Form form = Form::plain;

  /// Reads 90a, sm_90a, compute_90, 9.0a, 80-real, 80-virtual or 8.0+PTX, in any letter case.
  static std::optional<Architecture> parse(std::string_view text);
  bool wants_machine_code() const { return form != Form::ptx_only; }
  bool wants_ptx() const { return form == Form::ptx_only || form == Form::with_ptx; }
  /// A spelling that parse reads back.
  std::string text() const;
  bool operator==(const Architecture&) const = default;
};

using Architectures = std::vector<Architecture>;

/// An item of `arch` as it is given. A keyword needs the machine or the compiler to be expanded.
struct ArchitectureChoice {
  enum class Keyword : std::uint8_t { none, native, all, all_major };

  Keyword keyword = Keyword::none;
  Architecture architecture;

  static std::optional<ArchitectureChoice> parse(std::string_view text);
  std::string text() const;
  bool operator==(const ArchitectureChoice&) const = default;
};

using ArchitectureChoices = std::vector<ArchitectureChoice>;
inline Strings names_of(ArchitectureChoice::Keyword /*any*/) {
  return {"", "native", "all", "all-major"};
}
/// The first of each major in `supported`, with PTX for the last.
Architectures major_architectures(const std::vector<unsigned>& supported);

Strings architecture_texts(const Architectures& architectures);
std::string cmake_architectures(const Architectures& architectures);
std::string torch_architectures(const Architectures& architectures);
std::string plain_architectures(const Architectures& architectures);
Strings nvcc_gencode_flags(const Architectures& architectures);

}  // namespace cudaci
