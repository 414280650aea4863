#pragma once

#include <memory>
#include <optional>

#include "data/data_request.h"
#include "data/images/image_layout.h"
#include "data/path_list.h"

namespace circlet {

// Decodes each image once, on the context's threads, into layout.elements() bytes of a temporary file. Throws one
// Error that names every image which cannot be read.
std::shared_ptr<const ByteSource> decode_images(const PathList& paths, const ImageLayout& layout,
                                                const DataContext& context);

// The upright size that all readable images have; nothing if they differ. Reads only headers.
std::optional<ImageLayout> common_image_size(const PathList& paths);

}  // namespace circlet
