#include "io/byte_source.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <set>
#include <vector>

#include "base/diagnostic.h"
#include "base/stopwatch.h"
#include "io/descriptors.h"
#include "io/memory_files.h"

namespace circlet {
namespace {

constexpr int unpacking_chunk_bytes = 1 << 18;

// A read that takes longer than this may have been interrupted, but two in a row did not come from the page cache.
// Reading ahead hides whether later ones would have, so it stops now and then to find out.
constexpr double most_cached_seconds = 40e-6, most_cached_seconds_a_byte = 0.5e-9;
constexpr int after_one_slow_read = -1, reads_ahead_after_wait = 1 << 13;
constexpr Index most_advised_bytes = 1 << 17;  // Linux cuts advice off at a device's window, which may be as small

class MemoryBytes final : public ByteSource {
 public:
  explicit MemoryBytes(Bytes bytes) : bytes_(std::move(bytes)) {}

  Index size() const override { return std::ssize(bytes_); }
  void read(Index offset, std::span<std::byte> out) const override {
    std::copy_n(bytes_.data() + offset, out.size(), out.begin());
  }

 private:
  Bytes bytes_;
};

std::shared_ptr<const ByteSource> copy_in_memory(const ByteSource& source) {
  std::vector<std::byte> bytes(source.size());
  source.read(0, bytes);
  return in_memory(Bytes(std::move(bytes)));
}

bool is_gzipped(const ByteSource& source) {
  constexpr std::array magic{std::byte{0x1f}, std::byte{0x8b}, std::byte{Z_DEFLATED}};
  std::array<std::byte, magic.size()> start{};
  if (source.size() >= std::ssize(start)) source.read(0, start);
  return start == magic;
}

// zlib passes on what is not compressed as it is.
std::unique_ptr<DataFile> unpack(int descriptor, const std::string& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> packed(gzdopen(dup(descriptor), "rb"), gzclose);
  if (!packed) fail(Code::Io, "cannot read {}: {}", path, std::strerror(errno));
  auto copy = DataFile::temporary(path);
  std::vector<std::byte> chunk(unpacking_chunk_bytes);
  Index offset = 0;
  int status = Z_OK;
  while (status == Z_OK) {
    const int count = gzread(packed.get(), chunk.data(), chunk.size());
    gzerror(packed.get(), &status);  // after every read, since zlib 1.3.2 forgets an early end at the next one
    if (count <= 0) break;
    copy->write(offset, std::span(chunk).first(count));
    offset += count;
  }
  if (status == Z_ERRNO) fail(Code::Io, "cannot read {}: {}", path, std::strerror(errno));
  if (status != Z_OK) {
    fail(Code::BadData, "{}: the gzip stream is {}", path, status == Z_BUF_ERROR ? "cut short" : "damaged");
  }
  return copy;
}

// Opening a named pipe waits for a writer, who will not come again for a job that has read it already.
int open_for_reading(const std::string& path) {
  thread_local std::set<std::pair<dev_t, ino_t>> opened_pipes;
  struct stat status{};
  const bool is_reopened_pipe = stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode) &&
                                !opened_pipes.emplace(status.st_dev, status.st_ino).second;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | (is_reopened_pipe ? O_NONBLOCK : 0));
  if (descriptor < 0) fail(Code::Io, "cannot open {}: {}", path, std::strerror(errno));
  if (is_reopened_pipe) fcntl(descriptor, F_SETFL, 0);
  return descriptor;
}

}  // namespace

DataFile::DataFile(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}

DataFile::~DataFile() { close(descriptor_); }

std::unique_ptr<DataFile> DataFile::temporary(const std::string& copy_of) {
  const std::string folder = temporary_folder();
  std::string name = fmt::format("a temporary copy of {} in {} (TMPDIR)", copy_of, folder);
  const int descriptor = open_nameless_file(folder);
  if (descriptor < 0) fail(Code::Io, "cannot create {}: {}", name, std::strerror(errno));
  return std::make_unique<DataFile>(descriptor, std::move(name));
}

Index DataFile::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail(Code::Io, "cannot read {}: {}", name_, std::strerror(errno));
  return status.st_size;
}

void DataFile::read(Index offset, std::span<std::byte> out) const {
  const Stopwatch watch;
  const double limit = most_cached_seconds + most_cached_seconds_a_byte * static_cast<double>(out.size());
  while (!out.empty()) {
    const ssize_t count = pread(descriptor_, out.data(), out.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail(Code::Io, "cannot read {}: {}", name_, std::strerror(errno));
    if (count == 0) fail(Code::Io, "cannot read {}: it became shorter while in use", name_);
    offset += count;
    out = out.subspan(count);
  }
  const int left = reads_ahead_left_.load(std::memory_order_relaxed);
  if (watch.seconds() > limit) {
    reads_ahead_left_.store(left == 0 ? after_one_slow_read : reads_ahead_after_wait, std::memory_order_relaxed);
  } else if (left < 0) {
    reads_ahead_left_.store(0, std::memory_order_relaxed);
  }
}

void DataFile::read_ahead(Index offset, Index count) const {
  if (!is_slow()) return;
  reads_ahead_left_.fetch_sub(1, std::memory_order_relaxed);
  for (Index done = 0; done < count; done += most_advised_bytes) {
    posix_fadvise(descriptor_, offset + done, std::min(most_advised_bytes, count - done), POSIX_FADV_WILLNEED);
  }
}

void DataFile::write(Index offset, std::span<const std::byte> bytes) const {
  if (const int error = write_all_at(descriptor_, offset, bytes)) {
    fail(Code::Io, "cannot write {}: {}", name_, std::strerror(error));
  }
}

std::shared_ptr<const ByteSource> open_bytes(const std::string& path) {
  if (const MemoryFiles* files = MemoryFiles::in_use(); files && files->sources.contains(path)) {
    return files->sources.at(path);
  }
  const int descriptor = open_for_reading(path);
  auto file = std::make_unique<DataFile>(descriptor, path);
  struct stat status{};
  fstat(descriptor, &status);
  if (S_ISDIR(status.st_mode))
    fail(Code::BadData, "{}: expected a file, found a folder; give a folder of images to @data", path);
  if (S_ISCHR(status.st_mode)) fail(Code::BadData, "{}: expected a file, found a device", path);
  if (!S_ISREG(status.st_mode) || is_gzipped(*file)) file = unpack(descriptor, path);
  if (S_ISFIFO(status.st_mode) && file->size() == 0) {
    fail(Code::BadData,
         "{}: found nothing in the pipe. It can be read only once, and making a new model or head reads it twice; save "
         "its content as a file",
         path);
  }
  return cache_if_small(std::move(file));
}

std::string first_bytes(const ByteSource& source, Index count) {
  std::string text(std::min(count, source.size()), '\0');
  source.read(0, std::as_writable_bytes(std::span(text)));
  return text;
}

std::shared_ptr<const ByteSource> cache_if_small(std::shared_ptr<const ByteSource> source) {
  return source->size() > largest_cached_bytes ? std::move(source) : copy_in_memory(*source);
}

std::shared_ptr<const ByteSource> cache_if_narrow(std::shared_ptr<const ByteSource> source, Index samples) {
  constexpr Index most_sample_bytes = 256, most_bytes = Index{64} << 20;
  const Index size = source->size();
  const bool pays = size > largest_cached_bytes && size <= std::min(most_bytes, samples * most_sample_bytes);
  return pays ? copy_in_memory(*source) : std::move(source);
}

std::shared_ptr<const ByteSource> in_memory(Bytes bytes) { return std::make_shared<MemoryBytes>(std::move(bytes)); }

}  // namespace circlet
