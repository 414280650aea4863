// CSV with a sample in each row, and the targets in one column.
#include "base/byte_order_mark.h"
#include "data/files/csv_table.h"
#include "data/files/port_files.h"
#include "data/files/words.h"
#include "data/input_shapes.h"
#include "data/port_columns.h"
#include "data/sample_shapes.h"
#include "data/sources/source.h"

namespace circlet {
namespace {

// UTF-16 is taken too, so that the reader can say what is wrong with it.
bool looks_like_text(const GivenData& given) {
  return given.bytes && given.detected.format == FileFormat::Unknown &&
         (is_marked_as_utf16(given.start) || given.start.find('\0') == std::string::npos);
}

std::vector<Shape> table_input_shapes(const GivenData& given, std::span<const Port> inputs) {
  if (inputs.size() != 1) return shapes_without_data(inputs);
  return {
      shape_for_samples(inputs[0], Shape{1, CsvTable(given.path(), given.bytes, given.request.label).value_columns()})};
}

FoundTargets find_table_targets(const GivenData& given) {
  CsvLabels labels = CsvTable(given.path(), given.bytes, given.request.label).read_labels({}, nullptr);
  if (labels.words.empty()) return {ArrayFile{labels.array}};
  return {.names = std::move(labels.words), .are_cells = true};
}

OpenedData open_table(const GivenData& given, const DataUser& user) {
  const std::string& path = given.path();
  const DataRequest& request = given.request;
  const DataContext& context = user.context;
  OpenedData opened(user);
  const Port& input = user.only_input(path);
  const CsvTable table(path, given.bytes, request.label, context.stored.record.columns);
  opened.column_names = table.value_names();
  if (user.reads_targets()) table.require_label();
  const Index elements = element_count(sample_shape(input.shape, user.batch));
  if (table.value_columns() != elements && table.value_columns() != element_count(input.shape)) {
    fail(Code::BadData, "{}: expected {} columns for input {}{}, found {}{}{}", path, elements, describe_port(input),
         request.label ? " besides the label" : "", table.value_columns(),
         table.header().empty() ? "" : "; the header has " + list_some(table.header()),
         request.label ? "" : compose("; @label leaves a column out"));
  }
  opened.inputs = {{input_array({table.read_values(input.takes_reals()), ArrayForm::Table}, input, user.batch)}};
  if (!user.reads_targets()) return opened;
  // Numerals are matched to names as they are in arrays.
  std::vector<std::string> names = context.stored.class_names;
  std::erase_if(names, [](const std::string& name) { return as_numeral(name).has_value(); });
  const auto [labels, words] = table.read_labels(names, context.warn);
  if (words.empty()) {
    opened.targets[0] = {labels};
  } else {
    opened.set_named_labels(user, labels, number_classes(path, words, user.outputs[0], context));
  }
  return opened;
}

}  // namespace

DataSource table_source() {
  return {.described = "CSV in UTF-8",
          .recognizes = looks_like_text,
          .input_shapes = table_input_shapes,
          .find_targets = find_table_targets,
          .open = open_table};
}

}  // namespace circlet
