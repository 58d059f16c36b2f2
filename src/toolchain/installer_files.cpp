#include "toolchain/installer_files.hpp"

#include "base/formats/json.hpp"
#include "model/catalog.hpp"
#include "toolchain/root_layout.hpp"

namespace cudaci {

std::map<std::string, std::string> pkg_config_files(const Version& release,
                                                    const Strings& libraries) {
  const std::string line = release.first(2).text();
  std::map<std::string, std::string> files;
  for (const auto& library : libraries) {
    const bool is_stub = is_one_of(library, {"cuda", "nvidia-ml"});
    const std::string text = fmt::format(
        "cudaroot=${{pcfiledir}}/../..\nlibdir=${{cudaroot}}/lib64{2}\n"
        "includedir=${{cudaroot}}/include\n\nName: {0}\nDescription: lib{0} of CUDA {1}\n"
        "Version: {1}\nLibs: -L${{libdir}} -l{0}\nCflags: -I${{includedir}}\n",
        library, line, is_stub ? "/stubs" : "");
    files[fmt::format("{}-{}.pc", library, line)] = files[library + ".pc"] = text;
  }
  return files;
}

std::string version_json(const Version& release,
                         const std::map<std::string, std::string>& versions) {
  Json json{{"cuda", {{"name", "CUDA SDK"}, {"version", release.first(3).text()}}}};
  for (const auto& [name, version] : versions) {
    const Component* component = find_component(name);
    if (component != nullptr && component->kind != Component::Kind::separate) {
      json[component->archive_keys.at(0)] = {{"name", name}, {"version", version}};
    }
  }
  return to_text(json) + "\n";
}

}  // namespace cudaci
