// Matches one file to one port. Each function throws Error where they do not fit.
#pragma once

#include "data/files/array_file.h"
#include "data/target.h"

namespace circlet {

void require_numbers(const std::string& path, const Port& port);

// A raw file is taken as samples of the port's own type, and a table's rows get the port's shape.
Array input_array(const ArrayFile& file, const Port& port, Index samples_per_run);

Column input_column(const Array& array, const Port& port, Index samples_per_run);

// Labels or values, whichever gives `samples` samples; failing that, whichever fits the output at all.
Target target_column(const ArrayFile& file, const Port& port, Index samples_per_run, Index samples);

}  // namespace circlet
