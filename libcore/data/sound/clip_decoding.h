// From sound files to the frames of a model's input.
#pragma once

#include "data/files/data_request.h"
#include "data/files/path_list.h"
#include "data/sound/clip_format.h"

namespace circlet {

// Decodes each clip once, on the context's threads and processes, cut or padded with silence to the format's length.
// Gives format.values() floats a clip. Throws one Error that names every clip which cannot be read.
std::shared_ptr<const ByteSource> decode_clips(const PathList& paths, const ClipFormat& format,
                                               const DataContext& context);

}  // namespace circlet
