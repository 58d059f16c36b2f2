#include "packages/wheel_outline.hpp"

#include "base/archive/unpack.hpp"
#include "base/archive/zip.hpp"
#include "base/elf/stub_writer.hpp"
#include "base/formats/json.hpp"
#include "base/formats/packed_text.hpp"
#include "base/formats/sha256.hpp"
#include "base/os/stub_code.hpp"
#include "base/text/units.hpp"
#include "model/link_only.hpp"

namespace cudaci {
namespace {

/// Nothing if the member is no shared library.
std::optional<LibraryInterface> interface_of(std::string_view member, const ZipEntry& listed,
                                             const fs::path& scratch) {
  if (listed.is_link() || !contains(fs::path(listed.name).filename().native(), ".so")) {
    return std::nullopt;
  }
  const TemporaryFolder folder(scratch);
  TreeWriter writer(folder.path(), unpacked_size_limit(member.size()));
  MemorySource source(member);
  ZipReader reader(source);
  ZipEntry entry;
  reader.next_member(entry);
  writer.begin_file("library", entry.size);
  reader.read_member(entry, [&](std::string_view bytes) { writer.write(bytes); });
  writer.end_file(entry.crc);
  LibraryInterface library =
      LibraryInterface::of_library(MappedFile(folder.path() / "library").bytes());
  return library.symbols.empty() ? std::nullopt : std::optional(std::move(library));
}

/// A line each, with its fields between tabs: JSON's own arrays take five times as long to read.
std::string symbols_text(const LibraryInterface& library) {
  std::string text;
  for (const auto& each : library.symbols) {
    text += fmt::format("{}\t{}\t{}\t{}\t{}\t{}\t{:d}\t{}\n", each.name,
                        static_cast<unsigned>(each.place), each.info, each.size, each.alignment,
                        each.version, each.is_default, each.library);
  }
  return text;
}

LibraryInterface::Symbol read_symbol(std::string_view line) {
  using Place = LibraryInterface::Symbol::Place;
  const auto field = [&] {
    return std::string(before_any(std::exchange(line, after(line, "\t")), "\t"));
  };
  const auto number = [&](std::uint64_t most) {
    const auto value = parse_number(field());
    if (!value || *value > most) {
      throw DamagedData("a symbol in it is malformed");
    }
    return *value;
  };
  return {.name = field(),
          .place = static_cast<Place>(number(static_cast<unsigned>(Place::undefined))),
          .info = static_cast<std::uint8_t>(number(UINT8_MAX)),
          .size = number(16 * k_gib),
          .alignment = number(k_mib),
          .version = field(),
          .is_default = number(1) == 1,
          .library = field()};
}

}  // namespace

WheelOutline WheelOutline::of_wheel(std::string_view wheel, const fs::path& scratch) {
  const std::uint64_t directory =
      std::min<std::uint64_t>(zip_directory_offset(wheel), wheel.size());
  MemorySource source(wheel.substr(directory));
  std::vector<ZipEntry> members = ZipReader(source).read_directory();
  std::ranges::sort(members, {}, &ZipEntry::offset);
  if (members.empty() || members.back().offset > directory) {
    throw DamagedData("its directory is corrupt");
  }
  WheelOutline outline;
  for (std::size_t i = 0; i < members.size(); ++i) {
    const ZipEntry& member = members[i];
    const std::uint64_t size =
        (i + 1 < members.size() ? members[i + 1].offset : directory) - member.offset;
    if (auto library = interface_of(wheel.substr(member.offset, size), member, scratch)) {
      outline.libraries[member.name] = std::move(*library);
    } else if (!contains(member.name, ".dist-info/") && !member.name.ends_with('/')) {
      // Only a folder's entry, or the metadata, can lie in so small a gap.
      const bool continues =
          !outline.ranges.empty() &&
          outline.ranges.back().offset + outline.ranges.back().size + 512 > member.offset;
      Range& range =
          continues ? outline.ranges.back() : outline.ranges.emplace_back(Range{member.offset});
      range.size = member.offset + size - range.offset;
      if (member.is_link() || (member.unix_mode & 0111U) != 0) {
        outline.modes[member.name] = member.unix_mode;
      }
    }
  }
  for (auto& range : outline.ranges) {
    range.sha256 = sha256_of(wheel.substr(range.offset, range.size));
  }
  return outline;
}

std::string WheelOutline::pin() const {
  Json json{{"modes", modes}};
  for (const auto& [offset, size, sha256] : ranges) {
    json["ranges"].push_back({{"offset", offset}, {"size", size}, {"sha256", sha256}});
  }
  for (const auto& [name, library] : libraries) {
    json["libraries"][name] = {{"soname", library.soname},
                               {"needed", library.needed},
                               {"run-paths", library.run_paths},
                               {"versions", library.versions},
                               {"symbols", symbols_text(library)}};
  }
  return pack_text(to_text(json));
}

WheelOutline WheelOutline::from_pin(std::string_view pin) {
  const Json json = parse_json_object(unpack_text(pin));
  WheelOutline outline;
  for (const auto& range : member(json, "ranges")) {
    outline.ranges.push_back(
        {size_member(range, "offset"), size_member(range, "size"), text_member(range, "sha256")});
  }
  for (const auto& [name, mode] : member(json, "modes").items()) {
    outline.modes[name] = static_cast<std::uint32_t>(size_member(member(json, "modes"), name));
  }
  for (const auto& [name, described] : member(json, "libraries").items()) {
    LibraryInterface& library =
        outline.libraries[name] = {.soname = text_member(described, "soname"),
                                   .needed = texts_member(described, "needed"),
                                   .run_paths = texts_member(described, "run-paths"),
                                   .versions = texts_member(described, "versions")};
    for_each_line(text_member(described, "symbols"),
                  [&](std::string_view line) { library.symbols.push_back(read_symbol(line)); });
  }
  if (outline.ranges.empty() && outline.libraries.empty()) {
    throw DamagedData("it holds no files");
  }
  return outline;
}

TreeListing WheelOutline::write(const Strings& contents, const fs::path& folder) const {
  TreeWriter writer(folder, unpacked_size_limit(0));
  for (const auto& [name, library] : libraries) {
    const std::string stub =
        write_stub(library, code_that_stops(stub_message(fs::path(name).filename())));
    writer.begin_file(name, stub.size());
    writer.write(stub);
    writer.end_file(update_crc32(0, stub));
  }
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (sha256_of(contents.at(i)) != ranges[i].sha256) {
      throw DamagedData(fmt::format("the SHA-256 of its {} bytes from {} is not the pinned one",
                                    ranges[i].size, ranges[i].offset));
    }
    MemorySource source(contents[i]);
    ZipReader reader(source);
    for (ZipEntry entry; !source.peek().empty() && reader.next_member(entry);) {
      unpack_zip_member(reader, entry, writer);
    }
  }
  for (const auto& [name, mode] : modes) {
    ZipEntry{.unix_mode = mode}.is_link() ? writer.turn_into_symlink(name)
                                          : writer.make_executable(name);
  }
  return writer.finish();
}

}  // namespace cudaci
