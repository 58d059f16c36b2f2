#include "compiler_cache/lookup/cache_entry.hpp"

#include "base/text/records.hpp"

namespace cudaci {
namespace {

/// The file ends with the entry's length, in this many digits.
constexpr std::size_t k_length_digits = 16;

}  // namespace

void CacheEntry::append_to(const fs::path& object) const {
  const std::string packed = pack_fields({record.pack(), pack_fields(earlier_input_lists)});
  const std::string length = std::to_string(packed.size());
  append_to_file(object, packed + std::string(k_length_digits - length.size(), '0') + length);
}

std::optional<CacheEntry> CacheEntry::take_from(const fs::path& file) {
  Strings fields;
  std::size_t object_size = 0;
  {
    const MappedFile mapped(file);
    const std::string_view bytes = mapped.bytes();
    const std::size_t end = bytes.size() - std::min(bytes.size(), k_length_digits);
    const auto length = parse_number(bytes.substr(end));
    if (!length || *length > end) {
      return std::nullopt;
    }
    object_size = end - *length;
    fields = unpack_list(bytes.substr(object_size, *length));
  }
  auto record = fields.size() == 2 ? CompileRecord::unpack(fields[0]) : std::nullopt;
  if (!record) {
    return std::nullopt;
  }
  fs::resize_file(file, object_size);
  return CacheEntry{.record = std::move(*record), .earlier_input_lists = unpack_list(fields[1])};
}

}  // namespace cudaci
