// The parts of dataset.h that settle shapes before there is a Dataset.
#include <algorithm>

#include "data/dataset.h"
#include "data/files/array_file.h"
#include "data/files/csv_table.h"
#include "data/files/data_path.h"
#include "data/files/npz_file.h"
#include "data/files/port_files.h"
#include "data/images/image_decoding.h"
#include "data/images/image_folder.h"
#include "data/sample_shapes.h"

namespace circlet {
namespace {

bool is_unknown(Index size) { return size < 0; }

bool has_unknown_batch(const Port& port) { return !port.shape_signature.empty() && port.shape_signature[0] < 0; }

bool has_unknown_inner_axis(const Port& port) {
  const Shape& signature = port.shape_signature;
  return !signature.empty() && std::any_of(signature.begin() + 1, signature.end(), is_unknown);
}

// The port's shape if the array holds samples along axis 0. Where it cannot, Dataset will say so.
Shape shape_for_samples(const Port& port, const std::optional<Shape>& array) {
  Shape shape = port.shape;
  if (has_unknown_batch(port)) shape[0] = 1;
  if (!array || array->empty() || !has_unknown_inner_axis(port)) return shape;

  const auto inner = std::span(port.shape_signature).subspan(1);
  const std::span<const Index> sizes = *array;
  // The file's leading axes: the samples; the samples and the tensor's own batch; or none, for a lone sample.
  const std::size_t leading_axes = sizes.size() > shape.size() && sizes[1] == shape[0] ? 2 : 1;
  auto filled = fill_signature(inner, sizes.subspan(leading_axes));
  if (!filled) filled = fill_signature(inner, sizes);
  if (filled) std::ranges::copy(*filled, shape.begin() + 1);
  return shape;
}

bool is_one_tensor(const Port& port, const std::optional<Shape>& array) {
  const Shape& signature = port.shape_signature.empty() ? port.shape : port.shape_signature;
  return array && std::ranges::equal(signature, *array, [](Index a, Index b) { return is_unknown(a) || a == b; });
}

// Unknown channels are RGB, and an unknown height and width are those that the images share.
Shape shape_for_images(const std::string& path, const Port& port) {
  Shape shape = shape_for_samples(port, std::nullopt);
  const Shape& signature = port.shape_signature;
  if (!has_unknown_inner_axis(port) || (shape.size() != 3 && shape.size() != 4)) return shape;
  const bool channels_first = shape.size() == 4 && signature[1] > 0 && signature[1] <= 4 && is_unknown(signature[3]);
  const std::size_t height = channels_first ? 2 : 1, width = height + 1;
  if (shape.size() == 4 && !channels_first && is_unknown(signature[3])) shape[3] = 3;
  if (!is_unknown(signature[height]) && !is_unknown(signature[width])) return shape;
  if (const auto size = common_image_size(list_images(path, nullptr))) {
    if (is_unknown(signature[height])) shape[height] = size->height;
    if (is_unknown(signature[width])) shape[width] = size->width;
  } else if (shape[height] == 1 || shape[width] == 1) {
    fail(Code::BadData, "{}: the images differ in size, and input {} leaves it open; choose one with @input_shape",
         path, describe_port(port));
  }
  return shape;
}

}  // namespace

std::vector<Shape> input_shapes_from_data(const DataRequest& request, std::span<const Port> inputs) {
  // Opening a file can mean unpacking it, so it is done only where the answer may depend on it.
  const bool batches_may_differ = inputs.size() > 1 && std::ranges::any_of(inputs, has_unknown_batch);
  std::optional<NpzFile> npz;
  if (request.path && (batches_may_differ || std::ranges::any_of(inputs, has_unknown_inner_axis))) {
    using enum DataPath::Kind;
    const DataPath data = open_data_path(*request.path);
    if (data.kind == Npz) npz.emplace(*request.path);
    if ((data.kind == Folder || data.kind == Image) && inputs.size() == 1)
      return {shape_for_images(*request.path, inputs[0])};
    if (data.kind == Csv && inputs.size() == 1) {
      return {
          shape_for_samples(inputs[0], Shape{1, CsvTable(*request.path, data.bytes, request.label).value_columns()})};
    }
  }
  const auto paths = assign_to_ports(request.inputs, inputs, "input");
  std::vector<Shape> as_samples, as_one_run;
  std::vector<std::optional<Index>> counts;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    std::optional<Shape> array;
    if (paths[i] && (batches_may_differ || has_unknown_inner_axis(inputs[i]))) {
      const ArrayFile file = open_array_file(*paths[i], inputs[i], ArrayUse::Input);
      if (!file.is_raw()) array = file.array.shape;
    }
    if (npz) array = npz->input(inputs[i], i == 0).shape;
    as_samples.push_back(shape_for_samples(inputs[i], array));
    if (!is_one_tensor(inputs[i], array)) continue;
    as_one_run.push_back(*array);
    counts.push_back(count_samples(*array, as_samples.back()));
  }
  // Files that should hold the same samples but differ in length are a mistake, which Dataset reports.
  const bool counts_differ = std::ranges::adjacent_find(counts, std::ranges::not_equal_to{}) != counts.end();
  const bool can_only_be_one_run =
      as_one_run.size() == inputs.size() && counts_differ && !std::ranges::all_of(inputs, has_unknown_batch);
  return can_only_be_one_run ? as_one_run : as_samples;
}

Index fixed_batch(std::span<const Port> inputs, std::span<const Port> outputs) {
  if (inputs.empty() || inputs[0].shape.empty() || inputs[0].shape[0] < 1) return 1;
  const Index batch = inputs[0].shape[0];
  const auto has_batch = [&](const Port& port) { return !port.shape.empty() && port.shape[0] == batch; };
  const auto divides = [&](const Port& port) { return !port.shape.empty() && port.shape[0] % batch == 0; };
  return std::ranges::all_of(inputs, has_batch) && std::ranges::all_of(outputs, divides) ? batch : 1;
}

}  // namespace circlet
