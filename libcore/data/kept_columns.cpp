#include "data/kept_columns.h"

#include <filesystem>

#include "data/files/csv_cells.h"
#include "data/files/csv_columns.h"
#include "data/files/utf8_bytes.h"
#include "data/sources/file_samples.h"
#include "data/sources/source.h"

namespace circlet {
namespace {

void require_table_to_keep_from(const Dataset& data, const DataRequest& request) {
  if (std::error_code missing; request.path && std::filesystem::is_other(*request.path, missing)) {
    fail(Code::Usage, "@keep_columns reads the table again, which the pipe '{}' does not allow: save it as a file",
         *request.path);
  }
  if (data.holds_logs() || (request.path && source_of(GivenData(request)).open == table_source().open)) return;
  fail(Code::Usage, "@keep_columns needs a CSV table or logs as @data");
}

}  // namespace

KeptColumns read_kept_columns(const std::string& list, const Dataset& data, const DataRequest& request,
                              const StoredMetadata& stored) {
  require_table_to_keep_from(data, request);
  const bool has_windows = data.holds_logs();
  const WantedColumns inputs = wanted_columns(request.columns, stored.record.columns);
  KeptColumns kept;
  for (Index sample = 0; sample < data.size();) {
    const std::string path = has_windows ? data.sample_name(sample) : *request.path;
    const std::shared_ptr<const ByteSource> bytes = as_utf8(open_bytes(path), path);
    const CsvLayout layout =
        find_csv_layout(path, bytes, request.label, inputs, has_windows ? nullptr : names_sample_file);
    const std::vector<Index> columns = find_kept_columns(path, layout, list);
    for (std::size_t place = kept.names.size(); place < columns.size(); ++place) {
      const Index column = columns[place];
      const bool has_name = !layout.header.empty() && !layout.header[column].empty();
      kept.names.push_back(has_name ? layout.header[column] : std::to_string(column));
    }
    const Index first = sample;
    Index rows = 0;
    for_each_row_of_cells(path, bytes, layout, [&](const CsvRow& row) {
      const Index number = rows++;
      if (sample == data.size()) return;
      if (has_windows && (data.first_row(sample) != number || data.sample_name(sample) != path)) return;
      for (const Index column : columns) kept.cells.push_back(row.fields[column]);
      ++sample;
    });
    if (has_windows ? sample == first : rows != data.size()) {
      fail(Code::BadData, "{}: @keep_columns expected a row for each sample, found {} rows for {} samples", path, rows,
           data.size());
    }
  }
  return kept;
}

}  // namespace circlet
