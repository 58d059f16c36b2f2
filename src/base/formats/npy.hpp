#pragma once

#include "base/formats/element_type.hpp"
#include "base/os/files.hpp"

namespace cudaci {

using Shape = std::vector<std::uint64_t>;

/// The header of a NumPy .npy file.
struct NpyHeader {
  ElementType type;
  Shape shape;
  /// Where the elements start.
  std::size_t offset = 0;

  /// Reads versions 1 to 3, little-endian and in C order. Throws DamagedData.
  static NpyHeader parse(std::string_view start_of_file);
  std::string bytes() const;
  std::uint64_t count() const;
};

/// Reads a .npy file a block at a time.
class NpyReader {
 public:
  /// Throws DamagedData, also if the file is shorter or longer than its header says.
  explicit NpyReader(const fs::path& path);

  const NpyHeader& header() const { return m_header; }
  /// The bytes of `count` elements from `first`, valid until the next call.
  std::string_view read_bytes(std::uint64_t first, std::size_t count);
  template <class Number>
  void read(std::uint64_t first, std::span<Number> values) {
    m_header.type.decode(read_bytes(first, values.size()).data(), values);
  }

 private:
  fs::path m_path;
  Fd m_file;
  NpyHeader m_header;
  std::string m_buffer;
};

/// Writes a .npy file a block at a time. NumPy has no bf16, so that is widened to f32.
class NpyWriter {
 public:
  NpyWriter(fs::path path, ElementType type, const Shape& shape);

  /// Takes whole elements of the writer's type.
  void write_bytes(std::string_view bytes);

 private:
  fs::path m_path;
  Fd m_file;
  ElementType m_type;
};

/// "[3, 4]"
std::string shape_text(const Shape& shape);

}  // namespace cudaci
