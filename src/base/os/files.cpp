#include "base/os/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <mutex>

namespace cudaci {
namespace {

std::optional<std::string> read_up_to(const fs::path& path, std::size_t limit) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) {
    return std::nullopt;
  }
  // Files under /proc report no size, so the size is only a first guess.
  std::string bytes(std::min(static_cast<std::size_t>(status.st_size) + 4096, limit), '\0');
  std::size_t filled = 0;
  while (filled < limit) {
    if (filled == bytes.size()) {
      bytes.resize(std::min(2 * filled, limit));
    }
    const ssize_t count = ::read(file.get(), &bytes[filled], bytes.size() - filled);
    if (count < 0 && errno != EINTR) {
      return std::nullopt;
    }
    if (count == 0) {
      break;
    }
    filled += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  }
  bytes.resize(filled);
  return bytes;
}

void write_with_flags(const fs::path& path, std::string_view bytes, int flags, mode_t mode) {
  const Fd file = Fd::open(path, O_WRONLY | O_CREAT | flags, mode);
  if (!write_all(file.get(), bytes)) {
    throw file_error("write", path, errno);
  }
}

/// Those under TMPDIR.
struct TemporaryFolders {
  std::mutex mutex;
  std::set<fs::path> paths;
};

TemporaryFolders& temporary_folders() {
  static TemporaryFolders folders;
  return folders;
}

}  // namespace

Error file_error(std::string_view action, const fs::path& path, int error_number) {
  std::string hint;
  const bool is_full = error_number == ENOSPC || error_number == EDQUOT;
  if (is_full) {
    hint = "the disk is full: free some space, or choose a folder on another disk";
  } else if (error_number == EACCES || error_number == EROFS || error_number == EPERM) {
    hint = "check the permissions, or choose another folder";
  }
  return unavailable("cannot " + std::string(action) + " " + path.string() + ": " +
                         std::generic_category().message(error_number),
                     hint)
      .because(is_full ? Cause::disk_full : Cause::other);
}

Fd::~Fd() {
  if (m_fd >= 0) {
    ::close(m_fd);
  }
}

Fd Fd::open(const fs::path& path, int flags, mode_t mode) {
  Fd file(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file) {
    throw file_error("open", path, errno);
  }
  return file;
}

Fd Fd::for_reading(const fs::path& path) { return open(path, O_RDONLY); }
Fd Fd::for_appending(const fs::path& path) { return open(path, O_WRONLY | O_CREAT | O_APPEND); }

Fd Fd::for_updating(const fs::path& path) {
  return Fd(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644));
}

bool Fd::read_at(std::uint64_t offset, std::string& bytes) const {
  return ::pread(m_fd, bytes.data(), bytes.size(), static_cast<off_t>(offset)) == std::ssize(bytes);
}

bool Fd::write_at(std::uint64_t offset, std::string_view bytes) const {
  return ::pwrite(m_fd, bytes.data(), bytes.size(), static_cast<off_t>(offset)) ==
         std::ssize(bytes);
}

MappedFile::MappedFile(const fs::path& path) {
  const Fd file = Fd::open(path, O_RDONLY);
  struct stat status{};
  if (::fstat(file.get(), &status) != 0) {
    throw file_error("read", path, errno);
  }
  if (status.st_size == 0) {
    return;
  }
  m_size = static_cast<std::size_t>(status.st_size);
  m_data = ::mmap(nullptr, m_size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (m_data == MAP_FAILED) {
    throw file_error("read", path, errno);
  }
}

MappedFile::~MappedFile() {
  if (m_data != nullptr) {
    ::munmap(m_data, m_size);
  }
}

TemporaryFolder::TemporaryFolder() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  std::string name = (error ? "/tmp" : fs::absolute(parent)) / "cuda-ci-XXXXXX";
  const std::scoped_lock lock(temporary_folders().mutex);
  if (::mkdtemp(name.data()) == nullptr) {
    throw file_error("create", name, errno);
  }
  m_path = name;
  temporary_folders().paths.insert(m_path);
}

TemporaryFolder::TemporaryFolder(fs::path path) : m_path(std::move(path)) {
  remove_tree(m_path);
  make_folders(m_path);
}

TemporaryFolder::~TemporaryFolder() {
  remove_tree(m_path);
  const std::scoped_lock lock(temporary_folders().mutex);
  temporary_folders().paths.erase(m_path);
}

void TemporaryFolder::remove_all_before_exit() {
  temporary_folders().mutex.lock();
  for (const auto& path : temporary_folders().paths) {
    // Another thread may be writing into it, but knows it only by its old name.
    const fs::path moved = path.string() + "-gone";
    remove_tree(::rename(path.c_str(), moved.c_str()) == 0 ? moved : path);
  }
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) {
      return false;
    }
    bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
  return true;
}

std::optional<std::string> read_file_if_present(const fs::path& path) {
  return read_up_to(path, std::numeric_limits<std::size_t>::max());
}

std::string read_file(const fs::path& path) {
  auto bytes = read_file_if_present(path);
  if (!bytes) {
    throw file_error("read", path, errno);
  }
  return std::move(*bytes);
}

std::string read_file_start(const fs::path& path, std::size_t count) {
  return read_up_to(path, count).value_or("");
}

void read_blocks_from(const fs::path& path, std::uint64_t offset,
                      const std::function<bool(std::string_view)>& visit) {
  const Fd file = Fd::open(path, O_RDONLY);
  constexpr std::size_t block_size = std::size_t{256} * 1024;
  const auto block = std::make_unique_for_overwrite<std::array<char, block_size>>();
  while (true) {
    const ssize_t count =
        ::pread(file.get(), block->data(), block_size, static_cast<off_t>(offset));
    if (count < 0) {
      throw file_error("read", path, errno);
    }
    if (count == 0 || !visit({block->data(), static_cast<std::size_t>(count)})) {
      return;
    }
    offset += static_cast<std::uint64_t>(count);
  }
}

void read_in_blocks(const fs::path& path, const std::function<void(std::string_view)>& visit) {
  read_blocks_from(path, 0, [&](std::string_view block) {
    visit(block);
    return true;
  });
}

bool file_contains(const fs::path& path, std::string_view text) {
  const MappedFile file(path);
  return !file.bytes().empty() &&
         ::memmem(file.bytes().data(), file.bytes().size(), text.data(), text.size()) != nullptr;
}

void write_file(const fs::path& path, std::string_view bytes, mode_t mode) {
  write_with_flags(path, bytes, O_TRUNC, mode);
}

void append_to_file(const fs::path& path, std::string_view bytes) {
  write_with_flags(path, bytes, O_APPEND, 0644);
}

void replace_file(const fs::path& path, std::string_view bytes, mode_t mode) {
  // What a link or a device such as /dev/stdout stands for is written to, and it stays itself.
  if (is_present(path) && !is_file(path)) {
    return write_file(path, bytes, mode);
  }
  if (is_link(path) && is_file(path)) {
    return is_within(path, "/dev") ? append_to_file(path, bytes)
                                   : replace_file(fs::canonical(path), bytes, mode);
  }
  make_folders(path.parent_path());
  const fs::path draft = path.string() + ".draft-" + std::to_string(::getpid());
  try {
    write_file(draft, bytes, mode);
    if (::rename(draft.c_str(), path.c_str()) != 0) {
      throw file_error("write", path, errno);
    }
  } catch (const Error&) {
    remove_tree(draft);
    throw;
  }
}

void touch(const fs::path& path) { ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

void make_folders(const fs::path& path) {
  std::error_code error;
  if (!path.empty()) {
    fs::create_directories(path, error);
  }
  if (error) {
    throw file_error("create", path, error.value());
  }
}

void make_symlink(const fs::path& target, const fs::path& link) {
  if (::symlink(target.c_str(), link.c_str()) != 0) {
    throw file_error("create", link, errno);
  }
}

void link_or_copy(const fs::path& from, const fs::path& to) {
  if (::link(from.c_str(), to.c_str()) == 0) {
    return;
  }
  std::error_code error;
  fs::copy(from, to, fs::copy_options::copy_symlinks, error);
  if (error) {
    throw file_error("create", to, error.value());
  }
}

void move_file(const fs::path& from, const fs::path& to) {
  if (::rename(from.c_str(), to.c_str()) == 0) {
    return;
  }
  std::error_code error;
  fs::remove(to, error);
  fs::copy_file(from, to, error);
  if (error) {
    throw file_error("write", to, error.value());
  }
  fs::remove(from, error);
}

void remove_tree(const fs::path& path) noexcept {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

bool is_present(const fs::path& path) { return ::access(path.c_str(), F_OK) == 0; }

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool is_link(const fs::path& path) {
  std::error_code ignored;
  return fs::is_symlink(path, ignored);
}

bool is_readable(const fs::path& path) { return ::access(path.c_str(), R_OK) == 0; }

bool is_writable(const fs::path& path) { return ::access(path.c_str(), W_OK) == 0; }

bool is_executable(const fs::path& path) {
  return is_file(path) && ::access(path.c_str(), X_OK) == 0;
}

fs::path real_path(const fs::path& path) {
  std::error_code error;
  const fs::path result = fs::weakly_canonical(path, error);
  return error ? path : result;
}

Paths list_folder(const fs::path& folder) {
  Paths entries;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    entries.push_back(entry.path());
  }
  std::ranges::sort(entries, {}, &fs::path::native);
  return entries;
}

Paths list_tree(const fs::path& folder) {
  Paths entries;
  std::error_code ignored;
  const auto options = fs::directory_options::skip_permission_denied;
  for (const auto& entry : fs::recursive_directory_iterator(folder, options, ignored)) {
    if (entry.is_symlink(ignored) || !entry.is_directory(ignored)) {
      entries.push_back(entry.path());
    }
  }
  std::ranges::sort(entries, {}, &fs::path::native);
  return entries;
}

fs::path own_executable() { return fs::read_symlink("/proc/self/exe"); }

}  // namespace cudaci
