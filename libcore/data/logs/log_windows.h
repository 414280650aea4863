// Windows over the rows of logs. The rows are stored once, however much the windows overlap.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "data/files/path_list.h"
#include "format/metadata/data_record.h"
#include "io/byte_source.h"

namespace circlet {

// Successive windows of one log, with one label.
struct WindowRun {
  Index log = 0;
  Index first_row = 0;   // in the log, from 0
  Index stored_row = 0;  // the same row, among those of all logs
  Index windows = 0;
};

// Its bytes are [windows, rows, columns].
class LogWindows final : public ByteSource {
 public:
  // `rows` is [rows, columns]. The runs are in the order of the logs and their rows, and none is empty.
  LogWindows(PathList logs, std::shared_ptr<const ByteSource> rows, Index row_bytes, LogWindow window,
             std::vector<WindowRun> runs);

  Index size() const override { return count() * window_bytes(); }
  void read(Index offset, std::span<std::byte> out) const override;
  bool is_slow() const override { return rows_->is_slow(); }
  void read_ahead(Index offset, Index count) const override;

  Index count() const { return starts_.back(); }
  Index rows() const { return window_.rows; }
  Index log_of(Index window) const { return from(window).log; }
  std::string path_of(Index window) const { return logs_[log_of(window)]; }
  Index first_row(Index window) const { return from(window).first_row; }

 private:
  // The rest of the window's run.
  WindowRun from(Index window) const;
  Index window_bytes() const { return window_.rows * row_bytes_; }
  Index stored_offset(Index offset) const;

  PathList logs_;
  std::shared_ptr<const ByteSource> rows_;
  Index row_bytes_;
  LogWindow window_;
  std::vector<WindowRun> runs_;
  std::vector<Index> starts_{0};  // each run's first window, and then the count
};

}  // namespace circlet
