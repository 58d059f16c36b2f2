#include "model/placeholders.hpp"

#include "base/text/error.hpp"
#include "base/text/suggest.hpp"

namespace cudaci {
namespace {

constexpr std::string_view k_placeholder_start = "<cuda-ci.";

Variables placeholder_values(const Toolchain& toolchain) {
  const Architectures& architectures = toolchain.architectures_or_default;
  const std::string plain = plain_architectures(architectures);
  return {{"root", toolchain.root},
          {"arch", plain},
          {"arch-commas", replace_all(plain, ";", ",")},
          {"arch-spaces", replace_all(plain, ";", " ")},
          {"arch-cmake", cmake_architectures(architectures)},
          {"arch-torch", torch_architectures(toolchain.torch_architectures)},
          {"gencode", join(nvcc_gencode_flags(architectures), " ")}};
}

}  // namespace

std::string fill_placeholders(std::string_view text, const Toolchain& toolchain,
                              const std::string& setting) {
  std::string filled;
  for (std::size_t at = text.find(k_placeholder_start); at != std::string_view::npos;
       at = text.find(k_placeholder_start)) {
    filled += text.substr(0, at);
    text.remove_prefix(at + k_placeholder_start.size());
    const std::string name(before_any(text, "> "));
    const Variables values = placeholder_values(toolchain);
    if (!values.contains(name) || !text.substr(name.size()).starts_with('>')) {
      Strings known;
      for (const auto& entry : values) {
        known.push_back(fmt::format("{}{}>", k_placeholder_start, entry.first));
      }
      const std::string typed =
          std::string(k_placeholder_start).append(text.substr(0, name.size() + 1));
      throw usage_error(fmt::format("{} has the unknown placeholder {}", setting, typed),
                        suggest(typed, known));
    }
    filled += values.at(name);
    text.remove_prefix(name.size() + 1);
  }
  return filled.append(text);
}

}  // namespace cudaci
