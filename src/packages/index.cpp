#include "packages/index.hpp"

#include <tuple>

#include "base/formats/sha256.hpp"
#include "base/net/remote_zip.hpp"
#include "base/os/files.hpp"

namespace cudaci {
namespace {

/// Looks `key` up in `cache`, and computes it outside the lock if it is not there.
template <class Value, class Compute>
const Value& cached(std::mutex& mutex, std::map<std::string, Value>& cache, const std::string& key,
                    Compute compute) {
  {
    const std::scoped_lock lock(mutex);
    if (const auto found = cache.find(key); found != cache.end()) {
      return found->second;
    }
  }
  Value value = compute();
  const std::scoped_lock lock(mutex);
  return cache.try_emplace(key, std::move(value)).first->second;
}

std::vector<IndexEntry> wheels_in_folder(const fs::path& folder) {
  std::vector<IndexEntry> entries;
  for (const auto& path : list_folder(folder)) {
    if (auto wheel = WheelName::parse(path.filename().native())) {
      entries.push_back({.file = path.filename(),
                         .wheel = std::move(*wheel),
                         .link = Url::from_path(path).address()});
    }
  }
  return entries;
}

}  // namespace

Index::Page Index::fetch_page(const std::string& project) const {
  Page page{.url = m_url / (project + "/")};
  if (!m_url.is_local()) {
    const HttpResponse response =
        m_http.get({.url = page.url,
                    .headers = {"Accept: application/vnd.pypi.simple.v1+json, "
                                "application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"},
                    .accepts_compression = true});
    if (response.status != 404) {
      response.require_ok();
    }
    page = {response.url, parse_index_page(response.body)};
  } else if (const auto html = read_file_if_present(m_url.local_path() / project / "index.html")) {
    page.entries = parse_index_page(*html);
  } else if (is_folder(m_url.local_path())) {
    page.entries = wheels_in_folder(m_url.local_path());
    append(page.entries, wheels_in_folder(m_url.local_path() / project));
  } else {
    throw usage_error(fmt::format("the index {} is neither a URL nor a folder", m_url.display()),
                      "correct index-url");
  }
  std::erase_if(page.entries,
                [&](const IndexEntry& entry) { return entry.wheel.package != project; });
  std::ranges::sort(page.entries, [](const IndexEntry& a, const IndexEntry& b) {
    return std::tie(a.wheel.version, a.file) > std::tie(b.wheel.version, b.file);
  });
  return page;
}

const Index::Page& Index::page(const std::string& project) {
  return cached(m_mutex, m_pages, project, [&] { return fetch_page(project); });
}

const IndexEntry& Index::entry(const std::string& file) {
  const auto& entries = wheels(normalize_package_name(before_any(file, "-")));
  const auto found = std::ranges::find(entries, file, &IndexEntry::file);
  if (found == entries.end()) {
    throw unavailable(fmt::format("the index {} does not list {}", m_url.display(), file),
                      "use an index that has it, or run `cuda-ci lock` against this one");
  }
  return *found;
}

Url Index::locate(const std::string& file) {
  const IndexEntry& listed = entry(file);
  return page(listed.wheel.package).url.resolve(listed.link);
}

std::string Index::fetch_metadata(const std::string& file) {
  const IndexEntry& listed = entry(file);
  const Url url = locate(file);
  // Some mirrors copy the index's promise of a metadata file, but not the file.
  if (auto response = listed.has_metadata_file ? m_http.get({.url = url.with_suffix(".metadata")})
                                               : HttpResponse();
      response.ok()) {
    if (!listed.metadata_sha256.empty() &&
        sha256_of(response.body) != lowercase(listed.metadata_sha256)) {
      throw unavailable(
          fmt::format("the SHA-256 of {}.metadata is not the one that the index lists", file),
          "try again, or use another index");
    }
    return std::move(response.body);
  }
  return RemoteZip(m_http, url, listed.size).read_member([](std::string_view name) {
    return name.ends_with(".dist-info/METADATA") && std::ranges::count(name, '/') == 1;
  });
}

const Metadata& Index::metadata(const std::string& file) {
  return cached(m_mutex, m_metadata, file, [&] { return Metadata::parse(fetch_metadata(file)); });
}

void Index::complete(Package& package) {
  const Url url = locate(package.file);
  if (package.sha256.empty() && !url.is_local()) {
    throw unavailable(
        fmt::format("the index {} lists no SHA-256 for {}", m_url.display(), package.file),
        "use an index that lists hashes, or a local folder of wheels");
  }
  if (package.sha256.empty()) {
    package.sha256 = sha256_of_file(url.local_path());
  }
  if (package.size == 0) {
    package.size = m_http.size_of(url).value_or(0);
  }
}

}  // namespace cudaci
