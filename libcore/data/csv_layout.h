#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/byte_source.h"

namespace circlet {

// Where a CSV file's table is, as its first rows show.
struct CsvLayout {
  char delimiter = ',';
  std::vector<std::string> header;  // empty if there is none
  std::int64_t first_line = 1;      // of the samples
  Index width = 0;                  // in fields, without empty ones at the end
  std::optional<Index> label_column;
  std::vector<Index> value_columns;  // all others that have a name, which a data frame's row numbers lack
};

// `label` is a name in the header or, failing that, a column's number from 0. Throws Error.
CsvLayout find_csv_layout(const std::string& path, const std::shared_ptr<const ByteSource>& bytes,
                          const std::optional<std::string>& label);

// Spreadsheets pad every row to the sheet's widest.
void drop_empty_fields_at_end(std::vector<std::string>& fields);

}  // namespace circlet
