#include "base/formats/npy.hpp"

#include <cerrno>
#include <numeric>

namespace cudaci {
namespace {

constexpr std::string_view k_magic = "\x93NUMPY";
constexpr std::size_t k_longest_header = 65536;

std::string_view value_of(std::string_view dictionary, const std::string& key) {
  if (!contains(dictionary, "'" + key + "'")) {
    throw DamagedData("its header lacks " + key);
  }
  return trim(after(after(dictionary, "'" + key + "'"), ":"));
}

ElementType read_type(std::string_view value) {
  const std::string_view code = before_any(after(value, "'"), "'");
  if (code == "|b1") {
    return {ElementType::Kind::unsigned_integer, 1};
  }
  const auto size = code.size() == 3 && starts_with_any(code, {"<", "|"})
                        ? parse_number(code.substr(2))
                        : std::nullopt;
  const auto type = size && value.starts_with('\'')
                        ? ElementType::parse(fmt::format("{}{}", code[1], *size * 8))
                        : std::nullopt;
  if (!type) {
    throw DamagedData("its elements are not little-endian integers or floats");
  }
  return *type;
}

Shape read_shape(std::string_view value) {
  constexpr long double most_elements = 1e15;
  if (!value.starts_with('(') || !contains(value, ")")) {
    throw DamagedData("its shape is malformed");
  }
  Shape shape;
  long double count = 1;
  for (const auto& text : split(before_any(value.substr(1), ")"), ",")) {
    const auto extent = parse_number(text);
    count *= static_cast<long double>(std::max<std::uint64_t>(extent.value_or(0), 1));
    if (!extent || count > most_elements) {
      throw DamagedData("its shape is malformed");
    }
    shape.push_back(*extent);
  }
  return shape;
}

}  // namespace

std::string shape_text(const Shape& shape) {
  Strings extents;
  for (const auto extent : shape) {
    extents.push_back(std::to_string(extent));
  }
  return "[" + join(extents, ", ") + "]";
}

NpyHeader NpyHeader::parse(std::string_view start) {
  constexpr std::size_t length_at = 8;
  if (!start.starts_with(k_magic) || start.size() < length_at + 4 || start[6] < 1 || start[6] > 3) {
    throw DamagedData("it is not a .npy file");
  }
  const std::size_t length_size = start[6] == 1 ? 2 : 4;
  std::size_t length = 0;
  for (std::size_t i = length_size; i-- > 0;) {
    length = length * 256 + static_cast<unsigned char>(start[length_at + i]);
  }
  if (length > start.size() - length_at - length_size) {
    throw DamagedData("its header is cut short");
  }
  const std::string dictionary =
      replace_all(start.substr(length_at + length_size, length), "\"", "'");
  NpyHeader header{read_type(value_of(dictionary, "descr")),
                   read_shape(value_of(dictionary, "shape")), length_at + length_size + length};
  const bool order_matters =
      std::ranges::count_if(header.shape, [](std::uint64_t extent) { return extent > 1; }) > 1;
  if (order_matters && !value_of(dictionary, "fortran_order").starts_with("False")) {
    throw DamagedData("it is in Fortran order; save numpy.ascontiguousarray(x)");
  }
  return header;
}

std::string NpyHeader::bytes() const {
  constexpr std::size_t alignment = 64;
  constexpr std::size_t before_text = 10;
  std::string extents;
  for (const auto extent : shape) {
    extents += std::to_string(extent) + ",";
  }
  std::string text = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}), }}",
                                 type.size == 1 ? '|' : '<', type.name()[0], type.size, extents);
  text.append(alignment - 1 - (before_text + text.size()) % alignment, ' ').append("\n");
  return std::string(k_magic) + '\1' + '\0' + static_cast<char>(text.size() % 256) +
         static_cast<char>(text.size() / 256) + text;
}

std::uint64_t NpyHeader::count() const {
  return std::accumulate(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies{});
}

NpyReader::NpyReader(const fs::path& path) : m_path(path) {
  if (!is_file(path)) {
    throw DamagedData("there is no such file");
  }
  m_file = Fd::for_reading(path);
  m_header = NpyHeader::parse(read_file_start(path, k_longest_header));
  const std::uint64_t size = m_header.offset + m_header.count() * m_header.type.size;
  if (fs::file_size(path) != size) {
    throw DamagedData(
        fmt::format("it has {} bytes, and its header promises {}", fs::file_size(path), size));
  }
}

std::string_view NpyReader::read_bytes(std::uint64_t first, std::size_t count) {
  m_buffer.resize(count * m_header.type.size);
  if (!m_file.read_at(m_header.offset + (first * m_header.type.size), m_buffer)) {
    throw file_error("read", m_path, EIO);
  }
  return m_buffer;
}

NpyWriter::NpyWriter(fs::path path, ElementType type, const Shape& shape)
    : m_path(std::move(path)), m_type(type) {
  make_folders(m_path.parent_path());
  write_file(
      m_path,
      NpyHeader{type.kind == ElementType::Kind::brain_float ? ElementType() : type, shape}.bytes());
  m_file = Fd::for_appending(m_path);
}

void NpyWriter::write_bytes(std::string_view bytes) {
  std::string widened;
  if (m_type.kind == ElementType::Kind::brain_float) {
    // A bf16 is the upper half of an f32.
    for (std::size_t i = 0; i < bytes.size(); i += 2) {
      widened.append(2, '\0').append(bytes.substr(i, 2));
    }
    bytes = widened;
  }
  if (!write_all(m_file.get(), bytes)) {
    throw file_error("write", m_path, errno);
  }
}

}  // namespace cudaci
