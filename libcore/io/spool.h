// Temporary storage of any size.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/byte_source.h"

namespace circlet {

// Collects bytes in memory while they are few, and in a temporary file from then on.
class Spool {
 public:
  // `copy_of` is for messages.
  explicit Spool(std::string copy_of) : copy_of_(std::move(copy_of)) {}

  void append(std::span<const std::byte> bytes);
  template <class T>
  void append_value(const T& value) {
    append(std::as_bytes(std::span(&value, 1)));
  }
  Index size() const { return written_ + std::ssize(pending_); }

  // Everything that was appended. Call it once.
  std::shared_ptr<const ByteSource> finish();

 private:
  void flush();

  std::string copy_of_;
  std::vector<std::byte> pending_;
  std::unique_ptr<DataFile> file_;
  Index written_ = 0;
};

}  // namespace circlet
