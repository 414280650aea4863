// The answers that find_sample_form() gets from the sources.
#pragma once

#include "data/files/sample_folder.h"
#include "data/sample_form.h"
#include "data/sources/source.h"

namespace circlet {

SampleForm array_files_form(const GivenData& given);
SampleForm logs_form(const GivenData& given);
SampleForm media_form(const GivenData& given);
SampleForm npz_form(const GivenData& given);
SampleForm table_form(const GivenData& given);

// With its samples along axis 0.
SampleForm form_of_array(const Array& array);
// Of pictures or clips.
SampleForm form_of_files(const GivenData& given, SampleKind kind, const PathList& paths);

}  // namespace circlet
