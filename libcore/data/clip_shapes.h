// How clips line up with a model's input.
#pragma once

#include "data/files/path_list.h"
#include "data/sound/clip_format.h"
#include "format/metadata/data_record.h"
#include "model/port.h"

namespace circlet {

// Throws unless frames fill a sample of the input in time order. `source` is for messages. `is_rescaled` says that
// preprocessing comes between the two.
ClipFormat fit_clips(const std::string& source, const SignalSettings& signals, const Port& input, Index batch,
                     bool is_rescaled);

// Of an input that leaves its length open, even as its only axis.
bool has_open_length(const Port& input);
// The shape that then holds the longest of the clips.
Shape shape_for_clips(const SignalSettings& signals, const Port& input, const PathList& paths);

}  // namespace circlet
