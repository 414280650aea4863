// What several sources share in answering find_sample_form().
#pragma once

#include "data/files/sample_folder.h"
#include "data/sample_form.h"
#include "data/sources/source.h"

namespace circlet {

// With its samples along axis 0.
SampleForm form_of_array(const Array& array);
// Of pictures or clips.
SampleForm form_of_files(const GivenData& given, SampleKind kind, const PathList& paths);

}  // namespace circlet
