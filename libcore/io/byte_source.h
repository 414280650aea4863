// Bytes that are read by offset, from memory or from a file.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "base/bytes.h"
#include "base/shape.h"

namespace circlet {

// Bytes that can be read at any offset, from several threads at once and without allocating.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  virtual Index size() const = 0;
  // The range must lie within size(). Throws Error.
  virtual void read(Index offset, std::span<std::byte> out) const = 0;
  // Whether reads have lately had to wait, so that read_ahead() is worth its cost.
  virtual bool is_slow() const { return false; }
  // Says that the range will soon be read, and does not wait for it.
  virtual void read_ahead(Index /*offset*/, Index /*count*/) const {}
};

// A file read with pread, since mapped pages would count towards the resident set.
class DataFile final : public ByteSource {
 public:
  // Takes over the descriptor. Messages use `name`.
  DataFile(int descriptor, std::string name);
  DataFile(const DataFile&) = delete;
  DataFile& operator=(const DataFile&) = delete;
  ~DataFile() override;

  // An empty file in $TMPDIR that has no name, and so vanishes with the process.
  static std::unique_ptr<DataFile> temporary(const std::string& copy_of);

  Index size() const override;
  void read(Index offset, std::span<std::byte> out) const override;
  bool is_slow() const override { return reads_ahead_left_.load(std::memory_order_relaxed) > 0; }
  void read_ahead(Index offset, Index count) const override;
  void write(Index offset, std::span<const std::byte> bytes) const;

 private:
  int descriptor_;
  std::string name_;
  mutable std::atomic<int> reads_ahead_left_ = 0;
};

// The file's content. A gzipped file or a pipe is first unpacked into a temporary file.
std::shared_ptr<const ByteSource> open_bytes(const std::string& path);

std::shared_ptr<const ByteSource> in_memory(Bytes bytes);

// Up to `count` bytes from the start.
std::string first_bytes(const ByteSource& source, Index count);

// A pread costs about a microsecond, a tenth of what the smallest models spend on a sample.
inline constexpr Index largest_cached_bytes = Index{2} << 20;

// A copy in memory if the source is small, which saves a system call a sample; else the source itself.
std::shared_ptr<const ByteSource> cache_if_small(std::shared_ptr<const ByteSource> source);

// Likewise for a larger source whose samples are so small, as a table's rows are, that the call would cost more than
// training on them.
std::shared_ptr<const ByteSource> cache_if_narrow(std::shared_ptr<const ByteSource> source, Index samples);

}  // namespace circlet
