// Finds a table's columns by the names that a user gives or a model stores.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/files/csv_layout.h"

namespace circlet {

// The columns for a model's input.
struct WantedColumns {
  std::vector<std::string> names;  // none for all but the labels
  // By the user, who may also give their numbers. Others count only where the header has names.
  bool are_chosen = false;
};

// Those of a list, "A,B,...", or else those that the model remembers. Throws at a name that is empty or there twice.
WantedColumns wanted_columns(const std::optional<std::string>& list, std::span<const std::string> remembered);

// How many of the names are among the fields.
Index count_named(std::span<const std::string> fields, std::span<const std::string> names);

// None unless the header gives each one of its own.
std::vector<std::string> names_of_columns(const CsvLayout& layout, std::span<const Index> columns);

// Those spelled just so, or else those that differ in case.
std::vector<Index> columns_named(std::span<const std::string> names, const std::string& wanted);

// `label` is as for find_csv_layout. Throws at a column that is missing, or there twice.
std::vector<Index> find_label_columns(const std::string& path, const CsvLayout& layout, const std::string& label);

// Each by its name or, failing that, by its number from 0.
std::vector<Index> find_chosen_columns(const std::string& path, const CsvLayout& layout,
                                       std::span<const std::string> names);

// Likewise for a list, "A,B,...". Throws at one that is missing, or there twice.
std::vector<Index> find_kept_columns(const std::string& path, const CsvLayout& layout, const std::string& list);

// The header's columns of these names, in their order. Case counts only where it tells two apart. Throws at a name that
// is missing, or there twice.
std::vector<Index> find_named_columns(const std::string& path, const CsvLayout& layout,
                                      std::span<const std::string> names);

}  // namespace circlet
