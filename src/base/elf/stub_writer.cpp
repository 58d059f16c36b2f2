
#include "base/elf/stub_writer.hpp"

#include "base/elf/elf_records.hpp"
#include "base/text/raw_bytes.hpp"

namespace cudaci {
namespace {

#ifdef __x86_64__
constexpr Elf64_Half k_machine = EM_X86_64;
#else
constexpr Elf64_Half k_machine = EM_AARCH64;
#endif
constexpr Elf64_Xword k_page_size = 0x10000;

std::uint64_t round_up(std::uint64_t value, std::uint64_t boundary) {
  return boundary == 0 ? value : (value + boundary - 1) / boundary * boundary;
}

/// The System V ABI's.
Elf64_Word symbol_hash(std::string_view name) {
  Elf64_Word hash = 0;
  for (const char c : name) {
    hash = (hash << 4U) + static_cast<unsigned char>(c);
    hash ^= (hash >> 24U) & 0xF0U;
  }
  return hash & 0x0FFFFFFFU;
}

/// Lays sections out one after another. Addresses equal file offsets, and data takes no room.
class StubWriter {
 public:
  explicit StubWriter(const LibraryInterface& library) : m_library(library) {}

  std::string write(std::string_view code) {
    m_sections[text] = add({.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | SHF_EXECINSTR}, code);
    add_names_of_libraries();
    add_defined_versions();
    add_needed_versions();
    std::vector<Elf64_Sym> symbols = place_symbols(code.size());
    add_table(dynstr, DT_STRTAB, {.sh_type = SHT_STRTAB}, m_names);
    add_table(hash, DT_HASH,
              {.sh_type = SHT_HASH, .sh_link = dynsym, .sh_entsize = sizeof(Elf64_Word)},
              hash_table());
    add_table(
        dynsym, DT_SYMTAB,
        {.sh_type = SHT_DYNSYM, .sh_link = dynstr, .sh_info = 1, .sh_entsize = sizeof(Elf64_Sym)},
        std::string(symbols.size() * sizeof(Elf64_Sym), '\0'));
    const std::size_t code_end = m_bytes.size();
    add_writable_sections();
    for (auto& symbol : symbols) {
      if (symbol.st_shndx < section_count && symbol.st_shndx != tbss) {
        symbol.st_value += m_sections.at(symbol.st_shndx).sh_addr;
      }
    }
    std::memcpy(&m_bytes[m_sections[dynsym].sh_offset], symbols.data(), m_sections[dynsym].sh_size);
    return finish(code_end);
  }

 private:
  enum Section : std::uint8_t {
    none,
    text,
    verdef,
    verneed,
    versym,
    dynstr,
    hash,
    dynsym,
    dynamic,
    tbss,
    rodata,
    bss,
    shstrtab,
    section_count
  };
  static constexpr Elf64_Half k_segment_count = 5;

  Elf64_Word name(const std::string& words) {
    const auto [place, is_new] =
        m_name_offsets.try_emplace(words, static_cast<Elf64_Word>(m_names.size()));
    if (is_new) {
      m_names += words + '\0';
    }
    return place->second;
  }

  Elf64_Shdr add(Elf64_Shdr header, std::string_view contents) {
    header.sh_addralign = 8;
    m_bytes.resize(round_up(m_bytes.size(), header.sh_addralign));
    header.sh_offset = m_bytes.size();
    header.sh_addr = header.sh_flags == 0 ? 0 : m_bytes.size();
    header.sh_size = contents.size();
    m_bytes += contents;
    return header;
  }

  void add_entry(Elf64_Sxword tag, Elf64_Xword value) {
    m_entries += bytes_of(Elf64_Dyn{tag, {value}});
  }

  void add_table(Section index, Elf64_Sxword tag, Elf64_Shdr header, const std::string& contents) {
    header.sh_flags = SHF_ALLOC;
    m_sections.at(index) = add(header, contents);
    add_entry(tag, m_sections.at(index).sh_addr);
  }

  void add_names_of_libraries() {
    for (const auto& library : m_library.needed) {
      add_entry(DT_NEEDED, name(library));
    }
    if (!m_library.soname.empty()) {
      add_entry(DT_SONAME, name(m_library.soname));
    }
    if (!m_library.run_paths.empty()) {
      add_entry(DT_RUNPATH, name(join(m_library.run_paths, ":")));
    }
  }

  void add_defined_versions() {
    if (m_library.versions.empty()) {
      return;
    }
    Strings versions{m_library.soname};
    append(versions, m_library.versions);
    std::string table;
    for (std::size_t i = 0; i < versions.size(); ++i) {
      const auto index = static_cast<Elf64_Half>(i + 1);
      constexpr Elf64_Word size = sizeof(Elf64_Verdef) + sizeof(Elf64_Verdaux);
      table += bytes_of(Elf64_Verdef{.vd_version = VER_DEF_CURRENT,
                                     .vd_flags = static_cast<Elf64_Half>(i == 0 ? VER_FLG_BASE : 0),
                                     .vd_ndx = index,
                                     .vd_cnt = 1,
                                     .vd_hash = symbol_hash(versions[i]),
                                     .vd_aux = sizeof(Elf64_Verdef),
                                     .vd_next = index == versions.size() ? 0 : size}) +
               bytes_of(Elf64_Verdaux{name(versions[i]), 0});
      m_versions[{"", versions[i]}] = m_last_version = index;
    }
    add_table(verdef, DT_VERDEF,
              {.sh_type = SHT_GNU_verdef, .sh_link = dynstr, .sh_info = m_last_version}, table);
    add_entry(DT_VERDEFNUM, m_last_version);
  }

  void add_needed_versions() {
    std::map<std::string, Strings> by_library;
    for (const auto& symbol : m_library.symbols) {
      if (!symbol.library.empty()) {
        add_once(by_library[symbol.library], symbol.version);
      }
    }
    std::string table;
    for (const auto& [library, versions] : by_library) {
      const auto size = static_cast<Elf64_Word>(sizeof(Elf64_Verneed) +
                                                (versions.size() * sizeof(Elf64_Vernaux)));
      table += bytes_of(Elf64_Verneed{.vn_version = VER_NEED_CURRENT,
                                      .vn_cnt = static_cast<Elf64_Half>(versions.size()),
                                      .vn_file = name(library),
                                      .vn_aux = sizeof(Elf64_Verneed),
                                      .vn_next = library == by_library.rbegin()->first ? 0 : size});
      for (const auto& version : versions) {
        m_versions[{library, version}] = ++m_last_version;
        table += bytes_of(Elf64_Vernaux{
            .vna_hash = symbol_hash(version),
            .vna_flags = 0,
            .vna_other = m_last_version,
            .vna_name = name(version),
            .vna_next = version == versions.back() ? 0 : Elf64_Word{sizeof(Elf64_Vernaux)}});
      }
    }
    if (!table.empty()) {
      add_table(verneed, DT_VERNEED,
                {.sh_type = SHT_GNU_verneed,
                 .sh_link = dynstr,
                 .sh_info = static_cast<Elf64_Word>(by_library.size())},
                table);
      add_entry(DT_VERNEEDNUM, by_library.size());
    }
  }

  /// Their values are offsets into their sections, which grow to hold them.
  std::vector<Elf64_Sym> place_symbols(std::size_t code_size) {
    constexpr std::array<Elf64_Half, 6> section_of_place{text, rodata,  bss,
                                                         tbss, SHN_ABS, SHN_UNDEF};
    constexpr unsigned hidden_version = 0x8000;
    std::vector<Elf64_Sym> symbols(1);
    std::string indexes = bytes_of(Elf64_Half{VER_NDX_LOCAL});
    for (const auto& symbol : m_library.symbols) {
      const Elf64_Half section = section_of_place.at(static_cast<std::size_t>(symbol.place));
      symbols.push_back({.st_name = name(symbol.name),
                         .st_info = symbol.info,
                         .st_other = STV_DEFAULT,
                         .st_shndx = section,
                         .st_value = 0,
                         .st_size = section == text ? code_size : symbol.size});
      if (section >= tbss && section <= bss) {
        // At an odd multiple, since a linker reads the alignment from the address.
        Elf64_Xword& end = m_sections.at(section).sh_size;
        symbols.back().st_value = round_up(end, 2 * symbol.alignment) + symbol.alignment;
        end = symbols.back().st_value + symbol.size;
      }
      const unsigned index =
          symbol.version.empty() ? VER_NDX_GLOBAL : m_versions[{symbol.library, symbol.version}];
      indexes +=
          bytes_of(static_cast<Elf64_Half>(index | (symbol.is_default ? 0 : hidden_version)));
    }
    if (!m_versions.empty()) {
      add_table(versym, DT_VERSYM,
                {.sh_type = SHT_GNU_versym, .sh_link = dynsym, .sh_entsize = sizeof(Elf64_Half)},
                indexes);
    }
    return symbols;
  }

  std::string hash_table() const {
    const auto count = static_cast<Elf64_Word>(m_library.symbols.size() + 1);
    // The two counts, then as many buckets as there are links of chains.
    std::vector<Elf64_Word> words(2 + (2 * std::size_t{count}));
    words[0] = words[1] = count;
    for (Elf64_Word i = 1; i < count; ++i) {
      words[2 + count + i] =
          std::exchange(words[2 + (symbol_hash(m_library.symbols[i - 1].name) % count)], i);
    }
    return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(Elf64_Word)};
  }

  void add_writable_sections() {
    constexpr Elf64_Xword alignment = 4096;
    add_entry(DT_STRSZ, m_names.size());
    add_entry(DT_SYMENT, sizeof(Elf64_Sym));
    add_entry(DT_NULL, 0);
    m_bytes.resize(round_up(m_bytes.size(), k_page_size));
    m_sections[dynamic] = add({.sh_type = SHT_DYNAMIC,
                               .sh_flags = SHF_ALLOC | SHF_WRITE,
                               .sh_link = dynstr,
                               .sh_entsize = sizeof(Elf64_Dyn)},
                              m_entries);
    m_memory_end = m_bytes.size();
    for (const auto& [index, flags] : {std::pair<Section, Elf64_Xword>{tbss, SHF_WRITE | SHF_TLS},
                                       {rodata, 0},
                                       {bss, SHF_WRITE}}) {
      Elf64_Shdr& section = m_sections.at(index);
      section = {.sh_type = SHT_NOBITS,
                 .sh_flags = SHF_ALLOC | flags,
                 .sh_addr = round_up(m_memory_end, 2 * alignment),
                 .sh_offset = m_bytes.size(),
                 .sh_size = section.sh_size,
                 .sh_addralign = alignment};
      m_memory_end = section.sh_addr + section.sh_size;
    }
  }

  std::string finish(std::size_t code_end) {
    const std::array<std::string, section_count> names{
        "",        ".text", ".gnu.version_d", ".gnu.version_r", ".gnu.version",
        ".dynstr", ".hash", ".dynsym",        ".dynamic",       ".tbss",
        ".rodata", ".bss",  ".shstrtab"};
    m_sections[shstrtab] =
        add({.sh_type = SHT_STRTAB}, join({names.begin(), names.end()}, {"\0", 1}) + '\0');
    for (std::size_t i = 1, offset = 1; i < section_count; offset += names.at(i++).size() + 1) {
      m_sections.at(i).sh_name =
          m_sections.at(i).sh_type == SHT_NULL ? 0 : static_cast<Elf64_Word>(offset);
    }
    m_bytes.resize(round_up(m_bytes.size(), 8));
    const Elf64_Ehdr header{
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = k_machine,
        .e_version = EV_CURRENT,
        .e_phoff = sizeof(Elf64_Ehdr),
        .e_shoff = m_bytes.size(),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = k_segment_count,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = section_count,
        .e_shstrndx = shstrtab};
    const Elf64_Off at = m_sections[dynamic].sh_offset;
    const Elf64_Xword size = m_sections[dynamic].sh_size;
    const Elf64_Shdr& local = m_sections[tbss];
    const std::array<Elf64_Phdr, k_segment_count> segments{
        {{.p_type = PT_LOAD,
          .p_flags = PF_R | PF_X,
          .p_offset = 0,
          .p_vaddr = 0,
          .p_paddr = 0,
          .p_filesz = code_end,
          .p_memsz = code_end,
          .p_align = k_page_size},
         {.p_type = PT_LOAD,
          .p_flags = PF_R | PF_W,
          .p_offset = at,
          .p_vaddr = at,
          .p_paddr = at,
          .p_filesz = size,
          .p_memsz = m_memory_end - at,
          .p_align = k_page_size},
         {.p_type = PT_DYNAMIC,
          .p_flags = PF_R | PF_W,
          .p_offset = at,
          .p_vaddr = at,
          .p_paddr = at,
          .p_filesz = size,
          .p_memsz = size,
          .p_align = 8},
         {.p_type = PT_GNU_STACK,
          .p_flags = PF_R | PF_W,
          .p_offset = 0,
          .p_vaddr = 0,
          .p_paddr = 0,
          .p_filesz = 0,
          .p_memsz = 0,
          .p_align = 16},
         {.p_type = local.sh_size > 0 ? Elf64_Word{PT_TLS} : PT_NULL,
          .p_flags = PF_R,
          .p_offset = at,
          .p_vaddr = local.sh_addr,
          .p_paddr = local.sh_addr,
          .p_filesz = 0,
          .p_memsz = local.sh_size,
          .p_align = 64}}};
    const std::string start = bytes_of(header) + bytes_of(segments);
    return m_bytes.replace(0, start.size(), start) + bytes_of(m_sections);
  }

  const LibraryInterface& m_library;
  std::string m_bytes =
      std::string(sizeof(Elf64_Ehdr) + (k_segment_count * sizeof(Elf64_Phdr)), '\0');
  std::array<Elf64_Shdr, section_count> m_sections{};
  std::string m_names = std::string(1, '\0');
  std::map<std::string, Elf64_Word> m_name_offsets;
  /// The dynamic section.
  std::string m_entries;
  /// By library and name. The library is empty for one that is defined here.
  std::map<std::pair<std::string, std::string>, Elf64_Half> m_versions;
  Elf64_Half m_last_version = VER_NDX_GLOBAL;
  std::uint64_t m_memory_end = 0;
};

}  // namespace

std::string write_stub(const LibraryInterface& interface, std::string_view code) {
  return StubWriter(interface).write(code);
}

}  // namespace cudaci
