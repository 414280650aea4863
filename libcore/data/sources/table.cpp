// CSV with a sample in each row: its numbers or the name of its file, and the targets in one column or several.
#include <fmt/ranges.h>

#include <filesystem>

#include "data/files/csv_columns.h"
#include "data/files/csv_table.h"
#include "data/files/port_files.h"
#include "data/files/words.h"
#include "data/input_scaling.h"
#include "data/input_shapes.h"
#include "data/logs/window_shape.h"
#include "data/port_columns.h"
#include "data/sample_shapes.h"
#include "data/sources/file_samples.h"
#include "data/sources/sample_forms.h"
#include "data/whole_numbers.h"

namespace circlet {
namespace {

// The label columns that a model remembers stand in for the request's, and give their order.
CsvTable table_for(const GivenData& given, const StoredMetadata& stored, bool reads_targets) {
  const std::vector<std::string>& remembered = stored.record.label_columns;
  std::optional<std::string> label = given.request.label;
  if (!label && reads_targets && !remembered.empty()) label = fmt::to_string(fmt::join(remembered, ","));
  CsvTable table(given.path(), given.bytes, label, wanted_columns(given.request.columns, stored.record.columns),
                 names_sample_file);
  if (!table.order_labels(remembered)) table.order_labels(stored.class_names);
  return table;
}

PathList files_of_table(const GivenData& given, const CsvTable& table) {
  return table.read_files(given.request.images.value_or(std::filesystem::path(given.path()).parent_path()));
}

SampleKind kind_of_files(const PathList& files) {
  return files.size() > 0 && has_clip_extension(files[0]) ? SampleKind::Clips : SampleKind::Pictures;
}

// Nothing where the rows hold the input's numbers, whatever files they name besides.
std::optional<SampleKind> kind_of_named_files(const GivenData& given, const CsvTable& table, const Port& input) {
  if (!table.names_files()) return std::nullopt;
  const bool has_clips = kind_of_files(files_of_table(given, table)) == SampleKind::Clips;
  const bool lacks_numbers = table.value_columns() == 1 || input.shape.size() > 2;
  if (!has_clips) return lacks_numbers ? std::optional(SampleKind::Pictures) : std::nullopt;
  const bool is_for_sound =
      has_open_length(input) || (!input.shape.empty() && table.value_columns() < input.shape.back());
  return lacks_numbers || is_for_sound ? std::optional(SampleKind::Clips) : std::nullopt;
}

std::vector<Shape> table_input_shapes(const GivenData& given, std::span<const Port> inputs) {
  if (inputs.size() != 1) return shapes_without_data(inputs);
  const CsvTable table = table_for(given, {}, false);
  if (const auto kind = kind_of_named_files(given, table, inputs[0])) {
    return shapes_for_files(given, *kind, inputs, [&] { return files_of_table(given, table); });
  }
  return {shape_for_samples(inputs[0], Shape{1, table.value_columns()})};
}

FoundTargets find_table_targets(const GivenData& given) {
  const CsvTable table = table_for(given, {}, true);
  CsvLabels labels = table.read_labels({}, nullptr);
  if (!labels.words.empty()) return {.names = std::move(labels.words), .are_cells = true};
  FoundTargets found{ArrayFile{labels.array}};
  if (table.label_columns() > 1) found.columns = table.label_names();
  return found;
}

Array table_values(const GivenData& given, const DataUser& user, const CsvTable& table) {
  const Port& input = user.only_input(given.path());
  const bool has_label = table.label_columns() > 0;
  const Index elements = element_count(sample_shape(input.shape, user.batch));
  if (table.value_columns() != elements && table.value_columns() != element_count(input.shape)) {
    fail(Code::BadData, "{}: expected {} columns for input {}{}, found {}{}{}{}", given.path(), elements,
         describe_port(input), has_label ? " besides the label" : "", table.value_columns(),
         table.header().empty() ? "" : "; the header has " + list_some(table.header()),
         has_label ? "" : compose("; @label leaves a column out"),
         compose(". @columns chooses columns, and @window cuts a log into samples"));
  }
  const bool as_float32 = input.takes_reals() && !needs_doubles(given.request, user.context.stored);
  return input_array({table.read_values(as_float32), ArrayForm::Table}, input, user.batch);
}

void read_label_column(const GivenData& given, const DataUser& user, const CsvTable& table, OpenedData& opened) {
  // Numerals are matched to names as they are in arrays.
  std::vector<std::string> names = user.context.stored.class_names;
  std::erase_if(names, [](const std::string& name) { return as_numeral(name).has_value(); });
  const auto [labels, words] = table.read_labels(names, user.context.warn);
  if (words.empty()) {
    opened.targets[0] = {labels};
  } else {
    opened.set_named_labels(user, labels, number_classes(given.path(), words, user.outputs[0], user.context));
  }
}

// Columns of 0 and 1 are labels, and name the classes unless the user does.
void read_label_columns(const GivenData& given, const DataUser& user, const CsvTable& table, OpenedData& opened) {
  const Port& output = user.outputs[0];
  const Index units = element_count(sample_shape(output.shape, user.batch));
  if (table.label_columns() != units) {
    fail(Code::BadData, "{}: expected {} label columns for output {}, found {}; train with @new_head for these",
         given.path(), units, describe_port(output), table.label_columns());
  }
  const Array labels = table.read_labels({}, nullptr).array;
  opened.targets[0] = {labels, ArrayForm::Table};
  const auto numbers = count_whole_numbers(labels, 2);
  const bool are_labels = numbers && numbers->begin()->first >= 0 && numbers->rbegin()->first <= 1;
  const std::vector<std::string> names = table.label_names();
  const bool are_known = count_named(opened.class_names, names) == units;
  if (are_labels && !are_known && !given.request.class_names && units == output.shape.back())
    opened.class_names = names;
}

// It has the columns of an input of [1,ROWS,COLUMNS], and too few to fill it.
bool fits_only_as_log(const CsvTable& table, const Shape& sample) {
  const std::optional<Index> rows = rows_in_shape(sample);
  return rows && !table.names_files() && table.value_columns() * *rows == element_count(sample);
}

OpenedData open_table(const GivenData& given, const DataUser& user) {
  OpenedData opened(user);
  const Port& input = user.only_input(given.path());
  const CsvTable table = table_for(given, user.context.stored, user.reads_targets());
  if (fits_only_as_log(table, sample_shape(input.shape, user.batch))) return logs_source().open(given, user);
  opened.is_table = true;
  if (user.reads_targets()) table.require_label();
  std::optional<FileInput> files;
  if (const auto kind = kind_of_named_files(given, table, input)) {
    files.emplace(given, user, *kind);
  } else {
    opened.column_names = table.value_names();
    opened.inputs = {{table_values(given, user, table)}};
  }
  if (user.reads_targets())
    (table.label_columns() > 1 ? read_label_columns : read_label_column)(given, user, table, opened);
  if (files) files->read(files_of_table(given, table), opened);
  return opened;
}

// Rows that name a picture or a clip stand for that, whatever else they hold.
SampleForm table_form(const GivenData& given) {
  const CsvTable table = table_for(given, {}, false);
  if (table.names_files()) {
    const PathList files = files_of_table(given, table);
    return form_of_files(given, kind_of_files(files), files);
  }
  if (table.value_columns() == 0) fail(Code::BadData, "{}: expected a column besides the label", given.path());
  return {SampleForm::Kind::Table, {1, table.value_columns()}};
}

}  // namespace

DataSource table_source() {
  return {.described = "CSV in UTF-8",
          .recognizes = [](const GivenData& given) { return given.is_text(); },
          .input_shapes = table_input_shapes,
          .find_targets = find_table_targets,
          .open = open_table,
          .sample_form = table_form,
          .table = table_for};
}

}  // namespace circlet
