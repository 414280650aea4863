// Finds the table in a CSV file: its delimiter, header and columns.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/byte_source.h"

namespace circlet {

// Where a CSV file's table is, as its first rows show.
struct CsvLayout {
  char delimiter = ',';
  std::vector<std::string> header;  // empty if there is none
  std::int64_t first_line = 1;      // of the samples
  Index width = 0;                  // in fields, without empty ones at the end
  std::vector<Index> label_columns;
  std::optional<Index> file_column;  // of the names of files, which are then the samples
  std::vector<Index> value_columns;  // those asked for, or all others that have a name, which row numbers lack

  // There is a header, and it does more than number the columns.
  bool has_names() const;
};

struct WantedColumns;

// Tells a field that names a sample's file. It may be null.
using IsFileName = bool (*)(std::string_view field);

// `label` lists columns between commas, each by its name in the header or, failing that, by its number from 0.
// Throws Error.
CsvLayout find_csv_layout(const std::string& path, const std::shared_ptr<const ByteSource>& bytes,
                          const std::optional<std::string>& label, const WantedColumns& wanted,
                          IsFileName is_file_name);

// It begins with "#" or "//", as an error such as #N/A and a label such as #ff0000 do too.
bool may_be_comment(std::string_view first_field);

// Spreadsheets pad every row to the sheet's widest.
void drop_empty_fields_at_end(std::vector<std::string>& fields);

}  // namespace circlet
