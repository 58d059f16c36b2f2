#include "verify/changes/code_image.hpp"

#include <lz4.h>
#include <zstd.h>

#include "base/text/error.hpp"
#include "base/text/units.hpp"
#include "verify/changes/cubin.hpp"

namespace cudaci {
namespace {

struct ImageHeader {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t padded_size;
  std::uint32_t packed_size;
  std::array<std::uint32_t, 2> unused;
  std::uint32_t target;
  std::uint64_t name;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t unpacked_size;

  bool has(std::uint64_t flag) const { return (flags & flag) != 0; }
};

constexpr std::uint16_t k_ptx_kind = 1;

CodeImage image_behind(const ImageHeader& header, std::string_view rest) {
  const bool is_ptx = header.kind == k_ptx_kind;
  constexpr std::uint64_t lz4 = 0x2000;
  constexpr std::uint64_t zstd = 0x8000;
  constexpr std::uint64_t exact = 0x100000;
  constexpr std::uint64_t family = 0x200000;
  CodeImage image{fmt::format("{}_{}{}{}", is_ptx ? "compute" : "sm", header.target,
                              header.has(exact) ? "a" : "", header.has(family) ? "f" : ""),
                  elf::slice(rest, header.header_size, header.padded_size)};
  if (header.has(lz4 | zstd)) {
    image.packing = header.has(zstd) ? CodeImage::Packing::zstd : CodeImage::Packing::lz4;
    image.stored = image.stored.substr(0, header.packed_size);
    image.size = header.unpacked_size;
  }
  return image;
}

}  // namespace

std::string_view CodeImage::unpack(std::string& buffer) const {
  if (packing == Packing::none) {
    return stored;
  }
  if (size > k_gib || stored.size() > k_gib) {
    throw DamagedData("its code for " + arch + " is larger than 1 GiB");
  }
  buffer.resize(size);
  const std::size_t made = packing == Packing::zstd
                               ? ZSTD_decompress(buffer.data(), size, stored.data(), stored.size())
                               : static_cast<std::size_t>(LZ4_decompress_safe(
                                     stored.data(), buffer.data(), static_cast<int>(stored.size()),
                                     static_cast<int>(size)));
  if (made > size) {
    throw DamagedData("its compressed code for " + arch + " is corrupt");
  }
  return std::string_view(buffer).substr(0, made);
}

std::vector<CodeImage> images_in(std::string_view bytes) {
  if (bytes.starts_with(ELFMAG)) {
    return {{"sm_" + Cubin(bytes).target().text(), bytes}};
  }
  if (!bytes.starts_with("\x50\xED\x55\xBA")) {
    return {{fmt::format("compute_{}", leading_identifier(after(bytes, ".target sm_"))), bytes}};
  }

  constexpr std::uint16_t cubin = 2;
  std::vector<CodeImage> images;
  std::set<std::string> assembled;
  for (std::string_view rest = elf::slice(bytes, 16); rest.size() >= sizeof(ImageHeader);) {
    const auto header = elf::record_at<ImageHeader>(rest, 0);
    if (header.header_size < sizeof header) {
      break;
    }
    if (header.kind == k_ptx_kind || header.kind == cubin) {
      images.push_back(image_behind(header, rest));
    }
    if (header.kind == cubin) {
      assembled.insert(replace_all(images.back().arch, "sm_", "compute_"));
    }
    rest = elf::slice(elf::slice(rest, header.header_size), header.padded_size);
  }
  std::erase_if(images, [&](const CodeImage& image) { return assembled.contains(image.arch); });
  return images;
}

}  // namespace cudaci
