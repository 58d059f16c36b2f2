#include "builders/kernel_images.hpp"

#include "base/os/fingerprint.hpp"
#include "base/os/parallel.hpp"
#include "preprocessor/depfile.hpp"

namespace cudaci {
namespace {

/// Machine code to read the parameters' sizes from, and PTX for their types and for other GPUs.
Strings gencode_flags(const Toolchain& toolchain) {
  Architectures architectures = toolchain.architectures_or_default;
  for (auto& each : architectures) {
    each.form = each.wants_ptx() || &each == &architectures.front() ? Architecture::Form::with_ptx
                                                                    : Architecture::Form::plain;
  }
  return nvcc_gencode_flags(architectures);
}

/// What tells one compile from another. Checks that share it share the image.
std::string image_name(const KernelSpec& spec) {
  return spec.file.stem().string() + "-" +
         short_fingerprint(
             {spec.file, contains(spec.kernel, "<") ? spec.kernel : "", shell_join(spec.flags)})
             .substr(0, 8);
}

BuiltKernel build_image(const BuildRunner& runner, const KernelSpec& spec) {
  const fs::path source = runner.project() / spec.file;
  const fs::path stem = runner.layout().kernels() / image_name(spec);
  if (!is_file(source)) {
    throw spec.error("there is no file " + spec.file.string(),
                     "give its path from the project's folder");
  }
  if (source.extension() == ".cubin" || source.extension() == ".fatbin") {
    BuiltKernel copied{stem.string() + source.extension().string(), {source}};
    replace_file(copied.image, read_file(source));
    return copied;
  }
  BuiltKernel built{stem.string() + ".fatbin", {source}};
  const fs::path depfile = stem.string() + ".d";
  Strings command{runner.environment.get("CMAKE_CUDA_COMPILER_LAUNCHER"), runner.toolchain.nvcc(),
                  "-fatbin", "-o", built.image};
  append(command, gencode_flags(runner.toolchain));
  append(command, spec.flags);
  if (source.extension() == ".ptx") {
    command.push_back(source);
  } else if (contains(spec.kernel, "<")) {
    // Taking the instance's address makes nvcc compile it, and spell its mangled name.
    const fs::path wrapper = stem.string() + ".cu";
    replace_file(wrapper,
                 fmt::format("extern \"C\" {{\n__device__ void (*{})() = (void (*)())({});\n}}\n",
                             k_instance_variable, spec.kernel));
    append(command, {"-lineinfo", "-MD", "-MF", depfile, "-include", source, wrapper});
  } else {
    append(command, {"-lineinfo", "-MD", "-MF", depfile, "-x", "cu", source});
  }
  runner.run(fmt::format("{}: compiling {}", spec.origin, spec.kernel), command);
  for (const auto& path : parse_depfile(text_of(depfile))) {
    for (const auto& file :
         {absolute_from(runner.project(), path), real_path(runner.project() / path)}) {
      if (is_within(file, runner.request.source_root) && !is_within(file, runner.request.store)) {
        add_once(built.dependencies, file);
      }
    }
  }
  return built;
}

}  // namespace

void build_kernel_images(const BuildRunner& runner, Products& output) {
  const auto& specs = runner.request.kernels;
  remove_tree(runner.layout().kernels());
  std::vector<const KernelSpec*> distinct;
  std::map<std::string, BuiltKernel> images;
  for (const auto& spec : specs) {
    if (images.try_emplace(image_name(spec)).second) {
      distinct.push_back(&spec);
    }
    make_folders(runner.layout().kernels());
  }
  std::vector<Annotations> annotations(distinct.size());
  const auto keep_annotations = [&] {
    for (const auto& some : annotations) {
      append(runner.annotations, some);
    }
  };
  try {
    parallel_for(distinct.size(), runner.jobs, [&](std::size_t i) {
      images.at(image_name(*distinct[i])) = build_image({.request = runner.request,
                                                         .toolchain = runner.toolchain,
                                                         .environment = runner.environment,
                                                         .processes = runner.processes,
                                                         .annotations = annotations[i],
                                                         .jobs = runner.jobs},
                                                        *distinct[i]);
    });
  } catch (const Error&) {
    keep_annotations();
    throw;
  }
  keep_annotations();
  for (const auto& spec : specs) {
    output.kernels[spec.name] = images.at(image_name(spec));
  }
}

}  // namespace cudaci
