#include "verify/kernels/kernel_result.hpp"

#include "base/formats/npy.hpp"
#include "verify/kernels/comparison.hpp"

namespace cudaci {
namespace {

Tolerance tolerance_of(const KernelSpec& spec, const ElementType& type) {
  const Tolerance usual = Tolerance::default_for(type);
  // A tolerance is meant for the reals. Indices and counts beside them stay exact.
  const bool has_reals = std::ranges::any_of(spec.cases[0].arguments, [](const auto& each) {
    return each.is_output() && !each.type.is_integer();
  });
  if (type.is_integer() && has_reals) {
    return usual;
  }
  return {spec.rtol.value_or(usual.rtol), spec.atol.value_or(usual.atol), spec.allow_nan};
}

std::string index_text(std::uint64_t index, const Shape& shape) {
  Shape position(shape.size());
  for (std::size_t i = shape.size(); i-- > 0; index /= shape[i]) {
    position[i] = index % shape[i];
  }
  return shape_text(position);
}

std::string value_text(long double value, const ElementType& type) {
  return fmt::format("{:.{}g}", value, type.is_integer() || type.size == 8 ? 20 : 9);
}

}  // namespace

Strings compare_with_reference(const KernelSpec& spec, const KernelCase& launch,
                               const CaseFolder& folder) {
  Strings problems;
  for (const auto& argument : launch.arguments) {
    if (!argument.is_output()) {
      continue;
    }
    const Tolerance tolerance = tolerance_of(spec, argument.type);
    const Comparison comparison =
        compare_arrays(CaseFolder::array(folder.outputs(), argument.name),
                       CaseFolder::array(folder.expected(), argument.name), tolerance);
    if (comparison.wrong == 0) {
      continue;
    }
    std::string text = fmt::format(
        "{} of {} elements of '{}' are wrong{} (rtol {}, atol {})", comparison.wrong,
        argument.count(), argument.name,
        comparison.not_a_number > 0 ? fmt::format(", {} of them NaN", comparison.not_a_number) : "",
        tolerance.rtol, tolerance.atol);
    for (const auto& each : comparison.worst) {
      text += fmt::format(
          "\n  {}{} is {}, and should be {}", argument.name, index_text(each.index, argument.shape),
          value_text(each.got, argument.type), value_text(each.want, argument.type));
    }
    problems.push_back(text);
  }
  return problems;
}

Strings weak_references(const KernelSpec& spec, const KernelCase& launch,
                        const CaseFolder& folder) {
  Strings problems;
  for (const auto& argument : launch.arguments) {
    const fs::path expected = CaseFolder::array(folder.expected(), argument.name);
    if (argument.is_output() && !spec.allow_zeros &&
        compare_arrays(expected, expected, tolerance_of(spec, argument.type)).zeros_would_pass) {
      problems.push_back(
          fmt::format("the reference for '{}' is so small that zeros would pass; lower atol, scale "
                      "the inputs, or set allow-zeros",
                      argument.name));
    }
  }
  return problems;
}

Timing Timing::of(std::vector<double> milliseconds, const KernelCase& launch) {
  std::ranges::sort(milliseconds);
  const auto quartile = [&](std::size_t which) {
    return milliseconds[(milliseconds.size() - 1) * which / 4];
  };
  double bytes = 0;
  for (const auto& argument : launch.arguments) {
    if (argument.role != KernelArgument::Role::scalar) {
      bytes += static_cast<double>(argument.bytes()) *
               (argument.role == KernelArgument::Role::inout ? 2 : 1);
    }
  }
  const double median = std::max(quartile(2), 1e-6);
  return {median * 1e3, (quartile(3) - quartile(1)) / median * 100, bytes / median / 1e6};
}

std::string Timing::describe() const {
  return fmt::format("median {:.1f} us, noise {:.1f}%, {:.1f} GB/s", microseconds, noise,
                     gigabytes_a_second);
}

}  // namespace cudaci
