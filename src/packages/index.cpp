#include "packages/index.hpp"

#include <tuple>

#include "base/formats/sha256.hpp"
#include "base/net/remote_zip.hpp"
#include "base/os/files.hpp"
#include "base/os/log.hpp"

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

Index::Index(const HttpClient& http, const IndexPlaces& places, const fs::path& folder)
    : m_http(http) {
  for (const auto& place : places.indexes) {
    m_indexes.push_back(Url::parse(place, folder));
  }
  for (const auto& place : places.links) {
    m_links.push_back(Url::parse(place, folder));
  }
}

std::string Index::display() const {
  Strings shown;
  for (const auto* urls : {&m_indexes, &m_links}) {
    for (const auto& url : *urls) {
      shown.push_back(url.display());
    }
  }
  return join(shown, ", ");
}

bool Index::is_local() const {
  return std::ranges::all_of(m_indexes, &Url::is_local) &&
         std::ranges::all_of(m_links, &Url::is_local);
}

void Index::Page::add(const std::vector<IndexEntry>& listed, const Url& base,
                      const std::string& project) {
  for (const auto& entry : listed) {
    if (entry.wheel.package == project && bases.try_emplace(entry.file, base).second) {
      entries.push_back(entry);
    }
  }
}

Index::Listing Index::fetch_listing(const Url& url) const {
  const HttpResponse response =
      m_http.get({.url = url,
                  .headers = {"Accept: application/vnd.pypi.simple.v1+json, "
                              "application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"},
                  .accepts_compression = true});
  // PyTorch's index answers 403 for a name that it lacks. Any other refusal must not send us on
  // to a public index, where anyone may have taken the name.
  if (response.status != 404 &&
      (response.status != 403 || !contains(url.origin(), "//download.pytorch.org:"))) {
    response.require_ok();
  }
  return {response.url, parse_index_page(response.body)};
}

Index::Listing Index::list_index(const Url& index, const std::string& project) const {
  const Url url = index / (project + "/");
  if (!index.is_local()) {
    return fetch_listing(url);
  }
  if (const auto html = read_file_if_present(index.local_path() / project / "index.html")) {
    return {url, parse_index_page(*html)};
  }
  if (!is_folder(index.local_path())) {
    throw usage_error(fmt::format("the index {} is neither a URL nor a folder", index.display()),
                      "correct index-url, or pip's or uv's setting");
  }
  Listing listing{url, wheels_in_folder(index.local_path())};
  append(listing.entries, wheels_in_folder(index.local_path() / project));
  return listing;
}

const Index::Listing& Index::list_links(const Url& url) {
  return cached(m_mutex, m_link_pages, url.address(), [&] {
    return url.is_local() && is_folder(url.local_path())
               ? Listing{url, wheels_in_folder(url.local_path())}
               : fetch_listing(url);
  });
}

Index::Page Index::fetch_page(const std::string& project) {
  if (m_indexes.empty() && m_links.empty()) {
    throw usage_error(
        "pip's or uv's no-index is set, and no find-links names another place for wheels",
        "set PIP_FIND_LINKS or index-url");
  }
  Page page;
  for (const auto& url : m_links) {
    page.add(list_links(url).entries, list_links(url).url, project);
  }
  try {
    for (const auto& index : m_indexes) {
      const Listing listing = list_index(index, project);
      page.add(listing.entries, listing.url, project);
      if (std::ranges::any_of(listing.entries, [&](const IndexEntry& each) {
            return each.wheel.package == project;
          })) {
        break;
      }
    }
  } catch (const Error& problem) {
    // As pip does, for a runner that has only its links.
    if (std::ranges::all_of(m_links,
                            [&](const Url& url) { return list_links(url).entries.empty(); })) {
      throw;
    }
    log::info("{}; looking for {} in find-links alone", problem.what(), project);
  }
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
    throw unavailable(fmt::format("the index {} does not list {}", display(), file),
                      "use an index that has it, or run `cuda-ci lock` against this one");
  }
  return *found;
}

Url Index::locate(const std::string& file) {
  const IndexEntry& listed = entry(file);
  return page(listed.wheel.package).bases.at(file).resolve(listed.link);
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
          "try again, or use another index")
          .because(Cause::wrong_hash);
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
    throw unavailable(fmt::format("the index {} lists no SHA-256 for {}", display(), package.file),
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
