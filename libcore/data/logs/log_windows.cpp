#include "data/logs/log_windows.h"

#include <algorithm>
#include <utility>

namespace circlet {

LogWindows::LogWindows(PathList logs, std::shared_ptr<const ByteSource> rows, Index row_bytes, LogWindow window,
                       std::vector<WindowRun> runs)
    : logs_(std::move(logs)), rows_(std::move(rows)), row_bytes_(row_bytes), window_(window), runs_(std::move(runs)) {
  for (const WindowRun& run : runs_) starts_.push_back(starts_.back() + run.windows);
  if (count() > 0) rows_ = cache_if_narrow(rows_, count());
}

WindowRun LogWindows::from(Index window) const {
  const Index number = std::ranges::upper_bound(starts_, window) - starts_.begin() - 1;
  const WindowRun& run = runs_[number];
  const Index skipped = window - starts_[number], rows = skipped * window_.hop;
  return {run.log, run.first_row + rows, run.stored_row + rows, run.windows - skipped};
}

Index LogWindows::stored_offset(Index offset) const {
  return from(offset / window_bytes()).stored_row * row_bytes_ + offset % window_bytes();
}

void LogWindows::read(Index offset, std::span<std::byte> out) const {
  while (!out.empty()) {
    const Index bytes = std::min<Index>(std::ssize(out), window_bytes() - offset % window_bytes());
    rows_->read(stored_offset(offset), out.first(bytes));
    out = out.subspan(bytes);
    offset += bytes;
  }
}

void LogWindows::read_ahead(Index offset, Index count) const {
  rows_->read_ahead(stored_offset(offset), std::min(count, window_bytes() - offset % window_bytes()));
}

}  // namespace circlet
