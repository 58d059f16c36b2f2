#include "base/elf/elf.hpp"

#include "base/elf/elf_records.hpp"
#include "base/os/files.hpp"

namespace cudaci {

std::optional<ElfFile> ElfFile::parse(std::string_view bytes) {
  const elf::Sections sections(bytes);
  if (!bytes.starts_with(ELFMAG) || sections.header.e_ident[EI_CLASS] != ELFCLASS64) {
    return std::nullopt;
  }
  ElfFile file{sections.header.e_type, sections.header.e_machine};
  for (const auto& section : sections.headers) {
    file.sections.push_back(sections.name(section));
    file.extents.emplace_back(section.sh_offset, section.sh_size);
    if (file.sections.back() == ".interp") {
      file.interpreter = elf::string_at(sections.contents(section), 0);
    }
  }
  const Elf64_Shdr dynamic = sections.of_type(SHT_DYNAMIC);
  for (const auto& entry : elf::records_in<Elf64_Dyn>(sections.contents(dynamic))) {
    if (entry.d_tag == DT_NEEDED) {
      file.needed.push_back(sections.text(dynamic, entry.d_un.d_val));
    } else if (entry.d_tag == DT_SONAME) {
      file.soname = sections.text(dynamic, entry.d_un.d_val);
    } else if (entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH) {
      append(file.run_paths, split(sections.text(dynamic, entry.d_un.d_val), ":"));
    }
  }
  return file;
}

std::optional<ElfFile> ElfFile::read(const fs::path& path) {
  return read_file_start(path, SELFMAG) == ELFMAG ? parse(MappedFile(path).bytes()) : std::nullopt;
}

}  // namespace cudaci
