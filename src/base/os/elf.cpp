#include "base/os/elf.hpp"

#include <elf.h>

#include <cstring>

#include "base/os/files.hpp"

namespace cudaci {
namespace {

std::string_view slice(std::string_view bytes, std::uint64_t offset,
                       std::uint64_t size = std::string_view::npos) {
  return offset < bytes.size() ? bytes.substr(offset, size) : std::string_view();
}

template <class Record>
std::vector<Record> records_in(std::string_view bytes) {
  std::vector<Record> records(bytes.size() / sizeof(Record));
  if (!records.empty()) {
    std::memcpy(records.data(), bytes.data(), records.size() * sizeof(Record));
  }
  return records;
}

std::string string_at(std::string_view table, std::uint64_t offset) {
  constexpr std::size_t longest = 4096;
  return std::string(before_any(slice(table, offset, longest), {"\0", 1}));
}

}  // namespace

std::optional<ElfFile> ElfFile::parse(std::string_view bytes) {
  if (bytes.size() < sizeof(Elf64_Ehdr) || !bytes.starts_with(ELFMAG) ||
      bytes[EI_CLASS] != ELFCLASS64) {
    return std::nullopt;
  }
  const auto header = records_in<Elf64_Ehdr>(bytes.substr(0, sizeof(Elf64_Ehdr)))[0];
  const auto sections =
      records_in<Elf64_Shdr>(slice(bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
  const auto contents = [&](std::size_t i) {
    return i < sections.size() ? slice(bytes, sections[i].sh_offset, sections[i].sh_size)
                               : std::string_view();
  };
  ElfFile file{header.e_type, header.e_machine};
  for (std::size_t i = 0; i < sections.size(); ++i) {
    file.sections.push_back(string_at(contents(header.e_shstrndx), sections[i].sh_name));
    file.extents.emplace_back(sections[i].sh_offset, sections[i].sh_size);
    if (file.sections.back() == ".interp") {
      file.interpreter = string_at(contents(i), 0);
    }
    if (sections[i].sh_type != SHT_DYNAMIC || !file.needed.empty()) {
      continue;
    }
    for (const auto& entry : records_in<Elf64_Dyn>(contents(i))) {
      if (entry.d_tag == DT_NEEDED) {
        file.needed.push_back(string_at(contents(sections[i].sh_link), entry.d_un.d_val));
      }
      if (entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH) {
        append(file.run_paths,
               split(string_at(contents(sections[i].sh_link), entry.d_un.d_val), ":"));
      }
    }
  }
  return file;
}

std::optional<ElfFile> ElfFile::read(const fs::path& path) {
  return read_file_start(path, SELFMAG) == ELFMAG ? parse(MappedFile(path).bytes()) : std::nullopt;
}

bool file_contains(const fs::path& path, std::string_view text) {
  const MappedFile file(path);
  return !file.bytes().empty() &&
         ::memmem(file.bytes().data(), file.bytes().size(), text.data(), text.size()) != nullptr;
}

}  // namespace cudaci
