#include "compiler_cache/lookup/compiler_identity.hpp"

#include "base/elf/elf.hpp"
#include "base/os/memo.hpp"
#include "base/text/records.hpp"

namespace cudaci {
namespace {

/// What examining a compiler found.
struct Examination {
  Paths programs;
  /// Folders in which a new entry would change the result.
  Paths watched;
  std::string version;
  /// The GCC or Clang that answered.
  fs::path driver;
  CompilerIdentity identity;
};

Strings stamps_of(const Strings& paths) {
  Strings stamps;
  for (const auto& path : paths) {
    stamps.push_back(change_stamp(path));
  }
  return stamps;
}

CompilerIdentity remembered(const fs::path& memos, const Strings& question,
                            const std::function<Examination()>& examine) {
  const Memo memo(memos, question);
  const Strings fields = memo.read();
  if (fields.size() == 7 &&
      pack_fields(stamps_of(unpack_fields(fields[0]).value_or(Strings()))) == fields[1]) {
    return {.hash = fields[2],
            .include_folders = unpack_fields(fields[3]).value_or(Strings()),
            .maps_macro_paths = !fields[4].empty(),
            .is_gcc = !fields[5].empty(),
            .is_wrapper = !fields[6].empty()};
  }
  Examination found = examine();
  if (found.programs.empty()) {
    return {};
  }
  Strings paths(found.programs.begin(), found.programs.end());
  paths.insert(paths.end(), found.watched.begin(), found.watched.end());
  const Strings stamps =
      stamps_of(paths);  // Before hashing, so that a change meanwhile shows next time.
  Strings contents{found.version};
  for (const auto& program : found.programs) {
    contents.push_back(is_file(program) ? fingerprint_file(program) : "");
  }
  found.identity.hash = fingerprint_fields(contents);
  const CompilerIdentity& identity = found.identity;
  memo.write({pack_fields(paths), pack_fields(stamps), identity.hash,
              pack_fields(identity.include_folders), identity.maps_macro_paths ? "maps" : "",
              identity.is_gcc ? "gcc" : "", identity.is_wrapper ? "wrapper" : ""});
  return found.identity;
}

Examination examine_nvcc(const fs::path& nvcc) {
  const fs::path bin = nvcc.parent_path();
  const fs::path root = bin.parent_path();
  if (!is_file(bin / "nvcc.profile")) {
    return {};
  }
  Examination found{.programs = {nvcc},
                    .watched = {root / "nvvm/bin", root / "nvvm/libdevice", bin / "nvvm/lib64"}};
  for (const char* name : {"nvcc.profile", "cudafe++", "ptxas", "fatbinary", "tileiras"}) {
    found.programs.push_back(bin / name);
  }
  for (const auto& folder : found.watched) {
    append(found.programs, list_folder(folder));
  }
  Paths includes{root / "include"};
  for (const auto& target : list_folder(root / "targets")) {
    includes.push_back(target / "include");
  }
  for (const auto& include : includes) {
    append(found.identity.include_folders, {include, include / "cccl"});
  }
  return found;
}

/// Reads the search list, the compiler proper and the version from the output of `-E -v`.
void read_verbose_output(std::string_view text, Examination& found) {
  bool in_search_list = false;
  for_each_line(text, [&](std::string_view line) {
    const Strings words =
        line.starts_with(' ') ? split_shell_words(line).value_or(Strings()) : Strings();
    if (line.starts_with("#include <") || line.starts_with("End of search")) {
      in_search_list = line[0] == '#';
    } else if (in_search_list) {
      add_once(found.identity.include_folders, std::string(trim(line)));
    } else if (line.starts_with("ignoring nonexistent directory")) {
      add_once(found.identity.include_folders, std::string(before_any(after(line, "\""), "\"")));
    } else if (line.starts_with("Selected GCC installation: ")) {
      const fs::path all_versions = fs::path(after(line, ": ")).parent_path();
      append(found.watched, {all_versions, all_versions.parent_path()});
    } else if (line.starts_with("COLLECT_GCC=")) {
      found.driver = after(line, "=");
      found.identity.is_gcc = true;
    } else if (line.starts_with("Reading specs from ") ||
               line.starts_with("Configuration file: ")) {
      add_once(found.programs, fs::path(line.substr(std::min(line.find('/'), line.size()))));
    } else if (line.starts_with("InstalledDir: ")) {
      found.watched.emplace_back(after(line, ": "));  // A configuration file may appear there.
    } else if (has(words, "-E") && is_file(words[0])) {
      if (!found.identity.is_gcc) {
        found.driver = words[0];
      }
      add_once(found.programs, fs::path(words[0]));
      // A wrapper script can add flags, and this line shows them.
      for (const auto& word : words) {
        found.version += contains(word, "/") ? "" : word;
      }
    } else if (line.starts_with("gcc version ") || contains(line, "clang version ")) {
      found.version += line;
      const auto major = number_or_zero(before_any(after(line, "version "), "."));
      found.identity.maps_macro_paths = major >= (line.starts_with("gcc") ? 8 : 10);
    }
  });
}

/// GCC takes a specs file or a part of itself from the first of its folders that has one.
Paths places_of_gcc_parts(const fs::path& compiler, const Environment& environment) {
  const std::string listing = capture({{compiler, "-print-search-dirs"}, environment}).out;
  // /usr/lib/gcc/TRIPLE, from "install: /usr/lib/gcc/TRIPLE/12/"
  const fs::path all_versions =
      fs::path(before_any(after(listing, ": "), "\n")).parent_path().parent_path();
  const Strings programs{"as", all_versions.filename().native() + "-as", "cc1", "cc1plus"};
  Paths places{all_versions / "specs"};
  for_each_line(listing, [&](std::string_view line) {
    const Strings names = line.starts_with("programs:") ? programs : Strings{"specs"};
    for (const auto& folder : split(after(line, ": "), ":=")) {
      for (const auto& name : names) {
        add_once(places, fs::path(folder) / name);
      }
    }
  });
  return places;
}

/// Distributions keep most of Clang and of the assembler in shared libraries.
Paths libraries_that_compile(const Paths& programs, const Environment& environment) {
  const auto compiles = [](std::string_view name) {
    return starts_with_any(trim(name), {"libclang", "libLLVM", "libbfd", "libopcodes", "libisl"});
  };
  Paths libraries;
  for (const auto& program : programs) {
    if (std::ranges::any_of(ElfFile::of(program).needed, compiles)) {
      const auto loaded =
          capture({{program}, environment.with({{"LD_TRACE_LOADED_OBJECTS", "1"}})});
      for_each_line(loaded.out, [&](std::string_view line) {
        if (const auto path = after(line, "=> "); compiles(line) && path.starts_with('/')) {
          add_once(libraries, fs::path(path.substr(0, path.rfind(" ("))));
        }
      });
    }
  }
  return libraries;
}

Examination examine_host_compiler(const fs::path& compiler, const Strings& system_flags,
                                  Environment environment) {
  for (const char* name : {"CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"}) {
    environment.unset(name);
  }
  environment.set("LC_ALL", "C");
  Examination found{.programs = {compiler}};
  for (const char* language : {"c++", "c"}) {
    Strings arguments{compiler, "-E", "-v", "-x", language, "/dev/null"};
    append(arguments, system_flags);
    read_verbose_output(capture({arguments, environment, "/"}).err, found);
  }
  if (found.programs.size() == 1 && !contains(found.version, "clang")) {
    return {};
  }
  found.identity.is_wrapper = real_path(found.driver) != real_path(compiler);
  const std::string assembler(trim(capture({{compiler, "-print-prog-name=as"}, environment}).out));
  if (const auto path = environment.find_program(assembler)) {
    found.programs.push_back(*path);
  }
  for (const auto& library : libraries_that_compile(found.programs, environment)) {
    found.programs.push_back(library);
    for (const auto& folder : split(environment.get("LD_LIBRARY_PATH"), ":")) {
      found.watched.push_back(folder / library.filename());
    }
  }
  if (found.identity.is_gcc) {
    append(found.watched, places_of_gcc_parts(compiler, environment));
  }
  return found;
}

}  // namespace

CompilerIdentity identify_nvcc(const fs::path& nvcc, const fs::path& memos) {
  return remembered(memos, {nvcc}, [&] { return examine_nvcc(nvcc); });
}

CompilerIdentity identify_host_compiler(const fs::path& compiler, const Strings& system_flags,
                                        const Environment& environment, const fs::path& memos) {
  // PATH itself differs in every pip build, so only what it finds counts.
  Strings question{compiler, environment.find_program("as").value_or("")};
  for (const char* name : {"GCC_EXEC_PREFIX", "COMPILER_PATH", "LIBRARY_PATH", "LD_LIBRARY_PATH"}) {
    question.push_back(environment.get(name));
  }
  append(question, system_flags);
  const auto examine = [&] { return examine_host_compiler(compiler, system_flags, environment); };
  CompilerIdentity identity = remembered(memos, question, examine);
  if (!identity.is_wrapper && read_file_start(compiler, 2) != "#!") {
    return identity;
  }
  // A wrapper can start any compiler, by any rule, so it is asked every time.
  const Examination found = examine();
  question.push_back(found.version);
  append(question, found.identity.include_folders);
  question.insert(question.end(), found.programs.begin(), found.programs.end());
  return remembered(memos, question, examine);
}

}  // namespace cudaci
