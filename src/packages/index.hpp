#pragma once

#include <mutex>

#include "base/net/http.hpp"
#include "packages/index_page.hpp"
#include "packages/index_settings.hpp"
#include "packages/metadata.hpp"

namespace cudaci {

/// Package indexes and folders of wheels, as one. It asks for each page once.
/// Safe to use from many threads.
class Index {
 public:
  /// Relative places start at `folder`.
  Index(const HttpClient& http, const IndexPlaces& places, const fs::path& folder);

  /// The places, without credentials.
  std::string display() const;
  bool is_local() const;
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
    std::vector<IndexEntry> entries;
    /// By file, the address that its link starts from.
    std::map<std::string, Url> bases;

    void add(const std::vector<IndexEntry>& listed, const Url& base, const std::string& project);
  };
  struct Listing {
    Url url;
    std::vector<IndexEntry> entries;
  };

  Listing fetch_listing(const Url& url) const;
  Listing list_index(const Url& index, const std::string& project) const;
  const Listing& list_links(const Url& url);
  const Page& page(const std::string& project);
  Page fetch_page(const std::string& project);
  const IndexEntry& entry(const std::string& file);
  std::string fetch_metadata(const std::string& file);

  const HttpClient& m_http;
  std::vector<Url> m_indexes;
  std::vector<Url> m_links;
  std::mutex m_mutex;
  std::map<std::string, Page> m_pages;
  std::map<std::string, Listing> m_link_pages;
  std::map<std::string, Metadata> m_metadata;
};

}  // namespace cudaci
