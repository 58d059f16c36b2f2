#pragma once

#include "base/text/secrets.hpp"
#include "model/products.hpp"
#include "toolchain/resolver.hpp"

namespace cudaci {

// A bundle is a tar file. Its first member is the manifest, and its second that file's SHA-256.
namespace bundle_format {

inline constexpr std::uint64_t k_version = 1;
inline constexpr const char* k_manifest = "manifest.json";
inline constexpr const char* k_manifest_hash = "manifest.sha256";
/// The folder with the libraries of a supplied compiler that the binaries load.
inline constexpr const char* k_run_time = "run-time";
/// In the tests' commands, these stand for folders that are elsewhere when it is verified.
inline constexpr const char* k_root_mark = "${bundle}";
inline constexpr const char* k_toolkit_mark = "${toolkit}";

/// Applies `change` to every string in a value.
inline void change_strings(Json& value,
                           const std::function<std::string(const std::string&)>& change) {
  if (value.is_string()) {
    value = change(value.get<std::string>());
  } else if (value.is_structured()) {
    for (auto& child : value) {
      change_strings(child, change);
    }
  }
}

}  // namespace bundle_format

/// A build that was made on another machine, unpacked and checked.
struct Bundle {
  Products output;
  Version cuda_version;
  Architectures architectures;
  /// What it was built with; no packages if that was an adopted toolkit.
  Resolution resolution;
  /// The components whose libraries it loads.
  Wanted run_time_components;
  /// Its cuda-ci.yml; empty if it has none.
  fs::path config;

  /// Unpacks a bundle into an empty folder, and checks every file. Throws DamagedData.
  static Bundle unpack(ByteSource& source, const fs::path& folder, std::uint64_t size_limit);
};

struct BundleRequest {
  fs::path file;
  fs::path source_root;
  fs::path store;
  /// Both go into it, if there are such files.
  fs::path config;
  fs::path baseline;
  Strings ctest_arguments;
  /// Kernels are compiled at run time, which may take any component.
  bool jit = false;
  Environment environment;
  const Secrets& secrets;
};

/// Writes the project's files, the build's products and a manifest.
void write_bundle(const BundleRequest& request, const Toolchain& toolchain, const Products& output);

/// What `build.prebuilt` names: a bundle, or else wheels.
struct Prebuilt {
  std::optional<Bundle> bundle;
  Products output;

  /// The same, with the tests' commands pointing at this machine's toolkit.
  Products with_toolkit(const fs::path& root) const;
};

/// Fetches, unpacks and checks it, under the build folder.
Prebuilt fetch_prebuilt(const std::string& address, const fs::path& project, const HttpClient& http,
                        const fs::path& build_folder);

/// A toolkit of only the libraries that a bundle loads, in the versions that it was built with.
Toolchain install_run_time(const Bundle& bundle, const Store& store, Resolver& resolver);

/// The config as a bundle may carry it; nothing if the file holds no secret. A variable or an
/// address with a secret is left out, for the verifying job to give again. In a command it is ***.
std::optional<std::string> config_without_secrets(const fs::path& config, Secrets secrets);

}  // namespace cudaci
