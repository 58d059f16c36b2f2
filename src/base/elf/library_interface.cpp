#include "base/elf/library_interface.hpp"

#include <bit>

#include "base/elf/elf.hpp"
#include "base/elf/elf_records.hpp"

namespace cudaci {
namespace {

using Symbol = LibraryInterface::Symbol;
/// By index, the version's name, and the library from which it is needed.
using VersionTable = std::map<unsigned, std::pair<std::string, std::string>>;

/// Visits a chain of records, each of which says how far on the next one is.
template <class Record, class Visitor>
void for_each_linked(std::string_view bytes, Elf64_Word Record::* next, Visitor visit) {
  while (bytes.size() >= sizeof(Record)) {
    const auto record = elf::record_at<Record>(bytes, 0);
    visit(record, bytes);
    bytes = record.*next < sizeof(Record) ? "" : elf::slice(bytes, record.*next);
  }
}

VersionTable read_versions(const elf::Sections& sections) {
  VersionTable table;
  const Elf64_Shdr defined = sections.of_type(SHT_GNU_verdef);
  for_each_linked(sections.contents(defined), &Elf64_Verdef::vd_next,
                  [&](const Elf64_Verdef& version, auto rest) {
                    if ((version.vd_flags & VER_FLG_BASE) == 0) {
                      table[version.vd_ndx].first = sections.text(
                          defined, elf::record_at<Elf64_Verdaux>(rest, version.vd_aux).vda_name);
                    }
                  });
  const Elf64_Shdr needed = sections.of_type(SHT_GNU_verneed);
  for_each_linked(sections.contents(needed), &Elf64_Verneed::vn_next,
                  [&](const Elf64_Verneed& library, auto rest) {
                    for_each_linked(
                        elf::slice(rest, library.vn_aux, library.vn_cnt * sizeof(Elf64_Vernaux)),
                        &Elf64_Vernaux::vna_next, [&](const Elf64_Vernaux& version, auto /*rest*/) {
                          table[version.vna_other] = {sections.text(needed, version.vna_name),
                                                      sections.text(needed, library.vn_file)};
                        });
                  });
  return table;
}

Symbol::Place place_of_symbol(const Elf64_Sym& symbol, const elf::Sections& sections) {
  using enum Symbol::Place;
  if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS) {
    return symbol.st_shndx == SHN_ABS ? absolute : undefined;
  }
  const Elf64_Shdr section = sections.at(symbol.st_shndx);
  if ((section.sh_flags & (SHF_EXECINSTR | SHF_TLS)) != 0) {
    return (section.sh_flags & SHF_TLS) != 0 ? thread : code;
  }
  return (section.sh_flags & SHF_WRITE) != 0 ? data : constant;
}

void leave_to_shared_library(std::string& archive, std::string_view object,
                             const std::set<std::string>& shared) {
  const elf::Sections sections(object);
  const Elf64_Shdr table = sections.of_type(SHT_SYMTAB);
  const char* place = sections.contents(table).data();
  for (auto symbol : elf::records_in<Elf64_Sym>(sections.contents(table))) {
    if (ELF64_ST_BIND(symbol.st_info) != STB_LOCAL && symbol.st_shndx != SHN_UNDEF) {
      if (shared.contains(sections.text(table, symbol.st_name))) {
        symbol = {symbol.st_name, static_cast<unsigned char>(
                                      ELF64_ST_INFO(STB_GLOBAL, ELF64_ST_TYPE(symbol.st_info)))};
      } else {
        symbol.st_other = STV_HIDDEN;
      }
      std::memcpy(&archive[static_cast<std::size_t>(place - archive.data())], &symbol,
                  sizeof symbol);
    }
    place += sizeof symbol;
  }
}

}  // namespace

LibraryInterface LibraryInterface::of_library(std::string_view bytes) {
  constexpr unsigned hidden_version = 0x8000;
  constexpr std::uint64_t widest_alignment = 4096;
  const ElfFile file = ElfFile::parse(bytes).value_or(ElfFile());
  const elf::Sections sections(bytes);
  LibraryInterface library{file.soname, file.needed, file.run_paths};
  VersionTable known = read_versions(sections);
  for (const auto& [index, version] : known) {
    if (version.second.empty()) {
      library.versions.push_back(version.first);
    }
  }
  const Elf64_Shdr table = sections.of_type(SHT_DYNSYM);
  const std::string_view indexes = sections.contents(sections.of_type(SHT_GNU_versym));
  const auto symbols = elf::records_in<Elf64_Sym>(sections.contents(table));
  for (std::size_t i = 0; i < symbols.size(); ++i) {
    const Elf64_Sym& raw = symbols[i];
    if (ELF64_ST_BIND(raw.st_info) == STB_LOCAL) {
      continue;
    }
    const unsigned index = elf::record_at<Elf64_Half>(indexes, i * sizeof(Elf64_Half));
    const auto& [version, needed_from] = known[index & ~hidden_version];
    Symbol symbol{.name = sections.text(table, raw.st_name),
                  .place = place_of_symbol(raw, sections),
                  .info = raw.st_info,
                  .version = version,
                  .is_default = (index & hidden_version) == 0,
                  .library = needed_from};
    if (ELF64_ST_TYPE(raw.st_info) == STT_GNU_IFUNC) {
      symbol.info = static_cast<std::uint8_t>(ELF64_ST_INFO(ELF64_ST_BIND(raw.st_info), STT_FUNC));
    }
    if (symbol.place > Symbol::Place::code && symbol.place < Symbol::Place::absolute) {
      symbol.size = raw.st_size;
      symbol.alignment = std::uint64_t{1}
                         << std::countr_zero(raw.st_value | sections.at(raw.st_shndx).sh_addralign |
                                             widest_alignment);
    }
    library.symbols.push_back(std::move(symbol));
  }
  return library;
}

// The archive's index may keep those names: a linker asks it only for what is still undefined.
std::string archive_without(std::string archive, const std::set<std::string>& shared) {
  constexpr std::size_t magic_size = 8;
  constexpr std::size_t header_size = 60;
  constexpr std::size_t size_field = 48;
  for (std::uint64_t at = magic_size; at + header_size <= archive.size();) {
    const std::uint64_t size = number_or_zero(trim(elf::slice(archive, at + size_field, 10)));
    leave_to_shared_library(archive, elf::slice(archive, at + header_size, size), shared);
    at += header_size + size + (size % 2);
  }
  return archive;
}

}  // namespace cudaci
