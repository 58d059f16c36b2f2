#pragma once

#include "base/archive/tree_writer.hpp"

namespace cudaci {

// All of these throw DamagedData, and leave what they wrote for the caller to remove.

TreeListing unpack_zip(ByteSource& source, const fs::path& folder, std::uint64_t size_limit);
/// Says by its name whether a member is wanted.
using MemberFilter = std::function<bool(std::string_view)>;
TreeListing unpack_tar(ByteSource& source, const fs::path& folder, std::uint64_t size_limit,
                       const MemberFilter& keeps = {});
/// The files of a .conda package, without its metadata. No prefix is replaced.
TreeListing unpack_conda(ByteSource& source, const fs::path& folder, std::uint64_t size_limit,
                         const MemberFilter& keeps);

/// Unpacks a zip file on disk, and lists its files. Throws a failure that names it.
Paths unpack_zip_file(const fs::path& file, const fs::path& folder);

/// Writes the member that `reader` is at.
void unpack_zip_member(ZipReader& reader, ZipEntry& entry, TreeWriter& writer);
/// Writes the file that `reader` is at under `name`.
void unpack_tar_file(TarReader& reader, const TarEntry& entry, TreeWriter& writer,
                     std::string_view name);

/// The most that an archive of this size may unpack to: 1 GiB plus 30 times its size.
std::uint64_t unpacked_size_limit(std::uint64_t packed_size);

}  // namespace cudaci
