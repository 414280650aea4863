// Between the caller's arrays and the .npy files that commands read and write.
#pragma once

#include <memory>
#include <string>

#include "base/bytes.h"
#include "circlet/circlet_c.h"
#include "io/byte_source.h"

namespace circlet::c_api {

// A header, and then the caller's elements where they are. Throws a usage error.
std::shared_ptr<const ByteSource> as_npy_file(const circlet_array& array);

class KeptArray {
 public:
  KeptArray(std::string name, const Bytes& npy_file);

  // Points into this.
  circlet_array view() const;

 private:
  std::string name_;
  std::int32_t type_ = CIRCLET_FLOAT32;
  Shape shape_;
  Bytes elements_;
};

}  // namespace circlet::c_api
