#include <fmt/format.h>

#include <set>

#include "build/project_files.hpp"
#include "build_info.hpp"
#include "cache/launcher/directives.hpp"
#include "cli/commands.hpp"
#include "packages/catalog.hpp"
#include "toolchain/sources.hpp"
#include "util/json.hpp"
#include "util/log.hpp"
namespace cudaci {
namespace {

/// The components whose headers the project includes.
Strings included_components(const fs::path& project) {
  Strings headers;
  std::set<std::string> own_names;
  for (const auto& file : project_files(project, {project / "build"})) {
    own_names.insert(file.filename());
    if (!is_file(file) ||
        !is_one_of(file.extension().native(), {".cu", ".cuh", ".h", ".hpp", ".c", ".cc", ".cpp"})) {
      continue;
    }
    const launcher::Directives directives = launcher::scan_directives(read_file(file));
    append(headers, directives.angled);
    append(headers, directives.quoted);
  }
  std::set<std::string> names;
  for (const auto& header : headers) {
    const Component* component =
        own_names.contains(fs::path(header).filename()) ? nullptr : component_of_file(header);
    if (component != nullptr && component->kind != Component::Kind::core) {
      names.insert(component->name);
    }
  }
  return {names.begin(), names.end()};
}

bool uses_torch(const fs::path& project) {
  return contains(read_file_if_present(project / "setup.py").value_or(""), "torch.utils");
}

std::string version_line(const Plan& plan, const Request& request) {
  if (!plan.settings.cuda_version.empty()) {
    return "cuda-version: " + plan.settings.cuda_version + "\n";
  }
  if (uses_torch(plan.settings.project)) {
    return "cuda-version: torch\n";
  }
  try {
    Supply supply(plan);
    return "cuda-version: " + Version::of(supply.resolve(request).cuda_version).first(2).text() +
           "\n";
  } catch (const Error& problem) {
    log::warn("cuda-version is left open: {}", problem.what());
    return {};
  }
}

std::string config_text(const Plan& plan) {
  Request request{.components = plan.settings.components};
  for (const auto& name : included_components(plan.settings.project)) {
    request.components[name];
  }
  std::string text = fmt::format(
      "# yaml-language-server: "
      "$schema=https://raw.githubusercontent.com/{}/v{}/docs/cuda-ci.schema.json\n",
      k_repository, k_version);
  text += version_line(plan, request);
  if (!request.components.empty()) {
    text +=
        "components: " + replace_all(Json(request.component_texts()).dump(), "\",\"", "\", \"") +
        "\n";
  }
  text += plan.settings.arch.empty()
              ? "# arch: [80, 90]  # to build for these, and to check that the binaries hold them\n"
              : "arch: [" + join(plan.settings.arch, ", ") + "]\n";
  text += "verify:\n  gpu: ";
  return text + (plan.machine.gpus().gpus.empty()
                     ? "optional  # change to required once a runner has a GPU\n"
                     : "required\n");
}

std::string workflow_text(const Plan& plan, const std::string& system) {
  const std::string folder = plan.settings.project.lexically_relative(plan.source_root);
  std::string python_steps;
  if (system == "pip") {
    python_steps = fmt::format(R"(      - name: Install what the wheel's build needs
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install setuptools wheel ninja pytest {}
          echo "$RUNNER_TEMP/venv/bin" >>"$GITHUB_PATH"
)",
                               uses_torch(plan.settings.project) ? "torch" : "scikit-build-core");
  }
  return fmt::format(
      R"(name: CUDA
on: [push, pull_request]
permissions: {{}}
jobs:
  cuda:
    # To run the kernels, name a GPU runner here and set gpu to required.
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          submodules: recursive
{}      - uses: {}@v{}
        with:
          gpu: optional
{})",
      python_steps, k_repository, k_version,
      folder == "." ? "" : "          working-directory: " + Json(folder).dump() + "\n");
}

void write_unless_present(const Paths& spellings, const std::function<std::string()>& text) {
  const auto present = std::ranges::find_if(
      spellings, [](const fs::path& path) { return is_present(path) || is_link(path); });
  if (present != spellings.end()) {
    return log::info("Kept {}, which is there already", present->string());
  }
  replace_file(spellings[0], text());
  log::info("Wrote {}", spellings[0].string());
}

}  // namespace

int command_init(const CommandLine& line) {
  line.allow_operands(0);
  const Plan plan = make_plan(settings_of(line), Environment::current(), {.verify = true});
  const fs::path& project = plan.settings.project;
  write_unless_present({project / k_config_file_name, project / "cuda-ci.yaml"},
                       [&] { return config_text(plan); });
  write_unless_present({plan.source_root / ".github/workflows/cuda-ci.yml"},
                       [&] { return workflow_text(plan, plan.build_system); });
  log::info(
      "Next: `cuda-ci lock` pins the toolchain, and `cuda-ci run` does what the workflow will");
  return 0;
}

}  // namespace cudaci
