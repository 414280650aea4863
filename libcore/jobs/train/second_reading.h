// The progress of reading files that a run has read, and counted, before.
#pragma once

#include <utility>

#include "data/files/data_request.h"

namespace circlet {

// Leaves out the last call, at which the count is printed.
inline DecodeProgress for_second_reading(DecodeProgress progress) {
  return [progress = std::move(progress)](Index done, Index total) {
    if (progress && (done < total || total == 0)) progress(done, total);
  };
}

}  // namespace circlet
