#include "io/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <random>
#include <utility>

#include "base/diagnostic.h"
#include "io/descriptors.h"
#include "io/memory_files.h"
#include "io/paths.h"

namespace circlet {
namespace {

std::string temporary_name_beside(const std::string& path) {
  std::random_device random;
  return fmt::format("{}/.circlet-{:08x}{:08x}", directory_of(path), random(), random());
}

// rename() would fail at these only after all the work.
void require_replaceable(const std::string& path, const std::string& target) {
  struct statx file{};
  struct stat directory{};
  if (statx(AT_FDCWD, target.c_str(), 0, STATX_UID, &file) != 0) return;
  if ((file.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0) {
    fail(Code::Io, "cannot write '{}': it is a mount point, which cannot be replaced whole; mount its folder instead",
         path);
  }
  if ((file.stx_attributes & STATX_ATTR_APPEND) != 0) fail(Code::Io, "cannot write '{}': it is append-only", path);
  const uid_t user = geteuid();
  if (stat(directory_of(target).c_str(), &directory) == 0 && (directory.st_mode & S_ISVTX) != 0 && user != 0 &&
      user != file.stx_uid && user != directory.st_uid) {
    fail(Code::Io, "cannot write '{}': it is another user's, in a folder where only its owner may replace it", path);
  }
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (const MemoryFiles* files = MemoryFiles::in_use()) descriptor_ = files->open_output(path_);
  if (descriptor_ >= 0) return;  // it is written directly, as a device is

  struct stat status{};
  const bool exists = stat(path_.c_str(), &status) == 0;
  if (!exists && (errno != ENOENT || path_.empty())) fail_with(errno);
  if (exists && access(path_.c_str(), W_OK) != 0) fail_with(errno);

  if (exists && !S_ISREG(status.st_mode)) {
    open_device();
  } else {
    target_ = behind_links(path_);
    require_replaceable(path_, target_);
    open_beside_target();
  }
  if (descriptor_ < 0) fail_with(errno);
  if (exists && !target_.empty()) fchmod(descriptor_, status.st_mode & 0777);
}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : path_(std::move(other.path_)),
      target_(std::move(other.target_)),
      temporary_path_(std::exchange(other.temporary_path_, {})),
      earlier_path_(std::exchange(other.earlier_path_, {})),
      is_new_(other.is_new_),
      descriptor_(std::exchange(other.descriptor_, -1)),
      pipe_(std::exchange(other.pipe_, -1)) {}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (pipe_ >= 0) close(pipe_);
  if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
}

// A file without a name vanishes however the process ends. NFS and FAT have no such files.
void OutputFile::open_beside_target() {
  descriptor_ = open(directory_of(target_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor_ >= 0 || errno != EOPNOTSUPP) return;
  temporary_path_ = temporary_name_beside(target_);
  descriptor_ = open(temporary_path_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
}

void OutputFile::open_device() {
  descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor_ < 0 || lseek(descriptor_, 0, SEEK_CUR) >= 0) return;
  const std::string folder = temporary_folder();
  pipe_ = std::exchange(descriptor_, open_nameless_file(folder));
  if (descriptor_ < 0) {
    const int error = errno;
    close(pipe_);
    fail(Code::Io, "cannot write the pipe '{}' by way of {}: {}; set TMPDIR", path_, folder, std::strerror(error));
  }
}

void OutputFile::send_to_pipe() const {
  std::vector<std::byte> block(64 << 10);
  const auto write_rest = [&](auto rest, std::size_t) { return write(pipe_, rest.data(), rest.size()); };
  for (off_t offset = 0;;) {
    const ssize_t count = pread(descriptor_, block.data(), block.size(), offset);
    if (count < 0) fail_with(errno);
    if (count == 0) return;
    if (const int error = write_all(std::span(block).first(count), write_rest)) fail_with(error);
    offset += count;
  }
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
  if (const int error = write_all_at(descriptor_, static_cast<off_t>(offset), bytes)) fail_with(error);
}

void OutputFile::sync() const {
  if (!target_.empty() && fsync(descriptor_) != 0) fail_with(errno);
}

void OutputFile::commit() {
  if (pipe_ >= 0) {
    send_to_pipe();
    close(std::exchange(pipe_, -1));  // its reader may wait for the end before it turns to another pipe
  }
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

// On a file system without hard links, the new file stays.
void OutputFile::commit_revocably() {
  if (target_.empty()) return commit();
  const std::string name = temporary_name_beside(target_);
  const int error = link(target_.c_str(), name.c_str()) == 0 ? 0 : errno;
  if (error == 0) earlier_path_ = name;
  commit();
  is_new_ = error == ENOENT;
}

void OutputFile::revoke() {
  if (is_new_) unlink(target_.c_str());
  if (!earlier_path_.empty() && rename(earlier_path_.c_str(), target_.c_str()) == 0) {
    unlink(earlier_path_.c_str());  // still there if the file was never replaced
  }
}

void OutputFile::commit_together(const std::vector<OutputFile*>& files, const std::function<void()>& announce) {
  for (const OutputFile* file : files) file->sync();
  try {
    for (OutputFile* file : files) file->commit_revocably();
    announce();
  } catch (...) {
    for (OutputFile* file : files) file->revoke();
    throw;
  }
  for (const OutputFile* file : files) {
    if (!file->earlier_path_.empty()) unlink(file->earlier_path_.c_str());
  }
}

}  // namespace circlet
