// A list of plain structs whose memory does not grow with its length.
#pragma once

#include <memory>
#include <span>

#include "io/spool.h"

namespace circlet {

// Safe from several threads at once, and allocates nothing.
template <class T>
class Records {
 public:
  Records() = default;
  explicit Records(std::shared_ptr<const ByteSource> bytes)
      : bytes_(std::move(bytes)), size_(bytes_->size() / Index{sizeof(T)}) {}
  explicit Records(Spool& spool) : Records(spool.finish()) {}

  Index size() const { return size_; }
  void read(Index first, std::span<T> out) const {
    if (!out.empty()) bytes_->read(first * Index{sizeof(T)}, std::as_writable_bytes(out));
  }
  T operator[](Index number) const {
    T record{};
    read(number, std::span(&record, 1));
    return record;
  }

 private:
  std::shared_ptr<const ByteSource> bytes_;
  Index size_ = 0;
};

}  // namespace circlet
