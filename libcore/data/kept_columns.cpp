#include "data/kept_columns.h"

#include "data/files/csv_table.h"
#include "data/sources/source.h"

namespace circlet {
namespace {

CsvTable table_of_sample(const Dataset& data, Index sample, const DataRequest& request, const StoredMetadata& stored) {
  if (data.holds_logs()) {
    const std::string path = data.sample_name(sample);
    return {path, open_bytes(path), request.label, wanted_columns(request.columns, stored.record.columns)};
  }
  const GivenData given(request);
  const DataSource source = source_of(given);
  if (source.table == nullptr) fail(Code::Usage, "@keep_columns needs a CSV table or logs as @data");
  return source.table(given, stored, /*reads_targets=*/false);
}

}  // namespace

KeptColumns read_kept_columns(const std::string& list, const Dataset& data, const DataRequest& request,
                              const StoredMetadata& stored) {
  if (names_pipe(request)) {
    fail(Code::Usage, "@keep_columns reads the table again, which the pipe '{}' does not allow: save it as a file",
         *request.path);
  }
  const bool has_windows = data.holds_logs();
  KeptColumns kept;
  for (Index sample = 0; sample < data.size();) {
    const CsvTable table = table_of_sample(data, sample, request, stored);
    const std::string path = has_windows ? data.sample_name(sample) : *request.path;
    const std::vector<Index> columns = table.kept_columns(list);
    for (std::size_t place = kept.names.size(); place < columns.size(); ++place) {
      const Index column = columns[place];
      const bool has_name = !table.header().empty() && !table.header()[column].empty();
      kept.names.push_back(has_name ? table.header()[column] : std::to_string(column));
    }
    const Index first = sample;
    Index rows = 0;
    table.for_each_row_of_cells(has_windows, [&](const CsvRow& row) {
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
