#include <bitset>
#include <ctime>

#include "base/os/fingerprint.hpp"
#include "base/text/records.hpp"
#include "launcher/include_facts.hpp"
#include "launcher/known_contents.hpp"

namespace cudaci::launcher {
namespace {

/// With its closing slash.
std::string_view folder_part(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }

/// Reaches shortened paths from their open folder, so that the kernel walks to it once for a run
/// of neighbours.
class NearbyFiles {
 public:
  explicit NearbyFiles(const PathAliases& aliases) : m_aliases(aliases) {}

  std::optional<FileStatus> status_of(const std::string& path) {
    const char* name = enter_folder_of(path);
    return m_folder.status_of(name);
  }

  bool exists(const std::string& path) { return status_of(path).has_value(); }

 private:
  /// Returns the path from that folder, or the absolute one if the folder cannot be opened.
  const char* enter_folder_of(const std::string& path) {
    const std::string_view folder = folder_part(path);
    if (folder != m_folder_name) {
      m_folder_name = folder;
      m_folder = OpenFolder(m_aliases.expand(m_folder_name));
    }
    if (m_folder.is_open() && folder.size() < path.size()) {
      return &path[folder.size()];
    }
    m_absolute = m_aliases.expand(path);
    return m_absolute.c_str();
  }

  const PathAliases& m_aliases;
  std::string m_folder_name;
  OpenFolder m_folder;
  std::string m_absolute;
};

/// Tells by one listing which names a folder cannot hold.
class FolderListing {
 public:
  explicit FolderListing(const std::string& folder) {
    if (!visit_entries(folder, [&](std::string_view name) { m_marks.set(mark_of(name)); })) {
      m_marks.set();
    }
  }

  bool may_hold(std::string_view name) const { return m_marks.test(mark_of(name)); }

 private:
  static constexpr std::size_t k_marks = 16381;

  /// Some file systems ignore case, or the spelling of accents, so those do not count.
  static std::size_t mark_of(std::string_view name) {
    std::size_t hash = 0;
    for (const char c : name) {
      if (static_cast<unsigned char>(c) >= 0x80) {
        return 0;
      }
      hash = (hash * 131) + static_cast<std::size_t>(c | ('a' - 'A'));
    }
    return hash % k_marks;
  }

  std::bitset<k_marks> m_marks;
};

bool all_absent(const Strings& paths, const PathAliases& aliases) {
  constexpr std::ptrdiff_t names_worth_a_listing = 16;
  NearbyFiles files(aliases);
  for (auto path = paths.begin(); path != paths.end();) {
    const std::string_view folder = folder_part(*path);
    const auto end = std::find_if(
        path, paths.end(), [&](const std::string& next) { return folder_part(next) != folder; });
    std::optional<FolderListing> listing;
    if (end - path >= names_worth_a_listing) {
      listing.emplace(aliases.expand(std::string(folder)));
    }
    for (; path != end; ++path) {
      const std::string_view name = std::string_view(*path).substr(folder.size());
      if ((!listing || name.empty() || listing->may_hold(name)) && files.exists(*path)) {
        return false;
      }
    }
  }
  return true;
}

/// Empty if a file cannot be read.
std::string fingerprint_contents(const Strings& paths, const PathAliases& aliases,
                                 const fs::path& memos) {
  const KnownContents known(memos);
  NearbyFiles files(aliases);
  std::string all;
  for (const auto& path : paths) {
    const auto status = files.status_of(path);
    std::string contents = status ? known.recall(*status) : "";
    if (contents.empty()) {
      contents = known.learn(aliases.expand(path), std::time(nullptr));
    }
    if (contents.empty()) {
      return {};
    }
    all += contents;
  }
  return fingerprint(all);
}

bool is_same_file(const std::string& a, const std::string& b) {
  const auto first = identity_of(a);
  return first && first == identity_of(b);
}

}  // namespace

std::string IncludeFacts::pack() const {
  return pack_fields({pack_fields(read), contents, pack_fields(absent), pack_fields(present),
                      pack_fields(same), pack_fields(relocatable), pack_fields(places),
                      preprocessed, unprovable});
}

std::optional<IncludeFacts> IncludeFacts::unpack(std::string_view packed) {
  const Strings fields = unpack_list(packed);
  if (fields.size() != 9) {
    return std::nullopt;
  }
  return IncludeFacts{.read = unpack_list(fields[0]),
                      .contents = fields[1],
                      .absent = unpack_list(fields[2]),
                      .present = unpack_list(fields[3]),
                      .same = unpack_list(fields[4]),
                      .relocatable = unpack_list(fields[5]),
                      .places = unpack_list(fields[6]),
                      .preprocessed = fields[7],
                      .unprovable = fields[8]};
}

void seal(IncludeFacts& facts, const PathAliases& aliases, const fs::path& memos) {
  std::ranges::stable_sort(facts.read, {}, folder_part);
  std::ranges::stable_sort(facts.absent, {}, folder_part);
  facts.contents = fingerprint_contents(facts.read, aliases, memos);
  if (facts.contents.empty()) {
    facts.unprovable = "a file that it read is gone";
  }
}

bool still_hold(const IncludeFacts& facts, const PathAliases& aliases, const fs::path& memos) {
  for (std::size_t i = 0; i + 1 < facts.places.size(); i += 2) {
    if (aliases.expand(facts.places[i]) != facts.places[i + 1]) {
      return false;
    }
  }
  for (std::size_t i = 0; i + 1 < facts.same.size(); i += 2) {
    if (!is_same_file(aliases.expand(facts.same[i]), aliases.expand(facts.same[i + 1]))) {
      return false;
    }
  }
  for (std::size_t i = 0; i + 1 < facts.relocatable.size(); i += 2) {
    const auto header = read_file_if_present(aliases.expand(facts.relocatable[i]));
    if (!header || relocated_fingerprint(*header, aliases) != facts.relocatable[i + 1]) {
      return false;
    }
  }
  NearbyFiles files(aliases);
  const auto exists = [&](const std::string& path) { return files.exists(path); };
  return std::ranges::all_of(facts.present, exists) && all_absent(facts.absent, aliases) &&
         fingerprint_contents(facts.read, aliases, memos) == facts.contents;
}

}  // namespace cudaci::launcher
