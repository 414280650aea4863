// A table's cells as the text that they hold.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "data/files/csv_layout.h"
#include "data/files/csv_rows.h"

namespace circlet {

// The row has lost the empty fields at its end.
bool is_comment_row(const CsvLayout& layout, const CsvRow& row);

// Those of a list, "A,B,...", each by its name or, failing that, by its number from 0. Throws at one that is missing,
// or there twice.
std::vector<Index> find_kept_columns(const std::string& path, const CsvLayout& layout, const std::string& list);

// Visits the rows that CsvTable reads, each with a field for every column. `bytes` are UTF-8.
void for_each_row_of_cells(const std::string& path, std::shared_ptr<const ByteSource> bytes, const CsvLayout& layout,
                           const std::function<void(const CsvRow&)>& visit);

}  // namespace circlet
