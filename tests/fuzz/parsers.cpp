#include "parsers.hpp"

#include "base/archive/tree_writer.hpp"
#include "base/archive/zip.hpp"
#include "base/elf/elf.hpp"
#include "base/formats/npy.hpp"
#include "base/text/expression.hpp"
#include "launcher/protocol/protocol.hpp"
#include "packages/archive_site.hpp"
#include "packages/index_page.hpp"
#include "packages/lock_file.hpp"
#include "packages/metadata.hpp"
#include "preprocessor/depfile.hpp"

namespace cudaci::fuzz {
namespace {

void require(bool holds, const char* property) {
  if (!holds) {
    throw std::logic_error(property);
  }
}

void zip(std::string_view bytes) {
  MemorySource source(bytes, 1 + bytes.size() % 97);
  ZipReader reader(source);
  for (ZipEntry entry; reader.next_member(entry);) {
    std::uint64_t size = 0;
    reader.read_member(entry, [&](std::string_view block) { size += block.size(); });
    require(size == entry.size, "a member has the size that it states");
    const std::string path = safe_member_path(entry.name);
    require(!path.starts_with('/') && !contains("/" + path + "/", "/../"),
            "a member's path stays inside");
  }
  reader.read_directory();
  zip_directory_offset(bytes);
}

void index_page(std::string_view text) {
  for (const auto& entry : parse_index_page(text)) {
    require(entry.file.ends_with(".whl") && !contains(entry.file, "/"),
            "a page lists plain wheel names");
  }
  for (const auto& each : parse_archive_manifest(text, "cuda", host_platform(), 12)) {
    require(is_plain_relative_path(each.second.file), "an archive's path is plain");
  }
}

void version(std::string_view text) {
  if (const auto parsed = Version::parse(text)) {
    require(Version::parse(parsed->text()) == parsed, "a version reads back");
  }
  if (const auto parsed = Specifier::parse(text)) {
    require(Specifier::parse(parsed->text()).has_value(), "a specifier reads back");
  }
  for (const auto& requirement : Metadata::parse(text).requirements) {
    requirement.applies(host_platform(), "all");
  }
}

void lock(std::string_view text) {
  const std::string written = LockFile::parse(text, "lock").text();
  try {
    require(LockFile::parse(written, "lock").text() == written, "a lock reads back");
  } catch (const Error& problem) {
    throw std::logic_error(std::string("a lock that was written is refused: ") + problem.what());
  }
}

void small_formats(std::string_view text) {
  parse_depfile(text);
  ElfFile::parse(text);
  if (text.starts_with('\x93')) {
    const NpyHeader header = NpyHeader::parse(text);
    require(header.offset <= text.size(), "an array starts inside its file");
  } else {
    evaluate(text, {{"n", 7}});
  }
}

constexpr std::array k_parsers{zip, index_page, version, lock, small_formats};

std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (; !hex.empty(); hex.remove_prefix(2)) {
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(0, 2)), nullptr, 16));
  }
  return bytes;
}

}  // namespace

void parse_anything(std::string_view input) {
  try {
    if (!input.empty()) {
      k_parsers.at(static_cast<unsigned char>(input[0]) % k_parsers.size())(input.substr(1));
    }
  } catch (const Error&) {        // NOLINT(bugprone-empty-catch): a refusal
  } catch (const DamagedData&) {  // NOLINT(bugprone-empty-catch): a refusal
  }
}

std::vector<std::string> seeds() {
  const std::string hash(64, 'a');
  Packages packages;
  for (const std::string name : {"cccl", "cudart", "nvcc"}) {
    packages.push_back({name, "13.0.1", name + "-13.0.1-py3-none-any.whl", 9, hash});
  }
  const LockFile locked{
      {{{"13.0", PackageKind::wheels, {{"nccl", Specifier::parse(">=2.29").value_or(Specifier())}}},
        {{"linux-x86_64", {"13.0.2", PackageKind::wheels, packages}}}}},
      {{"a/b:c", "sha256:" + hash}}};
  // A zip file with a deflated and a stored member.
  const std::string archive = from_hex(
      "504b0304140000000800000021002dfa91e1080000003c00000003000000612f624b4c4a4e24170100504b030414"
      "000000000000002100cc4add980100000001000000010000006364504b01021403140000000800000021002dfa91"
      "e1080000003c000000030000000000000000000000800100000000612f62504b0102140314000000000000002100"
      "cc4add98010000000100000001000000000000000000000080012900000063504b05060000000002000200600000"
      "00490000000000");
  return {
      '\0' + archive,
      "\1<a href=\"x/a-1.0-py3-none-any.whl#sha256=" + hash +
          "\" data-yanked data-core-metadata=\"true\">a-1.0-py3-none-any.whl</a>",
      "\1{\"files\": [{\"filename\": \"a-1-py3-none-any.whl\", \"url\": \"u\", \"size\": 1, "
      "\"hashes\": {\"sha256\": \"" +
          hash + "\"}}]}",
      "\1{\"cccl\": {\"version\": \"1.0\", \"linux-x86_64\": {\"relative_path\": \"a/b.tar.xz\", "
      "\"size\": \"1\", \"sha256\": \"" +
          hash + "\"}}}",
      "\0021!13.0.3rc1.post2.dev3",
      "\2>=2.29,!=2.30.*,~=2.29.1",
      "\2Requires-Dist: a-b[c]==1.*; (sys_platform == 'linux' or os_name != \"nt\") and extra == "
      "'all'\n",
      "\3" + locked.text(),
      "\4" + NpyHeader{{}, {3, 4}}.bytes(),
      "\4ceil_div(n * 3, -(2 + 0.5)) % 4",
      "\4a.o: b\\ c.h \\\n d$$.h\n",
      "\4" + read_file_start(own_executable(), 64),
  };
}

}  // namespace cudaci::fuzz
