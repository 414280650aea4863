// Parses CSV logs, on all threads, and cuts them into windows.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/files/csv_table.h"
#include "data/files/data_request.h"
#include "data/logs/log_windows.h"

namespace circlet {

struct LogRequest {
  std::string source;  // for messages
  PathList paths;
  std::shared_ptr<const ByteSource> bytes;  // of the only log if it is open already, since a pipe is read once
  std::optional<std::string> label;
  bool reads_labels = false;  // or else their column is only left out
  WantedColumns wanted;       // if none are, those of the first log
  Index columns = 0;
  LogWindow window;
  TensorType type = TensorType::Float32;  // or Float64

  Index row_bytes() const { return columns * bits_per_element(type) / 8; }
};

struct ReadLogs {
  std::shared_ptr<const LogWindows> windows;
  std::vector<std::string> column_names;  // empty if the logs have none
  CsvLabels labels;                       // of the windows, if the label column was read
};

// A window begins at every hop from a log's first row; one with rows of two labels is left out. Throws one Error that
// names all the logs that cannot be read, or if there is no window.
ReadLogs read_logs(const LogRequest& request, const DataContext& context);

// The labels that read_logs() would give, with one for each stretch of at least `rows` rows in place of each window.
CsvLabels labels_in_logs(const LogRequest& request);

}  // namespace circlet
