// What the data's samples are, for a model that is yet to get an input for them.
#pragma once

#include "data/files/data_request.h"

namespace circlet {

struct SampleForm {
  enum class Kind { Table, Arrays, Pictures, Clips, Logs };
  Kind kind = Kind::Arrays;
  // Of an input that suits them, with a batch of 1. Clips are [1,FRAMES,VALUES] and logs [1,ROWS,COLUMNS].
  Shape shape;
};

inline constexpr std::string_view usual_features = "log-mel";  // of clips, unless the request names others

// Looks at no more than a few hundred files. Large pictures are to be shrunk, and the longest clips cut.
// Throws at text, at pictures with boxes, keypoints or masks, and at data for several inputs.
SampleForm find_sample_form(const DataRequest& request);

}  // namespace circlet
