#include "verify/kernels/change_filter.hpp"

namespace cudaci {

bool change_reaches(const KernelSpec& spec, const Paths& dependencies, const Paths& changed,
                    const fs::path& project) {
  Paths inputs = dependencies;
  for (const auto& launch : spec.cases) {
    for (const auto& argument : launch.arguments) {
      add_once(inputs, argument.file.lexically_normal());
    }
    for (const auto& [name, file] : launch.expected_files) {
      add_once(inputs, file.lexically_normal());
    }
  }
  for (const auto& input : Paths(inputs)) {
    add_once(inputs,
             input.empty() ? input : real_path(project / input).lexically_proximate(project));
  }
  return std::ranges::any_of(changed, [&](const fs::path& file) {
    // A link may lie anywhere on the way to an input, and a submodule changes as one folder. By
    // name too: deleting a header uncovers another of that name.
    const bool is_input =
        is_link(project / file) ||
        std::ranges::any_of(inputs, [&](const auto& input) { return is_within(input, file); }) ||
        (!is_present(project / file) && std::ranges::any_of(dependencies, [&](const auto& each) {
          return each.filename() == file.filename();
        }));
    const bool is_setting = file.filename().native().starts_with("cuda-ci.");
    // What a reference reads is not known, so any file that it might read counts.
    const bool may_be_reference = (!spec.reference_function.empty() &&
                                   is_one_of(file.extension().native(), {".py", ".npy"})) ||
                                  (!spec.reference_command.empty() &&
                                   !is_one_of(file.extension().native(), {".cu", ".cuh", ".md"}));
    return is_input || is_setting || may_be_reference;
  });
}

}  // namespace cudaci
