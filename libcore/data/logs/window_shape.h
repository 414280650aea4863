// How a window of a log lies in a model's input: [1,ROWS,COLUMNS], with any axes of 1, or flat.
#pragma once

#include <optional>
#include <string>

#include "format/metadata/data_record.h"
#include "model/port.h"

namespace circlet {

// The rows that a sample's shape shows; nothing if it is flat.
std::optional<Index> rows_in_shape(const Shape& sample);

// The window that was asked for, or else the one that the input leaves no doubt about. `columns` is how many were
// named, or 0. Throws, naming `source`, unless it fills the input.
LogWindow window_for(const std::string& source, const Port& input, Index samples_per_run,
                     const std::optional<LogWindow>& asked, Index columns);

// The input as [samples_per_run,ROWS,COLUMNS], so that preprocessing runs over the columns. It stays as it is without
// a window that fills it.
Port with_columns_last(Port input, Index samples_per_run, const std::optional<LogWindow>& window);

}  // namespace circlet
