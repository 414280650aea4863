// What reading and writing a zip both hand to libzip.
#pragma once

#include <zip.h>

#include <span>
#include <vector>

#include "base/bytes.h"

namespace circlet {

class ZipError {
 public:
  ZipError() { zip_error_init(&error_); }
  ZipError(const ZipError&) = delete;
  ZipError& operator=(const ZipError&) = delete;
  ~ZipError() { zip_error_fini(&error_); }

  zip_error_t* get() { return &error_; }
  const char* cause() { return zip_error_strerror(&error_); }

 private:
  zip_error_t error_{};
};

// They point into the pieces. Empty ones are left out, since libzip crashes at a fragment of no bytes.
inline std::vector<zip_buffer_fragment_t> fragments_of(std::span<const Bytes> pieces) {
  std::vector<zip_buffer_fragment_t> fragments;
  for (const Bytes& piece : pieces) {
    if (piece.empty()) continue;
    fragments.push_back({reinterpret_cast<zip_uint8_t*>(const_cast<std::byte*>(piece.data())), piece.size()});
  }
  return fragments;
}

}  // namespace circlet
