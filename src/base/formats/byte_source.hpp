#pragma once

#include "base/text/error.hpp"

namespace cudaci {

/// Bytes that are read in order, without being copied.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// The next bytes, valid until all of them are consumed and it is called again.
  /// Empty only at the end.
  std::string_view peek() {
    if (m_current.empty()) {
      m_current = m_held_back.empty() ? next_block() : std::exchange(m_held_back, {});
    }
    return m_current;
  }

  void consume(std::size_t count) { m_current.remove_prefix(count); }

  std::string read_exactly(std::size_t count) {
    std::string bytes;
    while (bytes.size() < count) {
      const std::string_view part = peek().substr(0, count - bytes.size());
      if (part.empty()) {
        throw DamagedData("it is cut short");
      }
      bytes += part;
      consume(part.size());
    }
    return bytes;
  }

  /// Makes a few bytes that were consumed come next again.
  void put_back(std::string bytes) {
    if (m_held_back.empty() &&
        m_current.data() != m_returned.data() + m_returned.size() - m_current.size()) {
      m_held_back = m_current;
    } else {
      bytes += m_current;
    }
    m_returned = std::move(bytes);
    m_current = m_returned;
  }

  void skip_to_end() {
    while (!peek().empty()) {
      consume(m_current.size());
    }
  }

 protected:
  /// The next block, valid until the next call; empty at the end.
  virtual std::string_view next_block() = 0;

 private:
  std::string_view m_current;
  /// The rest of the block, while bytes that were put back are being read.
  std::string_view m_held_back;
  std::string m_returned;
};

/// The next `size` bytes of another source.
class LimitedSource : public ByteSource {
 public:
  LimitedSource(ByteSource& whole, std::uint64_t size) : m_whole(whole), m_left(size) {}

 protected:
  std::string_view next_block() override {
    const std::string_view block = m_left == 0 ? "" : m_whole.peek().substr(0, m_left);
    m_whole.consume(block.size());
    m_left -= block.size();
    return block;
  }

 private:
  ByteSource& m_whole;
  std::uint64_t m_left;
};

class MemorySource : public ByteSource {
 public:
  /// Hands out `bytes`, which must outlive it, in blocks of at most `block_size`.
  explicit MemorySource(std::string_view bytes, std::size_t block_size = std::size_t{1} << 20U)
      : m_rest(bytes), m_block_size(block_size) {}

 protected:
  std::string_view next_block() override {
    const std::string_view block = m_rest.substr(0, m_block_size);
    m_rest.remove_prefix(block.size());
    return block;
  }

 private:
  std::string_view m_rest;
  std::size_t m_block_size;
};

}  // namespace cudaci
