#include "build/build_output.hpp"

#include <fmt/format.h>
namespace cudaci {
namespace {

constexpr const char* k_record_name = "cuda-ci-build.json";

}  // namespace

Json BuildOutput::to_json(const std::function<std::string(const fs::path&)>& rename) const {
  const auto names = [&](const Paths& paths) {
    Strings written;
    for (const auto& path : paths) {
      written.push_back(rename(path));
    }
    return written;
  };
  Json json{{"system", system},         {"project", rename(project)},
            {"folder", rename(folder)}, {"binaries", names(binaries)},
            {"wheels", names(wheels)},  {"commit", commit},
            {"toolchain", toolchain}};
  for (const auto& [name, kernel] : kernels) {
    json["kernels"][name] = {{"image", rename(kernel.image)},
                             {"dependencies", names(kernel.dependencies)}};
  }
  if (provenance) {
    json["provenance"] = provenance->to_json(rename);
  }
  return json;
}

BuildOutput BuildOutput::from_json(const Json& json,
                                   const std::function<fs::path(const std::string&)>& rename) {
  const auto paths = [&](const Json& object, const char* key) {
    Paths found;
    for (const auto& name : texts_member(object, key)) {
      found.push_back(rename(name));
    }
    return found;
  };
  BuildOutput output{.system = text_member(json, "system"),
                     .project = rename(text_member(json, "project")),
                     .folder = rename(text_member(json, "folder")),
                     .binaries = paths(json, "binaries"),
                     .wheels = paths(json, "wheels"),
                     .commit = text_member(json, "commit"),
                     .toolchain = text_member(json, "toolchain")};
  for (const auto& [name, kernel] : member(json, "kernels").items()) {
    output.kernels[name] = {rename(text_member(kernel, "image")), paths(kernel, "dependencies")};
  }
  if (json.contains("provenance")) {
    output.provenance = Provenance::from_json(json["provenance"], rename);
  }
  return output;
}

void record_build_start(const fs::path& folder) { replace_file(folder / k_record_name, "{}\n"); }

void record_build(const BuildOutput& output) {
  replace_file(output.folder / k_record_name,
               to_text(output.to_json([](const fs::path& path) { return path.string(); })) + "\n");
}

std::optional<BuildOutput> read_build_record(const fs::path& folder) {
  if (!is_file(folder / k_record_name)) {
    return std::nullopt;
  }
  BuildOutput output =
      BuildOutput::from_json(read_json_object(folder / k_record_name),
                             [](const std::string& name) { return fs::path(name); });
  if (output.system.empty()) {
    throw failure(fmt::format("the last build in {} did not succeed, so what is there is stale",
                              folder.string()),
                  "run `cuda-ci build`");
  }
  if (output.folder != folder) {
    throw usage_error(fmt::format("{} was built as {}", folder.string(), output.folder.string()),
                      "run `cuda-ci build`, or move builds as a bundle");
  }
  const auto is_rebuilt = [&](const fs::path& binary) {
    return is_file(binary) &&
           fs::last_write_time(binary) > fs::last_write_time(folder / k_record_name);
  };
  if (std::ranges::any_of(output.binaries, is_rebuilt)) {
    output.provenance.reset();  // The user has built again by hand.
  }
  return output;
}

}  // namespace cudaci
