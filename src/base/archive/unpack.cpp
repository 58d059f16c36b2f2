#include "base/archive/unpack.hpp"

#include "base/archive/zip.hpp"
#include "base/text/units.hpp"

namespace cudaci {

Paths unpack_zip_file(const fs::path& file, const fs::path& folder) {
  const MappedFile mapped(file);
  MemorySource source(mapped.bytes());
  try {
    unpack_zip(source, folder, unpacked_size_limit(mapped.bytes().size()));
  } catch (const DamagedData& problem) {
    throw failure(file.string() + " cannot be unpacked: " + problem.what(),
                  "build or fetch it again");
  }
  return list_tree(folder);
}

std::uint64_t unpacked_size_limit(std::uint64_t packed_size) { return k_gib + (30 * packed_size); }

void unpack_zip_member(ZipReader& reader, ZipEntry& entry, TreeWriter& writer) {
  if (entry.name.ends_with('/')) {
    writer.add_folder(entry.name);
    reader.read_member(entry, [&](std::string_view bytes) {
      if (!bytes.empty()) {
        throw DamagedData("its folder " + entry.name + " has contents of its own");
      }
    });
  } else {
    writer.begin_file(entry.name, entry.size);
    reader.read_member(entry, [&](std::string_view bytes) { writer.write(bytes); });
    writer.end_file(entry.crc);
  }
}

TreeListing unpack_zip(ByteSource& source, const fs::path& folder, std::uint64_t size_limit) {
  TreeWriter writer(folder, size_limit);
  ZipReader reader(source);
  std::multiset<std::pair<std::string, std::uint32_t>> seen;
  for (ZipEntry entry; reader.next_member(entry); seen.emplace(entry.name, entry.crc)) {
    unpack_zip_member(reader, entry, writer);
  }
  // Other tools trust the directory, so a file whose members differ from it is refused.
  const std::vector<ZipEntry> directory = reader.read_directory();
  for (const auto& entry : directory) {
    if (seen.size() != directory.size() || !seen.contains({entry.name, entry.crc})) {
      throw DamagedData("its directory does not match its members");
    }
    if (entry.is_link()) {
      writer.turn_into_symlink(entry.name);
    } else if ((entry.unix_mode & 0111U) != 0 && !entry.name.ends_with('/')) {
      writer.make_executable(entry.name);
    }
  }
  return writer.finish();
}

void unpack_tar_file(TarReader& reader, const TarEntry& entry, TreeWriter& writer,
                     std::string_view name) {
  std::uint32_t crc = 0;
  writer.begin_file(name, entry.size);
  reader.read_member([&](std::string_view bytes) {
    crc = update_crc32(crc, bytes);
    writer.write(bytes);
  });
  writer.end_file(crc);
  if (entry.executable) {
    writer.make_executable(name);
  }
}

TreeListing unpack_conda(ByteSource& source, const fs::path& folder, std::uint64_t size_limit,
                         const MemberFilter& keeps) {
  ZipReader reader(source);
  for (ZipEntry entry; reader.next_member(entry);) {
    if (entry.name.starts_with("pkg-") && entry.method == 0) {
      LimitedSource member(source, entry.compressed_size);
      return unpack_tar(member, folder, size_limit, keeps);
    }
    reader.read_member(entry, [](std::string_view /*metadata*/) {});
  }
  throw DamagedData("it is no conda package");
}

TreeListing unpack_tar(ByteSource& source, const fs::path& folder, std::uint64_t size_limit,
                       const MemberFilter& keeps) {
  TreeWriter writer(folder, size_limit);
  TarReader reader(source);
  for (TarEntry entry; reader.next_member(entry);) {
    if (keeps && !keeps(entry.name)) {
      continue;
    }
    switch (entry.kind) {
      case TarEntry::Kind::file:
        unpack_tar_file(reader, entry, writer, entry.name);
        break;
      case TarEntry::Kind::folder:
        writer.add_folder(entry.name);
        break;
      case TarEntry::Kind::symlink:
        writer.add_symlink(entry.name, entry.link_target);
        break;
      case TarEntry::Kind::hard_link:
        writer.add_hard_link(entry.name, entry.link_target);
        break;
      case TarEntry::Kind::special:
        throw DamagedData("its member '" + safe_member_path(entry.name) +
                          "' is a device or a pipe");
    }
  }
  return writer.finish();
}

}  // namespace cudaci
