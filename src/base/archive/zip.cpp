#include "base/archive/zip.hpp"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <limits>

#include "base/text/units.hpp"

namespace cudaci {
namespace {

constexpr std::string_view k_member_mark = "PK\3\4";
constexpr std::string_view k_directory_mark = "PK\1\2";
constexpr std::string_view k_descriptor_mark = "PK\7\10";
constexpr std::string_view k_end_mark = "PK\5\6";
constexpr std::string_view k_end64_mark = "PK\6\6";
constexpr std::uint64_t k_see_zip64 = 0xFFFFFFFF;
constexpr unsigned k_encrypted = 1;
constexpr unsigned k_sizes_follow = 8;
constexpr std::size_t k_most_members = 200'000;

template <class Number>
Number little_endian(std::string_view bytes, std::size_t offset) {
  if (offset + sizeof(Number) > bytes.size()) {
    throw DamagedData("a zip record is cut short");
  }
  std::uint64_t value = 0;
  for (std::size_t i = sizeof(Number); i-- > 0;) {
    value = (value << 8U) | static_cast<unsigned char>(bytes[offset + i]);
  }
  return static_cast<Number>(value);
}

void apply_zip64_field(ZipEntry& entry, std::string_view extra) {
  while (extra.size() >= 4) {
    const std::string_view field = extra.substr(4, little_endian<std::uint16_t>(extra, 2));
    if (little_endian<std::uint16_t>(extra, 0) == 1) {
      entry.is_zip64 = true;
      std::size_t at = 0;
      for (std::uint64_t* value : {&entry.size, &entry.compressed_size, &entry.offset}) {
        if (*value == k_see_zip64) {
          *value = little_endian<std::uint64_t>(field, std::exchange(at, at + 8));
        }
      }
    }
    extra.remove_prefix(4 + field.size());
  }
}

/// Reads the 24 bytes that both kinds of header share, and the name and extra field that follow.
void read_shared_fields(ZipEntry& entry, std::string_view fields, ByteSource& source) {
  entry.flags = little_endian<std::uint16_t>(fields, 0);
  entry.method = little_endian<std::uint16_t>(fields, 2);
  entry.crc = little_endian<std::uint32_t>(fields, 8);
  entry.compressed_size = little_endian<std::uint32_t>(fields, 12);
  entry.size = little_endian<std::uint32_t>(fields, 16);
  entry.name = source.read_exactly(little_endian<std::uint16_t>(fields, 20));
  apply_zip64_field(entry, source.read_exactly(little_endian<std::uint16_t>(fields, 22)));
}

}  // namespace

std::uint32_t update_crc32(std::uint32_t crc, std::string_view bytes) {
  return crc32_gzip_refl(crc, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

ZipReader::ZipReader(ByteSource& source)
    : m_source(source),
      m_inflater(std::make_unique<inflate_state>()),
      m_output(512 * k_kib, '\0') {}

ZipReader::~ZipReader() = default;

bool ZipReader::next_member(ZipEntry& entry) {
  const std::string mark = m_source.read_exactly(4);
  if (mark == k_directory_mark || mark == k_end_mark) {
    m_source.put_back(mark);
    return false;
  }
  if (mark != k_member_mark) {
    throw DamagedData("it is not a zip file, or a member's header is corrupt");
  }
  entry = {};
  read_shared_fields(entry, m_source.read_exactly(26).substr(2), m_source);
  return true;
}

void ZipReader::copy_stored(const ZipEntry& entry,
                            const std::function<void(std::string_view)>& sink) {
  for (std::uint64_t left = entry.compressed_size; left > 0;) {
    const std::string_view bytes = m_source.peek().substr(0, left);
    if (bytes.empty()) {
      throw DamagedData("it is cut short");
    }
    sink(bytes);
    m_source.consume(bytes.size());
    left -= bytes.size();
  }
}

void ZipReader::inflate(const ZipEntry& entry, const std::function<void(std::string_view)>& sink) {
  inflate_state& state = *m_inflater;
  isal_inflate_init(&state);
  const bool sized = (entry.flags & k_sizes_follow) == 0;
  std::uint64_t left = sized ? entry.compressed_size : std::numeric_limits<std::uint32_t>::max();
  while (state.block_state != ISAL_BLOCK_FINISH) {
    const std::string_view input = left == 0 ? "" : m_source.peek().substr(0, left);
    // NOLINTNEXTLINE(*-const-cast): ISA-L only reads through it
    state.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(input.data()));
    state.avail_in = static_cast<std::uint32_t>(input.size());
    state.next_out = reinterpret_cast<std::uint8_t*>(m_output.data());
    state.avail_out = static_cast<std::uint32_t>(m_output.size());
    if (isal_inflate(&state) != ISAL_DECOMP_OK) {
      throw DamagedData(entry.name + " is corrupt");
    }
    const std::size_t used = input.size() - state.avail_in;
    const std::size_t produced = m_output.size() - state.avail_out;
    if (used == 0 && produced == 0 && state.block_state != ISAL_BLOCK_FINISH) {
      throw DamagedData(entry.name + " is cut short");
    }
    m_source.consume(used);
    left -= sized ? used : 0;
    sink({m_output.data(), produced});
  }
  if (sized) {
    copy_stored({.compressed_size = left}, [](std::string_view /*padding*/) {});
    return;
  }
  // ISA-L reads ahead: the whole bytes left in its bit buffer belong to the next record.
  std::string unread;
  const auto bits = static_cast<unsigned>(std::max(state.read_in_length, 0));
  for (unsigned bit = bits % 8; bit < bits; bit += 8) {
    unread += static_cast<char>(state.read_in >> bit);
  }
  m_source.put_back(unread);
}

void ZipReader::read_descriptor(ZipEntry& entry) {
  std::string crc = m_source.read_exactly(4);
  if (crc == k_descriptor_mark) {
    crc = m_source.read_exactly(4);
  }
  entry.crc = little_endian<std::uint32_t>(crc, 0);
  const std::string sizes = m_source.read_exactly(entry.is_zip64 ? 16 : 8);
  entry.size = entry.is_zip64 ? little_endian<std::uint64_t>(sizes, 8)
                              : little_endian<std::uint32_t>(sizes, 4);
}

void ZipReader::read_member(ZipEntry& entry, const std::function<void(std::string_view)>& sink) {
  const bool sizes_follow = (entry.flags & k_sizes_follow) != 0;
  std::uint32_t crc = 0;
  std::uint64_t size = 0;
  const auto checking_sink = [&](std::string_view bytes) {
    crc = update_crc32(crc, bytes);
    size += bytes.size();
    if (!sizes_follow && size > entry.size) {
      throw DamagedData(entry.name + " is larger than its header says");
    }
    sink(bytes);
  };
  if ((entry.flags & k_encrypted) != 0 || (entry.method != 0 && entry.method != 8)) {
    throw DamagedData(entry.name + " is encrypted, or compressed by another method than deflate");
  }
  if (entry.method == 8) {
    inflate(entry, checking_sink);
  } else {
    copy_stored(entry, checking_sink);
  }
  if (sizes_follow) {
    read_descriptor(entry);
  }
  if (crc != entry.crc || size != entry.size) {
    throw DamagedData(entry.name + " fails its checksum");
  }
}

std::vector<ZipEntry> ZipReader::read_directory() {
  std::vector<ZipEntry> entries;
  std::string mark = m_source.read_exactly(4);
  for (; mark == k_directory_mark && entries.size() < k_most_members;
       mark = m_source.read_exactly(4)) {
    const std::string header = m_source.read_exactly(42);
    ZipEntry entry{.unix_mode = little_endian<std::uint16_t>(header, 36),
                   .offset = little_endian<std::uint32_t>(header, 38)};
    read_shared_fields(entry, std::string_view(header).substr(4), m_source);
    m_source.read_exactly(little_endian<std::uint16_t>(header, 28));  // The comment.
    entries.push_back(std::move(entry));
  }
  if (mark != k_end_mark && mark != k_end64_mark) {
    throw DamagedData("its directory is corrupt");
  }
  m_source.read_exactly(18);  // Even the shorter end record has this much.
  return entries;
}

std::uint64_t zip_directory_offset(std::string_view tail) {
  const std::size_t end = tail.rfind(k_end_mark);
  if (end == std::string_view::npos) {
    throw DamagedData("it is not a zip file, or it is cut short");
  }
  const std::uint64_t offset = little_endian<std::uint32_t>(tail, end + 16);
  const std::size_t end64 = tail.rfind(k_end64_mark, end);
  return offset == k_see_zip64 && end64 != std::string_view::npos
             ? little_endian<std::uint64_t>(tail, end64 + 48)
             : offset;
}

}  // namespace cudaci
