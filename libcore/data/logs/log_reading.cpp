#include "data/logs/log_reading.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <mutex>

#include "base/work_queue.h"
#include "data/files/csv_numbers.h"
#include "data/files/decoded_files.h"
#include "data/files/odd_data.h"
#include "data/files/words.h"
#include "io/spool.h"

namespace circlet {
namespace {

CsvTable open_log(const LogRequest& request, Index log, const WantedColumns& wanted) {
  const std::string path = request.paths[log];
  CsvTable table(path, request.bytes ? request.bytes : open_bytes(path), request.label, wanted);
  if (table.label_columns() > 1) {
    fail(Code::BadData, "{}: a log has one column of labels, and @label names {}", path, table.label_columns());
  }
  return table;
}

// By the first word, as in "Time (s)" and "timestamp_ms".
bool names_time_or_index(const std::string& name) {
  constexpr std::array words{"time", "timestamp", "datetime", "date", "millis", "micros", "index", "idx"};
  const std::string folded = folded_case(name);
  return std::ranges::count(words, folded.substr(0, folded.find_first_of(" _([/"))) > 0;
}

[[noreturn]] void refuse_columns(const std::string& path, const CsvTable& table, Index columns) {
  const std::vector<std::string> names = table.value_names();
  fail(Code::BadData, "{}: expected {} columns for the model's input, found {}{}; {}", path, columns,
       table.value_columns(), names.empty() ? "" : ": " + list_some(names),
       table.value_columns() < columns ? compose("check @columns and @window")
       : names.empty()                 ? compose("choose them with @columns, by their numbers from 0")
                                       : compose("choose them with @columns"));
}

// Those of the first log that can be opened. The others' faults are reported with the rest.
WantedColumns settle_columns(const LogRequest& request, std::vector<std::string>& names) {
  for (Index log = 0; log < request.paths.size(); ++log) {
    std::optional<CsvTable> table;
    try {
      table.emplace(open_log(request, log, request.wanted));
    } catch (const Error&) {
      continue;
    }
    names = table->value_names();
    const bool is_chosen = !request.wanted.names.empty();
    if (table->value_columns() != request.columns) {
      if (names.empty() || table->value_columns() < 2) continue;  // it may be no log at all
      refuse_columns(request.paths[log], *table, request.columns);
    }
    if (is_chosen) break;
    if (const auto time = std::ranges::find_if(names, names_time_or_index); time != names.end()) {
      fail(Code::BadData,
           "{}: {} looks like a time or an index, not a signal; choose the input's {} with @columns out of {}",
           request.paths[log], in_quotes(*time), request.columns, list_some(names));
    }
    if (!names.empty()) return {names};
  }
  return request.wanted;
}

struct ParsedLog {
  Index rows = 0, stored_row = 0;
  std::int64_t cut_line = 0;
  std::vector<LabelStretch> stretches;
};

class LogParser {
 public:
  LogParser(const LogRequest& request, WantedColumns wanted)
      : request_(request), wanted_(std::move(wanted)), logs_(request.paths.size()), rows_(request.source) {}

  void parse_all(int threads, const DecodeProgress& progress) {
    WorkQueue queue(std::ssize(logs_));
    queue.run(threads, [&](bool is_calling_thread) {
      while (const std::optional<Index> log = queue.take()) {
        if (progress && is_calling_thread) progress(*log, std::ssize(logs_));
        if (std::optional<CsvLog> read = parse(*log)) keep(*log, std::move(*read));
      }
    });
    if (!faults_.empty()) fail_with_faults(faults_, std::ssize(logs_), "logs");
  }

  const std::vector<ParsedLog>& logs() const { return logs_; }
  std::shared_ptr<const ByteSource> finish_rows() { return rows_.finish(); }

 private:
  std::optional<CsvLog> parse(Index log) {
    try {
      const CsvTable table = open_log(request_, log, wanted_);
      if (table.value_columns() != request_.columns) refuse_columns(request_.paths[log], table, request_.columns);
      return table.read_log(request_.reads_labels, request_.window.rows, request_.type == TensorType::Float32);
    } catch (const Error& error) {
      const std::lock_guard lock(mutex_);
      faults_[log] = {error.code(), error.message()};
      return std::nullopt;
    }
  }

  // The logs' rows are stored in the order in which they are done.
  void keep(Index log, CsvLog read) {
    const std::lock_guard lock(mutex_);
    logs_[log] = {read.values.shape[0], rows_.size() / request_.row_bytes(), read.cut_line, std::move(read.stretches)};
    in_pieces<std::byte>(read.values.bytes->size(), [&](Index start, std::span<std::byte> piece) {
      read.values.bytes->read(start, piece);
      rows_.append(piece);
    });
  }

  const LogRequest& request_;
  WantedColumns wanted_;
  std::vector<ParsedLog> logs_;
  std::mutex mutex_;  // for the rows and the faults
  Spool rows_;
  std::map<Index, Diagnostic> faults_;
};

struct RepeatedLabel {
  std::string text;
  Index count = 0;
};

// Numbers if all are, and none is the name of a class. Else words.
CsvLabels as_labels(const std::string& source, std::span<const RepeatedLabel> labels,
                    std::span<const std::string> known_names) {
  bool are_numbers = true, are_whole = true;
  for (const RepeatedLabel& label : labels) {
    const auto value = parse_csv_number(label.text);
    are_numbers = are_numbers && value && (as_numeral(label.text) || std::ranges::count(known_names, label.text) == 0);
    are_whole = are_whole && value && *value == std::trunc(*value) && std::abs(*value) <= 0x1p53;
  }
  const bool are_reals = are_numbers && !are_whole;
  Spool spool("the labels of " + source);
  std::vector<std::string> words;
  std::map<std::string, Index> positions;
  Index count = 0;
  for (const RepeatedLabel& label : labels) {
    if (!are_numbers && positions.try_emplace(label.text, std::ssize(words)).second) words.push_back(label.text);
    const double value =
        are_numbers ? parse_csv_number(label.text).value() : static_cast<double>(positions[label.text]);
    for (Index i = 0; i < label.count; ++i) {
      are_reals ? spool.append_value(value) : spool.append_value(static_cast<std::int64_t>(value));
    }
    count += label.count;
  }
  return {{source, are_reals ? TensorType::Float64 : TensorType::Int64, {count}, spool.finish()}, std::move(words)};
}

template <class Predicate>
std::pair<Index, Index> first_and_count(const std::vector<ParsedLog>& logs, const Predicate& holds) {
  return {std::ranges::find_if(logs, holds) - logs.begin(), std::ranges::count_if(logs, holds)};
}

[[noreturn]] void refuse_changing_labels(const LogRequest& request) {
  fail(Code::BadData, "{}: expected a window of {} rows with one label, found that the label changes within each",
       request.source, request.window.rows);
}

void report_unused_rows(const LogRequest& request, const std::vector<ParsedLog>& logs, const Warn& warn) {
  const Index rows = request.window.rows;
  const auto [first_short, short_logs] = first_and_count(logs, [&](const ParsedLog& log) { return log.rows < rows; });
  if (short_logs == std::ssize(logs)) {
    fail(Code::BadData, "{}: expected a log of at least {} rows, to fill a window, found {}{}", request.source, rows,
         logs.size() > 1 ? "at most " : "", std::ranges::max_element(logs, {}, &ParsedLog::rows)->rows);
  }
  if (short_logs > 0) {
    warn_of_odd_data(warn, "skipped {}, whose {} rows fill no window of {}{}", request.paths[first_short],
                     logs[first_short].rows, rows, and_more(short_logs - 1));
  }
  const auto [first_cut, cut_logs] = first_and_count(logs, [](const ParsedLog& log) { return log.cut_line > 0; });
  if (cut_logs > 0) {
    warn_of_odd_data(warn, "{}, line {}: skipped the last line, which is cut off{}", request.paths[first_cut],
                     logs[first_cut].cut_line, and_more(cut_logs - 1));
  }
}

}  // namespace

ReadLogs read_logs(const LogRequest& request, const DataContext& context) {
  ReadLogs read;
  LogParser parser(request, settle_columns(request, read.column_names));
  parser.parse_all(context.threads, context.progress);
  const std::vector<ParsedLog>& logs = parser.logs();
  report_unused_rows(request, logs, context.warn);

  const auto [rows, hop] = request.window;
  std::vector<WindowRun> runs;
  std::vector<RepeatedLabel> labels;
  for (Index log = 0; log < std::ssize(logs); ++log) {
    for (const LabelStretch& stretch : logs[log].stretches) {
      const Index first = stretch.first_row + (hop - stretch.first_row % hop) % hop;
      const Index spare = stretch.first_row + stretch.rows - first - rows;
      if (spare < 0) continue;
      runs.push_back({log, first, logs[log].stored_row + first, spare / hop + 1});
      if (request.reads_labels) labels.push_back({stretch.label, runs.back().windows});
    }
  }
  if (runs.empty()) refuse_changing_labels(request);
  if (request.reads_labels) read.labels = as_labels(request.source, labels, context.stored.class_names);
  read.windows = std::make_shared<LogWindows>(request.paths, parser.finish_rows(), request.row_bytes(), request.window,
                                              std::move(runs));
  return read;
}

CsvLabels labels_in_logs(const LogRequest& request) {
  std::vector<RepeatedLabel> labels;
  for (Index log = 0; log < request.paths.size(); ++log) {
    CsvTable table = open_log(request, log, {});
    table.require_label();
    table.drop_values();
    for (const LabelStretch& stretch : table.read_log(true, request.window.rows, true).stretches) {
      labels.push_back({stretch.label, 1});
    }
  }
  if (labels.empty()) refuse_changing_labels(request);
  return as_labels(request.source, labels, {});
}

}  // namespace circlet
