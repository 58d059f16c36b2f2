#pragma once

#include "base/os/memo.hpp"
#include "model/toolchain.hpp"
#include "packages/image_registry.hpp"
#include "packages/registries.hpp"
#include "store/store.hpp"

namespace cudaci {

struct ResolverOptions {
  /// It holds the lock file, and relative addresses start there.
  fs::path project;
  IndexPlaces index;
  std::string archives_url;
  /// Empty if none is known.
  std::string conda_url;
  bool locked = false;
  ReleaseObjection objection;
};

/// Answers a request from the lock file, else from an earlier answer, else from the registries.
class Resolver {
 public:
  Resolver(ResolverOptions options, const Store& store, const HttpClient& http)
      : m_options(std::move(options)), m_store(store), m_http(http) {}

  Registries& registries();
  /// The same places, through another client.
  std::unique_ptr<Registries> registries_through(const HttpClient& http) const;
  /// The project's lock file; empty if it has none.
  const LockFile& lock_file();

  Resolution resolve(const Request& request);
  /// The package of a tool that goes with a toolkit; nothing if none is offered.
  std::optional<Package> find_tool(const Toolkit& toolkit, const std::string& component);
  ImageRegistry registry_of(const ImageName& image, const Environment& environment) const {
    return {m_http, image, environment};
  }

 private:
  std::optional<Resolution> locked(const Request& request);
  /// For --offline: what is installed and meets a request, however it was asked for.
  std::optional<Resolution> installed_answer(const Request& request,
                                             const fs::path& own_memos) const;
  Resolution resolve_unlocked(const Request& request);

  ResolverOptions m_options;
  const Store& m_store;
  const HttpClient& m_http;
  std::unique_ptr<Registries> m_registries;
  std::optional<LockFile> m_lock_file;
};

std::optional<Package> package_in(const Memo& memo, const std::string& component);
void remember(const Memo& memo, const Package& package);

}  // namespace cudaci
