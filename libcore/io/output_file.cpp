#include "io/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <random>
#include <utility>

#include "graph/diagnostic.h"

namespace circlet {
namespace {

namespace fs = std::filesystem;

// Follows links even to a file that does not exist yet. The caller's stat() has ruled out a loop.
std::string behind_links(fs::path path) {
  std::error_code error;
  while (fs::is_symlink(path, error)) path = path.parent_path() / fs::read_symlink(path, error);
  return path;
}

std::string directory_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

std::string temporary_name_beside(const std::string& path) {
  std::random_device random;
  return fmt::format("{}/.circlet-{:08x}{:08x}", directory_of(path), random(), random());
}

// Calls write(rest, bytes done) until all is written. Returns an errno, or 0.
template <class Write>
int write_all(std::span<const std::byte> bytes, Write write) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = write(bytes.subspan(done), done);
    if (count < 0 && errno != EINTR) return errno;
    if (count > 0) done += count;
  }
  return 0;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  std::signal(SIGXFSZ, SIG_IGN);  // so that a write past `ulimit -f` fails instead of killing the process

  struct stat status{};
  const bool exists = stat(path_.c_str(), &status) == 0;
  if (!exists && (errno != ENOENT || path_.empty())) fail_with(errno);
  if (exists && access(path_.c_str(), W_OK) != 0) fail_with(errno);

  if (exists && !S_ISREG(status.st_mode)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    target_ = behind_links(path_);
    open_beside_target();
  }
  if (descriptor_ < 0) fail_with(errno);
  if (exists && !target_.empty()) fchmod(descriptor_, status.st_mode & 0777);
}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : path_(std::move(other.path_)),
      target_(std::move(other.target_)),
      temporary_path_(std::exchange(other.temporary_path_, {})),
      descriptor_(std::exchange(other.descriptor_, -1)) {}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
}

// A file without a name vanishes however the process ends. NFS and FAT have no such files.
void OutputFile::open_beside_target() {
  descriptor_ = open(directory_of(target_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor_ >= 0 || errno != EOPNOTSUPP) return;
  temporary_path_ = temporary_name_beside(target_);
  descriptor_ = open(temporary_path_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
}

void OutputFile::fail_with(int error) const {
  fail(Code::Io, "cannot write '{}': {}", path_,
       error == ENOENT ? "its directory does not exist" : std::strerror(error));
}

void OutputFile::append(std::span<const std::byte> bytes) {
  const auto write_rest = [&](auto rest, std::size_t) { return write(descriptor_, rest.data(), rest.size()); };
  if (const int error = write_all(bytes, write_rest)) fail_with(error);
}

void OutputFile::write_at(std::uint64_t offset, std::span<const std::byte> bytes) const {
  const auto write_rest = [&](auto rest, std::size_t done) {
    return pwrite(descriptor_, rest.data(), rest.size(), offset + done);
  };
  if (const int error = write_all(bytes, write_rest)) fail_with(error);
}

void OutputFile::sync() const {
  if (!target_.empty() && fsync(descriptor_) != 0) fail_with(errno);
}

void OutputFile::commit() {
  if (target_.empty()) return;
  sync();
  if (temporary_path_.empty()) {
    // A link cannot replace a file, but a rename can.
    const std::string self = fmt::format("/proc/self/fd/{}", descriptor_);
    const std::string name = temporary_name_beside(target_);
    if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) fail_with(errno);
    temporary_path_ = name;
  }
  if (rename(temporary_path_.c_str(), target_.c_str()) != 0) fail_with(errno);
  temporary_path_.clear();
  // So that the new name outlasts a power cut. Some file systems refuse, and the file is in place all the same.
  if (const int directory = open(directory_of(target_).c_str(), O_RDONLY | O_CLOEXEC); directory >= 0) {
    fsync(directory);
    close(directory);
  }
}

}  // namespace circlet
