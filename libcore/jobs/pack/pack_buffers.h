// The allocator, on a user's own list of buffers.
#pragma once

#include <string>

#include "memory/allocator/allocator.h"
#include "memory/plan.h"

namespace circlet {

// Packs the buffers of a CSV file (see buffer_list.h) into one arena, without alignment.
Plan pack_buffers(const std::string& path, const SearchEffort& effort);

}  // namespace circlet
