// Text that Windows saved as UTF-16.
#pragma once

#include <memory>
#include <string>

#include "io/byte_source.h"

namespace circlet {

// The same bytes, unless they are marked as UTF-16. Throws Error, which names `path`.
std::shared_ptr<const ByteSource> as_utf8(std::shared_ptr<const ByteSource> bytes, const std::string& path);

// In UTF-8, without a byte order mark.
std::string text_in(std::shared_ptr<const ByteSource> bytes, const std::string& path);

}  // namespace circlet
