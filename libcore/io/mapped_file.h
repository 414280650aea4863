// Input files, mapped into memory.
#pragma once

#include <string>

#include "base/bytes.h"

namespace circlet {

// The whole file, mapped and not copied. Throws Error.
Bytes map_file(const std::string& path);

// Lets the kernel take back the pages of mapped files that have been read, so that they leave the resident set.
// They are read again if touched.
void release_mapped_pages();

}  // namespace circlet
