#include "data/port_columns.h"

#include <limits>

#include "base/diagnostic.h"
#include "data/files/port_files.h"
#include "data/sample_shapes.h"

namespace circlet {
namespace {

// "[N,28,28,1]", or "[N*4,3]" where a sample has several rows.
std::string describe_samples(const Shape& sample) {
  std::string text = sample.empty() || sample[0] == 1 ? "[N" : fmt::format("[N*{}", sample[0]);
  for (std::size_t axis = 1; axis < sample.size(); ++axis) text += fmt::format(",{}", sample[axis]);
  return text + "]";
}

// Types of less than a byte take a whole one in a raw file.
TensorType raw_type(const Port& port) { return bits_per_element(port.type) < 8 ? TensorType::Int8 : port.type; }

Index raw_bytes(TensorType type, const Shape& sample) { return element_count(sample) * (bits_per_element(type) / 8); }

// The raw bytes as samples, if they divide into those.
std::optional<Array> as_samples(Array raw, TensorType type, const Shape& sample) {
  const Index bytes = raw.shape[0], sample_bytes = raw_bytes(type, sample);
  if (sample_bytes == 0 || bytes % sample_bytes != 0) return std::nullopt;
  raw.type = type;
  raw.shape = joined_shape(sample, bytes / sample_bytes);
  return raw;
}

// A table with a sample in each row, if its rows have that length.
std::optional<Array> rows_as_samples(Array table, const Shape& sample) {
  if (table.shape[1] != element_count(sample)) return std::nullopt;
  table.shape = joined_shape(sample, table.shape[0]);
  return table;
}

std::optional<Column> cut_into_samples(const std::optional<Array>& array, const Shape& sample) {
  const auto count = array ? count_samples(array->shape, sample) : std::nullopt;
  if (!count) return std::nullopt;
  return Column{.array = *array, .samples = *count, .sample_elements = element_count(sample)};
}

WholeRange range_of(TensorType type) {
  if (type == TensorType::Bool) return {0, 1, "a BOOL"};
  const std::string what = fmt::format("a whole number ({})", to_string(type));
  const auto [least, most] = code_range(type);
  if (bits_per_element(type) < 64) return {least, most, what};
  using Limits = std::numeric_limits<std::int64_t>;
  return {least < 0 ? Limits::min() : 0, Limits::max(), what};
}

// Keras keeps an image's channels last and PyTorch first, and converted models keep their framework's order.
std::string_view channel_order_advice(const Shape& found, const Shape& sample) {
  if (found.size() != 4) return "";
  if (count_samples(Shape{found[0], found[3], found[1], found[2]}, sample)) {
    return "; the model takes channels first, so save the array's transpose(0, 3, 1, 2)";
  }
  if (count_samples(Shape{found[0], found[2], found[3], found[1]}, sample)) {
    return "; the model takes channels last, so save the array's transpose(0, 2, 3, 1)";
  }
  return "";
}

}  // namespace

void require_numbers(const std::string& path, const Port& port) {
  if (is_numeric(port.type)) return;
  fail(Code::BadData, "{}: data files hold floats, integers or bools, and {} does not", path, describe_port(port));
}

Array input_array(const ArrayFile& file, const Port& port, Index samples_per_run) {
  if (file.form == ArrayForm::Shaped) return file.array;
  const Shape sample = sample_shape(port.shape, samples_per_run);
  if (file.form == ArrayForm::Table) {
    return rows_as_samples(file.array, sample).value_or(rows_as_samples(file.array, port.shape).value_or(file.array));
  }
  if (const auto array = as_samples(file.array, raw_type(port), sample)) return *array;
  fail(Code::BadData,
       "{}: not a whole .npy or IDX file, so taken as raw: expected a multiple of {} bytes for input {}, found {}",
       file.array.name, raw_bytes(raw_type(port), sample), describe_port(port), file.array.shape[0]);
}

Column input_column(const Array& array, const Port& port, Index samples_per_run) {
  const Shape sample = sample_shape(port.shape, samples_per_run);
  auto column = cut_into_samples(array, sample);
  if (!column) {
    fail(Code::BadData, "{}: expected the shape {} for input {}, found {}{}", array.name, describe_samples(sample),
         describe_port(port), to_string(array.shape), channel_order_advice(array.shape, sample));
  }
  if (!port.takes_reals() && array.type != port.type) column->range = range_of(port.type);
  return *column;
}

Target target_column(const ArrayFile& file, const Port& port, Index samples_per_run, Index samples) {
  const std::string& path = file.array.name;
  require_numbers(path, port);
  const auto cut = [&](TensorType type_if_raw, const Shape& shape) {
    if (file.form == ArrayForm::Table)
      return cut_into_samples(rows_as_samples(file.array, shape).value_or(file.array), shape);
    return cut_into_samples(file.is_raw() ? as_samples(file.array, type_if_raw, shape) : file.array, shape);
  };
  const Shape sample = sample_shape(port.shape, samples_per_run);
  const Index classes = sample.empty() ? 1 : sample.back();
  const Shape positions(sample.begin(), sample.end() - (sample.empty() ? 0 : 1));
  const auto values = cut(raw_type(port), sample);
  auto labels = classes > 1 ? cut(TensorType::Float32, positions) : std::nullopt;

  const auto has_all_samples = [&](const std::optional<Column>& column) {
    return column && column->samples == samples;
  };
  if (file.is_raw() && !has_all_samples(values) && !has_all_samples(labels)) {
    fail(Code::BadData,
         "{}: not a whole .npy or IDX file, so taken as raw: expected {} bytes for {} samples of output {}{}, found {}",
         path, samples * raw_bytes(raw_type(port), sample), samples, describe_port(port),
         classes > 1 ? fmt::format(", or {} for float32 labels", samples * raw_bytes(TensorType::Float32, positions))
                     : "",
         file.array.shape[0]);
  }
  if (labels && !has_all_samples(values)) {
    labels->range = WholeRange{0, classes - 1, "a class label"};
    return {TargetKind::Labels, *labels, classes};
  }
  if (!values) {
    fail(Code::BadData, "{}: expected the shape {}{} for output {}, found {}", path, describe_samples(sample),
         classes > 1 ? fmt::format(", or labels {},", describe_samples(positions)) : "", describe_port(port),
         to_string(file.array.shape));
  }
  return {TargetKind::Values, *values, classes};
}

}  // namespace circlet
