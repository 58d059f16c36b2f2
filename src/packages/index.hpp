#pragma once

#include <mutex>

#include "base/net/http.hpp"
#include "packages/index_page.hpp"
#include "packages/metadata.hpp"

namespace cudaci {

/// A package index, or a local folder of wheels. It asks for each page once.
/// Safe to use from many threads.
class Index {
 public:
  Index(const HttpClient& http, Url url) : m_http(http), m_url(std::move(url)) {}

  const Url& url() const { return m_url; }
  /// A project's wheels, newest first; empty if the index has no such project.
  const std::vector<IndexEntry>& wheels(const std::string& project) {
    return page(project).entries;
  }
  /// Where to download a wheel.
  Url locate(const std::string& file);
  /// Reads a wheel's requirements from its metadata file, else from the wheel by ranges.
  const Metadata& metadata(const std::string& file);
  /// Fills in the size and hash that the index did not list.
  void complete(Package& package);

 private:
  struct Page {
    Url url;
    std::vector<IndexEntry> entries;
  };

  const Page& page(const std::string& project);
  Page fetch_page(const std::string& project) const;
  const IndexEntry& entry(const std::string& file);
  std::string fetch_metadata(const std::string& file);

  const HttpClient& m_http;
  Url m_url;
  std::mutex m_mutex;
  std::map<std::string, Page> m_pages;
  std::map<std::string, Metadata> m_metadata;
};

/// The index that pip's or uv's variables name, else pip's config files, else the built-in one.
std::string default_index_url(const Environment& environment);

}  // namespace cudaci
