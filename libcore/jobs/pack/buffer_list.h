// MiniMalloc's CSV: a row a buffer, under the header id,lower,upper,size. `upper` is the first step after its life.
#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "memory/plan.h"

namespace circlet {

// The columns may come in any order and case, among others and below a title. The offsets are left at 0. Throws Error,
// which names `path`.
std::vector<PlannedBuffer> read_buffer_list(const std::string& path, const Bytes& contents);

}  // namespace circlet
