// Finds a table's columns by the names that a model stores.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/files/csv_layout.h"

namespace circlet {

// How many of the names are among the fields.
Index count_named(std::span<const std::string> fields, std::span<const std::string> names);

// The value columns' names; none unless the header gives each one of its own.
std::vector<std::string> names_of_value_columns(const CsvLayout& layout);

// The header's columns of these names, in their order. Case counts only where it tells two apart. Throws at a name that
// is missing, or there twice.
std::vector<Index> find_named_columns(const std::string& path, const CsvLayout& layout,
                                      std::span<const std::string> names);

}  // namespace circlet
