// CSV logs, cut into windows: one log, or a folder of them. The classes are its subfolders, or those in a column.
#include "data/files/port_files.h"
#include "data/files/sample_folder.h"
#include "data/files/split_folder.h"
#include "data/input_scaling.h"
#include "data/input_shapes.h"
#include "data/logs/log_reading.h"
#include "data/logs/window_shape.h"
#include "data/sample_shapes.h"
#include "data/sources/source.h"
#include "io/spool.h"

namespace circlet {
namespace {

// A file without a window goes to the source of tables, which passes it on if it fits the model only as a log.
bool holds_logs(const GivenData& given) {
  const bool has_window = given.request.signals.window.has_value();
  if (!given.is_folder) return has_window && given.is_text();
  return kind_of_folder(given.path(), /*expects_logs=*/has_window || given.request.columns) == SampleKind::Logs;
}

std::vector<Shape> logs_input_shapes(const GivenData& given, std::span<const Port> inputs) {
  std::vector<Shape> shapes = shapes_without_data(inputs);
  if (inputs.size() != 1 || !has_unknown_inner_axis(inputs[0]) || shapes[0].size() < 3) return shapes;
  const std::optional<LogWindow>& window = given.request.signals.window;
  if (!is_unknown(inputs[0].shape_signature[1])) return shapes;
  if (window) shapes[0][1] = window->rows;
  if (!window && shapes[0][1] == 1) {
    fail(Code::BadData, "{}: input {} leaves the number of rows open; give @window", given.path(),
         describe_port(inputs[0]));
  }
  return shapes;
}

PathList logs_with_labels(const GivenData& given, DataPurpose purpose, const Warn& warn) {
  return list_samples(given.is_folder ? part_of_split(given.path(), purpose, warn) : given.path(), SampleKind::Logs,
                      warn);
}

void require_folder_of_logs(const GivenData& given) {
  if (given.is_folder) return;
  fail(Code::BadData,
       "{}: name the log's column of labels with @label, or give a folder with a subfolder for each class",
       given.path());
}

FoundTargets find_logs_targets(const GivenData& given) {
  if (!given.request.label) {
    require_folder_of_logs(given);
    return {.names = class_folders(folder_of_classes(given.path(), DataPurpose::Training), SampleKind::Logs)};
  }
  CsvLabels labels = labels_in_logs({.source = given.path(),
                                     .paths = logs_with_labels(given, DataPurpose::Training, nullptr),
                                     .bytes = given.bytes,
                                     .label = given.request.label,
                                     .window = given.request.signals.window.value_or(LogWindow{1, 1})});
  if (labels.words.empty()) return {ArrayFile{labels.array}};
  return {.names = std::move(labels.words), .are_cells = true};
}

Array labels_of_windows(const Array& of_logs, const LogWindows& windows) {
  Spool labels("the labels of " + of_logs.name);
  for (Index window = 0; window < windows.count(); ++window) {
    std::int64_t label = 0;
    of_logs.read(windows.log_of(window), std::span(&label, 1));
    labels.append_value(label);
  }
  return {.name = of_logs.name, .type = TensorType::Int64, .shape = {windows.count()}, .bytes = labels.finish()};
}

// All but the paths.
LogRequest log_request_for(const GivenData& given, const DataUser& user, const Port& input) {
  const DataRequest& asked = given.request;
  LogRequest request{.source = given.path(),
                     .bytes = given.bytes,
                     .label = asked.label,
                     .reads_labels = asked.label && user.reads_targets(),
                     .wanted = wanted_columns(asked.columns, user.context.stored.record.columns)};
  if (input.takes_reals() && needs_doubles(asked, user.context.stored)) request.type = TensorType::Float64;
  const Index named = std::ssize(request.wanted.names);
  request.window = window_for(given.path(), input, user.batch, asked.signals.window, named);
  request.columns = element_count(sample_shape(input.shape, user.batch)) / request.window.rows;
  if (named > 0 && named != request.columns) {
    fail(Code::BadData, "{}: input {} takes {} rows of {} columns, and {} {}; check @window and @columns", given.path(),
         describe_port(input), request.window.rows, request.columns,
         asked.columns ? "the list has" : "the model remembers", named);
  }
  return request;
}

OpenedData open_logs(const GivenData& given, const DataUser& user) {
  const DataContext& context = user.context;
  const Port& input = user.only_input(given.path());
  LogRequest request = log_request_for(given, user, input);
  std::optional<Array> labels_of_logs;
  ClassNumbers classes;
  if (!user.reads_targets()) {
    request.paths = list_samples(given.path(), SampleKind::Logs, context.warn);
  } else if (request.reads_labels) {
    request.paths = logs_with_labels(given, context.purpose, context.warn);
  } else {
    require_folder_of_logs(given);
    const std::string folder = folder_of_classes(given.path(), context.purpose, context.warn);
    const std::vector<std::string> names = class_folders(folder, SampleKind::Logs);
    const LabelledFiles files = list_samples_by_class(folder, names, SampleKind::Logs, context.warn);
    classes = number_classes(folder, names, user.outputs[0], context);
    request.paths = files.paths;
    labels_of_logs = files.labels;
  }
  const auto [windows, column_names, labels] = read_logs(request, context);

  OpenedData opened(user);
  opened.inputs = {{Array{.name = given.path(),
                          .type = request.type,
                          .shape = joined_shape(sample_shape(input.shape, user.batch), windows->count()),
                          .bytes = windows}}};
  opened.windows = windows;
  opened.column_names = column_names;
  opened.signals.window = request.window;
  if (labels_of_logs) {
    opened.set_named_labels(user, labels_of_windows(*labels_of_logs, *windows), classes);
  } else if (!labels.words.empty()) {
    opened.set_named_labels(user, labels.array, number_classes(given.path(), labels.words, user.outputs[0], context));
  } else if (request.reads_labels) {
    opened.targets[0] = {labels.array};
  }
  return opened;
}

// The first log that can be read has the columns. If none can, opening them says why.
SampleForm logs_form(const GivenData& given) {
  const DataRequest& request = given.request;
  const std::optional<LogWindow>& window = request.signals.window;
  if (!window) fail(Code::Usage, "{} holds logs: say with @window how many rows make a sample", given.path());
  const WantedColumns wanted = wanted_columns(request.columns, {});
  const PathList paths = logs_with_labels(given, DataPurpose::Training, nullptr);
  Index columns = std::ssize(wanted.names);
  for (Index log = 0; columns == 0 && log < paths.size(); ++log) {
    try {
      columns = CsvTable(paths[log], open_bytes(paths[log]), request.label).value_columns();
    } catch (const Error&) {
      continue;
    }
  }
  return {SampleForm::Kind::Logs, {1, window->rows, std::max<Index>(1, columns)}};
}

}  // namespace

DataSource logs_source() {
  return {.described = "a folder of CSV logs",
          .recognizes = holds_logs,
          .input_shapes = logs_input_shapes,
          .find_targets = find_logs_targets,
          .open = open_logs,
          .sample_form = logs_form};
}

}  // namespace circlet
