#include "base/formats/packed_text.hpp"

#include <openssl/evp.h>
#include <zstd.h>

#include "base/text/error.hpp"
#include "base/text/units.hpp"

namespace cudaci {
namespace {

const unsigned char* as_unsigned(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}
unsigned char* as_unsigned(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

}  // namespace

std::string pack_text(std::string_view text) {
  constexpr int level = 19;
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  packed.resize(
      ZSTD_compress2(context.get(), packed.data(), packed.size(), text.data(), text.size()));
  std::string word((packed.size() / 3 * 4) + 5, '\0');
  word.resize(static_cast<std::size_t>(
      EVP_EncodeBlock(as_unsigned(word), as_unsigned(packed), static_cast<int>(packed.size()))));
  return word;
}

std::string unpack_text(std::string_view word) {
  std::string packed(word.size(), '\0');
  const bool is_base64 =
      EVP_DecodeBlock(as_unsigned(packed), as_unsigned(word), static_cast<int>(word.size())) > 0;
  const std::size_t frame = ZSTD_findFrameCompressedSize(packed.data(), packed.size());
  const auto size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  if (!is_base64 || ZSTD_isError(frame) != 0 || size > 64 * k_mib) {
    throw DamagedData("it is cut short or changed");
  }
  std::string text(size, '\0');
  if (ZSTD_decompress(text.data(), text.size(), packed.data(), frame) != size) {
    throw DamagedData("it is corrupt");
  }
  return text;
}

}  // namespace cudaci
