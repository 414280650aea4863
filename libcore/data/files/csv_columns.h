// Finds a table's columns by the names that a user gives or a model stores.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/files/csv_layout.h"

namespace circlet {

// How many of the names are among the fields.
Index count_named(std::span<const std::string> fields, std::span<const std::string> names);

// None unless the header gives each one of its own.
std::vector<std::string> names_of_columns(const CsvLayout& layout, std::span<const Index> columns);

// Those spelled just so, or else those that differ in case.
std::vector<Index> columns_named(std::span<const std::string> names, const std::string& wanted);

// `label` is as for find_csv_layout. Throws at a column that is missing, or there twice.
std::vector<Index> find_label_columns(const std::string& path, const CsvLayout& layout, const std::string& label);

// The header's columns of these names, in their order. Case counts only where it tells two apart. Throws at a name that
// is missing, or there twice.
std::vector<Index> find_named_columns(const std::string& path, const CsvLayout& layout,
                                      std::span<const std::string> names);

}  // namespace circlet
