#include <elf.h>

#include "toolchain/root_layout.hpp"

namespace cudaci {
namespace {

/// The names that follow `marker` and start with `prefix`, as in "CUresult CUDAAPI cuInit(".
Strings names_after(std::string_view header, std::string_view marker, std::string_view prefix) {
  Strings names;
  for (std::string_view rest = after(header, marker); !rest.empty(); rest = after(rest, marker)) {
    const std::string_view declaration = trim(before_any(rest.substr(0, 200), "(;#"));
    const std::string_view name =
        leading_identifier(declaration.substr(declaration.find_last_of(" *\n") + 1));
    if (name.starts_with(prefix)) {
      names.emplace_back(name);
    }
  }
  return names;
}

/// Adds what lines like "#define cuMemcpy __CUDA_API_PTDS(cuMemcpy_v2)" rename functions to.
Strings with_renamed(Strings names, std::string_view header, std::string_view prefix) {
  for (std::string_view rest = after(header, "#define "); !rest.empty();
       rest = after(rest, "#define ")) {
    const Strings words =
        trim(rest).starts_with(prefix) ? split(before_any(rest, "\n"), " \t()") : Strings();
    if (words.size() == 2 && words[1].starts_with(prefix)) {
      names.push_back(words[1]);
    } else if (words.size() == 3 && words[1].starts_with("__CUDA_API_")) {
      append(names, {words[2], words[2] + "_" + lowercase(after(words[1], "__CUDA_API_"))});
    }
  }
  return names;
}

template <class Record>
std::string bytes_of(const Record& record) {
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

std::string return_instructions(std::uint16_t result) {
#ifdef __x86_64__
  return "\xB8" + bytes_of(std::uint32_t{result}) + "\xC3";  // mov eax, result; ret
#else
  return bytes_of(0x52800000U | (std::uint32_t{result} << 5U)) +
         bytes_of(0xD65F03C0U);  // mov w0, result; ret
#endif
}

#ifdef __x86_64__
constexpr Elf64_Half k_machine = EM_X86_64;
#else
constexpr Elf64_Half k_machine = EM_AARCH64;
#endif
constexpr Elf64_Xword k_page_size = 0x10000;

enum Section : std::uint8_t {
  no_section,
  text,
  dynstr,
  dynsym,
  hash,
  dynamic,
  shstrtab,
  section_count
};

/// Lays sections out one after another. Addresses equal file offsets.
struct ElfImage {
  static constexpr Elf64_Half segment_count = 4;

  std::string bytes = std::string(sizeof(Elf64_Ehdr) + (segment_count * sizeof(Elf64_Phdr)), '\0');
  std::array<Elf64_Shdr, section_count> sections{};
  std::string section_names = std::string(1, '\0');

  void align(std::size_t boundary) {
    bytes.resize((bytes.size() + boundary - 1) / boundary * boundary);
  }

  Elf64_Addr add(Section index, const char* name, Elf64_Shdr header, const std::string& contents) {
    header.sh_addralign = 8;
    align(header.sh_addralign);
    header.sh_name = static_cast<Elf64_Word>(section_names.size());
    section_names.append(name).push_back('\0');
    header.sh_offset = bytes.size();
    header.sh_addr = header.sh_flags == 0 ? 0 : bytes.size();
    header.sh_size = contents.size();
    bytes += contents;
    sections.at(index) = header;
    return header.sh_addr;
  }

  std::string finish(std::size_t code_end) {
    add(shstrtab, ".shstrtab", {.sh_type = SHT_STRTAB}, "");
    sections[shstrtab].sh_size = section_names.size();
    bytes += section_names;
    align(8);
    const Elf64_Ehdr header{
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = k_machine,
        .e_version = EV_CURRENT,
        .e_phoff = sizeof(Elf64_Ehdr),
        .e_shoff = bytes.size(),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = segment_count,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = section_count,
        .e_shstrndx = shstrtab};
    const Elf64_Off at = sections[dynamic].sh_offset;
    const Elf64_Xword size = sections[dynamic].sh_size;
    const std::array<Elf64_Phdr, segment_count> segments{
        {{PT_LOAD, PF_R | PF_X, 0, 0, 0, code_end, code_end, k_page_size},
         {PT_LOAD, PF_R | PF_W, at, at, at, size, size, k_page_size},
         {PT_DYNAMIC, PF_R | PF_W, at, at, at, size, size, 8},
         {PT_GNU_STACK, PF_R | PF_W, 0, 0, 0, 0, 0, 16}}};
    const std::string start = bytes_of(header) + bytes_of(segments);
    return bytes.replace(0, start.size(), start) + bytes_of(sections);
  }
};

}  // namespace

Strings declared_driver_functions(std::string_view header) {
  return with_renamed(names_after(header, "CUDAAPI", "cu"), header, "cu");
}

Strings declared_nvml_functions(std::string_view header) {
  return with_renamed(names_after(header, "DECLDIR", "nvml"), header, "nvml");
}

std::string make_stub_library(const std::string& soname, Strings functions, std::uint16_t result) {
  std::ranges::sort(functions);
  functions.erase(std::ranges::unique(functions).begin(), functions.end());
  const std::string code = return_instructions(result);
  ElfImage image;
  const Elf64_Addr code_address = image.add(
      text, ".text", {.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | SHF_EXECINSTR}, code);

  std::string names = '\0' + soname + '\0';
  std::string symbols = bytes_of(Elf64_Sym{});
  const auto count = static_cast<Elf64_Word>(functions.size());
  // A hash table of one bucket, whose chain runs from the last symbol to the first.
  std::string table = bytes_of(std::array<Elf64_Word, 4>{1, count + 1, count, 0});
  for (Elf64_Word i = 0; i < count; ++i) {
    symbols += bytes_of(Elf64_Sym{static_cast<Elf64_Word>(names.size()),
                                  ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), STV_DEFAULT, text,
                                  code_address, code.size()});
    names += functions[i] + '\0';
    table += bytes_of(i);
  }
  const std::array<Elf64_Dyn, 7> entries{{
      {DT_SONAME, {1}},
      {DT_STRTAB,
       {image.add(dynstr, ".dynstr", {.sh_type = SHT_STRTAB, .sh_flags = SHF_ALLOC}, names)}},
      {DT_SYMTAB,
       {image.add(dynsym, ".dynsym",
                  {.sh_type = SHT_DYNSYM,
                   .sh_flags = SHF_ALLOC,
                   .sh_link = dynstr,
                   .sh_info = 1,
                   .sh_entsize = sizeof(Elf64_Sym)},
                  symbols)}},
      {DT_HASH,
       {image.add(hash, ".hash",
                  {.sh_type = SHT_HASH,
                   .sh_flags = SHF_ALLOC,
                   .sh_link = dynsym,
                   .sh_entsize = sizeof(Elf64_Word)},
                  table)}},
      {DT_STRSZ, {names.size()}},
      {DT_SYMENT, {sizeof(Elf64_Sym)}},
      {DT_NULL, {0}},
  }};
  const std::size_t code_end = image.bytes.size();
  image.align(k_page_size);
  image.add(dynamic, ".dynamic",
            {.sh_type = SHT_DYNAMIC,
             .sh_flags = SHF_ALLOC | SHF_WRITE,
             .sh_link = dynstr,
             .sh_entsize = sizeof(Elf64_Dyn)},
            bytes_of(entries));
  return image.finish(code_end);
}

}  // namespace cudaci
