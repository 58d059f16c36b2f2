#include "builders/bazel.hpp"

#include "launcher/protocol/protocol.hpp"
#include "project/project_files.hpp"

namespace cudaci {
namespace {

std::string workspace_text(const fs::path& project) {
  std::string text;
  for (const char* name : {"MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel", ".bazelrc"}) {
    text += text_of(project / name);
  }
  return text;
}

Strings hermetic_flags(const Toolchain& toolchain) {
  const auto three_parts = [](const std::string& version) {
    return Version::of(version).first(3).text();
  };
  Strings flags{"--repo_env=HERMETIC_CUDA_VERSION=" + toolchain.cuda_version.first(3).text()};
  for (const std::string name : {"cudnn", "nccl", "nvshmem"}) {
    if (toolchain.components.contains(name)) {
      flags.push_back(fmt::format("--repo_env=HERMETIC_{}_VERSION={}", uppercase(name),
                                  three_parts(toolchain.components.at(name))));
    }
  }
  // There, compute_90 means machine code and PTX.
  Strings capabilities;
  for (const auto& each : toolchain.architectures) {
    capabilities.push_back((each.wants_ptx() ? "compute_" : "sm_") + each.target.text());
  }
  if (!capabilities.empty()) {
    flags.push_back("--repo_env=HERMETIC_CUDA_COMPUTE_CAPABILITIES=" + join(capabilities, ","));
  }
  return flags;
}

std::string rules_cuda_architectures(const Architectures& architectures) {
  Strings specifications;
  for (const auto& each : architectures) {
    Strings codes;
    if (each.wants_ptx()) {
      codes.push_back("compute_" + each.target.text());
    }
    if (each.wants_machine_code()) {
      codes.push_back("sm_" + each.target.text());
    }
    specifications.push_back(fmt::format("compute_{}:{}", each.target.text(), join(codes, ",")));
  }
  return join(specifications, ";");
}

Strings toolkit_flags(const Toolchain& toolchain, std::string_view workspace,
                      const Environment& environment) {
  Strings flags{"--repo_env=CUDA_PATH=" + toolchain.root.string()};
  // Bazel has a cache of its own, so its C++ toolchain gets the real compiler.
  if (const fs::path cc = environment.get("CC"); behind_shim(cc) != cc) {
    flags.push_back("--repo_env=CC=" + behind_shim(cc).string());
  }
  // Bazel does not hash tools outside the workspace: these make its keys follow the toolchain.
  flags.push_back("--action_env=CUDA_CI_TOOLCHAIN=" + toolchain.identity + "-" +
                  (toolchain.host_compiler ? toolchain.host_compiler->version.text() : ""));
  for (const std::string name : {"CUDA_PATH", "CUDA_HOME", "NVCC", "NVCC_CCBIN", "NVCC_GENCODE",
                                 "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    if (environment.has(name)) {
      flags.push_back("--action_env=" + name);
    }
  }
  // Its sandbox has a /tmp of its own.
  if (is_within(toolchain.root, "/tmp")) {
    flags.push_back("--sandbox_add_mount_pair=" + toolchain.root.string());
  }
  if (contains(workspace, "rules_cuda") && !toolchain.architectures.empty()) {
    flags.push_back("--@rules_cuda//cuda:archs=" +
                    rules_cuda_architectures(toolchain.architectures));
  }
  return flags;
}

Paths output_files(const fs::path& events, const fs::path& execution_root) {
  Paths files;
  for (const auto& event : read_json_lines(events)) {
    for (const auto& file : member(member(event, "namedSetOfFiles"), "files")) {
      const Strings prefix = texts_member(file, "pathPrefix");
      if (!prefix.empty()) {
        files.push_back(real_path(execution_root / join(prefix, "/") / text_member(file, "name")));
      }
    }
  }
  return files;
}

void build_with_bazel(const BuildRunner& runner, Products& output) {
  // It repeats the command line and the environment, so it is not left lying around.
  const TemporaryFolder scratch;
  const fs::path events = scratch.path() / "events.json";
  Strings command = bazel_command("build", runner.request, runner.toolchain, runner.environment);
  command.insert(command.begin() + 2, "--local_resources=cpu=" + std::to_string(runner.jobs));
  append(command, {"--build_event_json_file=" + events.string(), "--"});
  append(command, runner.options().targets.empty() ? Strings{"//..."} : runner.options().targets);
  runner.run("the Bazel build", command);

  fs::path execution_root;
  for (const auto& event : read_json_lines(events)) {
    if (event.contains("workspaceInfo")) {
      execution_root = text_member(event["workspaceInfo"], "localExecRoot");
    }
  }
  const Paths files = output_files(events, execution_root);
  output.binaries = binaries_among(files);
  std::ranges::copy_if(files, std::back_inserter(output.wheels),
                       [](const auto& file) { return file.extension() == ".whl"; });
}

}  // namespace

Strings bazel_command(const std::string& verb, const BuildRequest& request,
                      const Toolchain& toolchain, const Environment& environment) {
  const char* program = environment.find_program("bazel") ? "bazel" : "bazelisk";
  if (!environment.find_program(program)) {
    throw unavailable("neither bazel nor bazelisk is on PATH", "install one of them");
  }
  const BazelOptions& settings = request.bazel;
  const std::string workspace = workspace_text(request.project);
  const bool is_hermetic =
      settings.cuda == BazelCuda::hermetic ||
      (settings.cuda == BazelCuda::automatic &&
       (contains(workspace, "HERMETIC_CUDA") || contains(workspace, "rules_ml_toolchain")));
  Strings command{program, verb};
  append(command, is_hermetic ? hermetic_flags(toolchain)
                              : toolkit_flags(toolchain, workspace, environment));
  if (!settings.remote_cache.empty()) {
    command.push_back("--remote_cache=" + settings.remote_cache);
  }
  if (!settings.remote_executor.empty()) {
    command.push_back("--remote_executor=" + settings.remote_executor);
  }
  if (!settings.remote_cache.empty() || !settings.remote_executor.empty()) {
    append(command, {fmt::format("--remote_upload_local_results={}", settings.remote_cache_write),
                     "--remote_download_outputs=toplevel"});
  }
  append(command, build_arguments(request.options, toolchain));
  return command;
}

BuildSystem bazel_system() {
  // It needs no file here, since Bazel also looks for its workspace in the folders above.
  const auto find_marker = [](const fs::path& project) {
    return ProjectMarker{first_file(project, {"MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel"})};
  };
  return {.name = "bazel",
          .build = build_with_bazel,
          .output = BuildSystem::Output::sandbox,
          .suite = "bazel",
          .find_marker = find_marker};
}

}  // namespace cudaci
