#include "verify/kernels/reference.hpp"

#include "base/os/embedded.hpp"
#include "verify/scheduler/output_watch.hpp"

CUDA_CI_EMBED_FILE(cuda_ci_reference_runner, CUDA_CI_EMBEDDED_FILE)
namespace cudaci {
namespace {

void run(const KernelSpec& spec, const Strings& command, const Variables& variables,
         const SuiteContext& context) {
  // A reference that used a GPU would do so without a lease.
  const Environment environment =
      context.environment.with(variables).with({{"CUDA_VISIBLE_DEVICES", ""}});
  OutputWatch watch({});
  const ProcessStatus status = run_process({.arguments = command,
                                            .environment = environment,
                                            .folder = context.build.project,
                                            .timeout = context.options.timeout},
                                           [&](std::string_view bytes) { watch.feed(bytes); });
  if (status.ok()) {
    return;
  }
  const std::string output = watch.finish();
  if (contains(output, "No module named 'numpy'")) {
    throw unavailable(
        fmt::format("{}: the reference needs NumPy, and {} has none", spec.origin, command[0]),
        "install it there, or set python");
  }
  throw spec.error(fmt::format("the reference of {} ended with {}:\n{}", spec.name,
                               status.describe(), trim(output)),
                   "correct the reference");
}

void run_function(const KernelSpec& spec, const std::vector<PreparedCase>& cases,
                  const SuiteContext& context) {
  const fs::path file = context.build.project / spec.reference_file;
  if (!is_file(file)) {
    throw spec.error("there is no file " + spec.reference_file.string(),
                     "give its path from the project's folder");
  }
  Json job{{"file", file}, {"function", spec.reference_function}};
  for (const auto& argument : spec.cases[0].arguments) {
    if (argument.is_output()) {
      job["outputs"].push_back(argument.name);
    }
  }
  for (const auto& [launch, folder] : cases) {
    Json sizes = Json::object();
    for (const auto& [name, value] : launch->sizes) {
      sizes[name] = static_cast<std::uint64_t>(value);
    }
    job["cases"].push_back(
        {{"sizes", sizes}, {"inputs", folder.inputs()}, {"expected", folder.expected()}});
  }
  const TemporaryFolder scratch;
  write_file(scratch.path() / "run_reference.py", cuda_ci_reference_runner());
  write_file(scratch.path() / "job.json", to_text(job));
  run(spec,
      {context.python.interpreter(), scratch.path() / "run_reference.py",
       scratch.path() / "job.json"},
      {}, context);
}

void run_command(const KernelSpec& spec, const PreparedCase& prepared,
                 const SuiteContext& context) {
  Variables variables{{"CUDA_CI_INPUT_DIR", prepared.folder.inputs()},
                      {"CUDA_CI_OUTPUT_DIR", prepared.folder.expected()}};
  for (const auto& [name, value] : prepared.launch->sizes) {
    variables["CUDA_CI_SIZE_" + name] = fmt::format("{:.0f}", value);
  }
  run(spec, shell_command(spec.reference_command, context.environment), variables, context);
}

}  // namespace

void run_reference(const KernelSpec& spec, const std::vector<PreparedCase>& cases,
                   const SuiteContext& context) {
  if (!spec.reference_function.empty()) {
    run_function(spec, cases, context);
  }
  for (const auto& prepared : cases) {
    if (!spec.reference_command.empty()) {
      run_command(spec, prepared, context);
    }
    for (const auto& argument : prepared.launch->arguments) {
      if (!argument.is_output()) {
        continue;
      }
      const fs::path expected = CaseFolder::array(prepared.folder.expected(), argument.name);
      if (prepared.launch->expected_files.empty()) {
        require_array(expected, argument, spec.origin, "the reference's result");
      } else {
        const fs::path& stored = prepared.launch->expected_files.at(argument.name);
        require_array(context.build.project / stored, argument, spec.origin, stored);
        fs::copy_file(context.build.project / stored, expected);
      }
    }
  }
}

}  // namespace cudaci
