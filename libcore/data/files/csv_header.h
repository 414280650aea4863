// Tells a header of numbers, such as 0,1,2 or wavelengths, from a first sample.
#pragma once

#include <span>
#include <string>

#include "data/files/csv_rows.h"

namespace circlet {

// 0, 1, 2 and so on, as pandas heads columns that have no names.
bool are_column_numbers(std::span<const std::string> fields);

// Whether the first of these rows, which is mostly numbers, heads the others. Throws where it may be either.
bool is_header_of_numbers(const std::string& path, std::span<const CsvRow> rows);

}  // namespace circlet
