#include "project/build_record.hpp"

#include "base/os/files.hpp"

namespace cudaci {
void record_build_start(const fs::path& folder) {
  replace_file(BuildLayout{folder}.record(), "{}\n");
}

void record_build(const Products& output) {
  replace_file(output.layout().record(),
               to_text(output.to_json([](const fs::path& path) { return path.string(); })) + "\n");
}

std::optional<Products> read_build_record(const fs::path& folder) {
  if (!is_file(BuildLayout{folder}.record())) {
    return std::nullopt;
  }
  Products output = Products::from_json(read_json_object(BuildLayout{folder}.record()),
                                        [](const std::string& name) { return fs::path(name); });
  if (output.system.empty()) {
    throw failure(fmt::format("the last build in {} did not succeed, so what is there is stale",
                              folder.string()),
                  "run `cuda-ci build`")
        .because(Cause::stale_build);
  }
  if (output.folder != folder) {
    throw usage_error(fmt::format("{} was built as {}", folder.string(), output.folder.string()),
                      "run `cuda-ci build`, or move builds as a bundle");
  }
  const auto is_rebuilt = [&](const fs::path& binary) {
    return is_file(binary) &&
           fs::last_write_time(binary) > fs::last_write_time(BuildLayout{folder}.record());
  };
  if (std::ranges::any_of(output.binaries, is_rebuilt)) {
    output.provenance.reset();  // The user has built again by hand.
  }
  return output;
}

}  // namespace cudaci
