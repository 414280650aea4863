// Matches one file to one port. Each function throws Error where they do not fit.
#pragma once

#include "data/array_file.h"
#include "data/target.h"

namespace circlet {

// A raw file is taken as samples of the port's own type.
Array input_array(const std::string& path, const Port& port, Index samples_per_run);

Column input_column(const Array& array, const Port& port, Index samples_per_run);

// Labels or values, whichever gives `samples` samples; failing that, whichever fits the output at all.
Target target_column(const std::string& path, const Port& port, Index samples_per_run, Index samples);

}  // namespace circlet
