#include "config/kernel_specs.hpp"

#include "config/kernel_case.hpp"
#include "config/values.hpp"

namespace cudaci {
namespace {

void read_reference(KernelSpec& spec, const YamlNode& reference) {
  const char* hint =
      "write reference: file.py:function, or {run: COMMAND}, or {files: {OUTPUT: file.npy}}";
  if (reference.is_map()) {
    reference.require_keys_from({"run", "files"});
    if (reference.children.size() != 1 || reference.children[0].is_null()) {
      throw reference.error("a reference is either a command or files", hint);
    }
    if (reference.children[0].key == "run") {
      spec.reference_command = read_text(reference.children[0]);
    }
    return;
  }
  spec.reference_file = before_any(trim(reference.text), ":");
  spec.reference_function = trim(after(reference.text, ":"));
  if (spec.reference_file.extension() != ".py" || !is_variable_name(spec.reference_function)) {
    throw reference.error("the kernel has no usable reference", hint);
  }
}

KernelSpec read_spec(const YamlNode& entry) {
  entry.require_keys_from({"name", "kernel", "file", "flags", "sizes", "grid", "block", "shared",
                           "args", "reference", "rtol", "atol", "seed", "timeout", "deterministic",
                           "allow-nan", "allow-zeros", "timing"});
  KernelSpec spec{.origin = entry.origin,
                  .kernel = read_text(entry.at("kernel")),
                  .file = read_text(entry.at("file")),
                  .flags = read_arguments(entry.at("flags"))};
  // The name of a template's instance goes into generated C++.
  if (spec.kernel.empty() || !std::ranges::all_of(spec.kernel, [](char c) {
        return is_identifier_char(c) || contains("<>:,*&-() ", {&c, 1});
      })) {
    throw entry.at("kernel").error(fmt::format("'{}' is not the name of a kernel", spec.kernel),
                                   "write it as in C++, such as ns::reduce<float, 256>");
  }
  if (!is_one_of(spec.file.extension().native(), {".cu", ".cuh", ".ptx", ".cubin", ".fatbin"})) {
    throw entry.at("file").error(fmt::format("cannot take a kernel from '{}'", spec.file.string()),
                                 "name a .cu, .cuh, .ptx, .cubin or .fatbin file");
  }
  spec.name = spec.kernel;
  read_reference(spec, entry.at("reference"));
  spec.cases = read_kernel_cases(entry);
  const auto read = [&](const char* key, auto& field, auto reader) {
    if (const auto given = std::ranges::find(entry.children, key, &YamlNode::key);
        given != entry.children.end()) {
      field = reader(*given);
    }
  };
  read("name", spec.name, read_text);
  read("rtol", spec.rtol, read_real);
  read("atol", spec.atol, read_real);
  read("seed", spec.seed, [](const YamlNode& seed) { return read_count(seed, 0, UINT32_MAX); });
  read("timeout", spec.timeout, read_duration);
  read("deterministic", spec.deterministic, read_boolean);
  read("allow-nan", spec.allow_nan, read_boolean);
  read("allow-zeros", spec.allow_zeros, read_boolean);
  read("timing", spec.timing, read_boolean);
  return spec;
}

}  // namespace

std::vector<KernelSpec> read_kernel_specs(const YamlNode& node) {
  std::vector<KernelSpec> specs;
  for (const auto& entry : one_or_many(structured(node))) {
    KernelSpec spec = read_spec(entry);
    if (std::ranges::find(specs, spec.name, &KernelSpec::name) != specs.end()) {
      throw entry.error(fmt::format("two kernel checks are named '{}'", spec.name),
                        "tell them apart with name:");
    }
    specs.push_back(std::move(spec));
  }
  return specs;
}

}  // namespace cudaci
