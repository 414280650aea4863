// From picture files to an array of pixels.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "data/files/array.h"
#include "data/files/data_request.h"
#include "data/files/path_list.h"
#include "data/images/image_layout.h"
#include "data/images/picture_crop.h"

namespace circlet {

// The part of an image that is wanted. The crops of one picture follow each other. Called from several threads.
using CropOf = std::function<Crop(Index image)>;

// Decodes each image once, on the context's threads and processes, into layout.elements() numbers from 0 to 255 in a
// temporary file. They are UINT8, or FLOAT32 if `keeps_detail` and an image has 16 bits. The array is yet to get a name
// and a shape. Throws one Error that names every image which cannot be read.
Array decode_images(const PathList& paths, const ImageLayout& layout, bool keeps_detail, const DataContext& context,
                    const CropOf& crop_of = nullptr);

// What decode_images would name, by image. Each process looks at them all.
std::map<Index, Diagnostic> undecodable_images(const PathList& paths, const DataContext& context);

// The upright size that all readable images have; nothing if they differ. Reads only headers.
std::optional<ImageLayout> common_image_size(const PathList& paths);

}  // namespace circlet
