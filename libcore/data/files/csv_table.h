// Reads a CSV file of samples, a row each, into arrays. They go to temporary files once they are large.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "data/files/array.h"
#include "data/files/csv_columns.h"
#include "data/files/csv_layout.h"
#include "data/files/csv_rows.h"
#include "data/files/path_list.h"

namespace circlet {

struct CsvLabels {
  Array array;                     // [rows]: numbers, or positions in `words`; or [rows, columns] of numbers
  std::vector<std::string> words;  // in order of appearance; empty where the labels are numbers
};

// Successive rows with one label.
struct LabelStretch {
  std::string label;
  Index first_row = 0, rows = 0;
};

struct CsvLog {
  Array values;  // FLOAT32 or FLOAT64 [rows, columns]
  std::vector<LabelStretch> stretches;
  std::int64_t cut_line = 0;  // the last, if it is left out because the logger stopped within it
};

// Errors name the file, the line and the column.
class CsvTable {
 public:
  // The last three are as for find_csv_layout.
  CsvTable(std::string path, std::shared_ptr<const ByteSource> bytes, const std::optional<std::string>& label,
           const WantedColumns& wanted = {}, IsFileName is_file_name = nullptr);

  const std::vector<std::string>& header() const { return layout_.header; }
  Index value_columns() const { return std::ssize(layout_.value_columns); }
  // Empty unless each has a name of its own.
  std::vector<std::string> value_names() const;
  std::vector<std::string> label_names() const;
  Index label_columns() const { return std::ssize(layout_.label_columns); }
  bool names_files() const { return layout_.file_column.has_value(); }

  // Puts the label columns in this order, if those are their names, and says whether they are.
  bool order_labels(std::span<const std::string> names);

  // For reading the labels alone.
  void drop_values() { layout_.value_columns.clear(); }

  // As find_kept_columns.
  std::vector<Index> kept_columns(const std::string& list) const { return find_kept_columns(path_, layout_, list); }
  // The rows that read_values() or read_log() reads, each with a field for every column.
  void for_each_row_of_cells(bool is_log, const std::function<void(const CsvRow&)>& visit) const;

  // Relative to this folder.
  PathList read_files(const std::string& folder) const;
  // [rows, value_columns()]: FLOAT32 if `as_float32`; else INT64 if all are whole, or FLOAT64.
  Array read_values(bool as_float32) const;
  // Leaves out the stretches of fewer than `least_rows`. Without labels, all rows are one. There may be no row.
  CsvLog read_log(bool with_labels, Index least_rows, bool as_float32) const;
  // Throws, listing the columns, unless one holds the labels.
  void require_label() const;
  // Numbers that are among `known_names` count as words.
  CsvLabels read_labels(std::span<const std::string> known_names, const Warn& warn) const;

 private:
  bool is_cut_off(const CsvRow& row, Index written) const;
  // `cut_line` is for a log, which may end anywhere.
  template <class Visit>
  Index for_each_row(const Visit& visit, std::int64_t* cut_line = nullptr) const;
  Array read_numbers(std::span<const Index> columns, bool as_float32, std::int64_t* cut_line = nullptr,
                     const std::function<void(const CsvRow&)>& also = nullptr) const;
  void check_label(const CsvRow& row) const;
  std::optional<Array> read_number_labels(std::span<const std::string> known_names) const;
  CsvLabels read_word_labels(const Warn& warn) const;
  [[noreturn]] void refuse(std::int64_t line, Index column, std::string_view expected, std::string_view found) const;

  std::string path_;
  std::shared_ptr<const ByteSource> bytes_;
  CsvLayout layout_;
};

}  // namespace circlet
