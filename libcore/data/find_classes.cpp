// The part of dataset.h that counts classes before there is an output to match them to.
#include <cmath>
#include <filesystem>
#include <limits>

#include "data/array_file.h"
#include "data/column.h"
#include "data/csv_table.h"
#include "data/data_path.h"
#include "data/dataset.h"
#include "data/images/image_folder.h"
#include "data/npz_file.h"

namespace circlet {
namespace {

// With no ports to tell the name in "NAME=PATH" by, the path is the longest ending that exists.
std::string without_port_name(const std::string& argument) {
  std::error_code unreadable;
  std::string path = argument;
  while (!std::filesystem::exists(path, unreadable) && path.find('=') != path.npos) path.erase(0, path.find('=') + 1);
  return path;
}

// Rows of probabilities, as against a label for each position. In a table, several classes may be set at once.
bool holds_class_rows(const Array& array, const Shape& axes) {
  if (axes.size() < 2) return false;
  double sum = 0;
  float largest = 0;
  in_pieces<float>(element_count(axes), [&](Index start, std::span<float> values) {
    array.read(start, values);
    for (const float value : values) sum += value;
    largest = std::max(largest, std::ranges::max(values));
  });
  const auto rows = static_cast<double>(element_count(std::span(axes).first(axes.size() - 1)));
  return largest <= 1 && (axes.size() == 2 || std::abs(sum - rows) <= 0.01 * rows);
}

Index count_classes(const ArrayFile& file) {
  Array array = file.array;
  if (file.is_raw()) {
    array.type = TensorType::Float32;
    array.shape = {array.shape[0] / array.element_bytes()};
  }
  Shape axes = array.shape;
  if (!axes.empty()) axes.erase(std::remove(axes.begin() + 1, axes.end(), 1), axes.end());
  if (holds_class_rows(array, axes)) return axes.back();

  const Index samples = axes.empty() ? 1 : axes[0], elements = element_count(axes);
  if (elements == 0) fail(Code::BadData, "{}: expected labels, found the shape {}", array.name, to_string(array.shape));
  const Column labels{array, samples, elements / samples,
                      WholeRange{0, std::numeric_limits<std::int32_t>::max(), "a class label"}};
  Index largest = 0;
  in_pieces<std::int64_t>(elements, [&](Index start, std::span<std::int64_t> values) {
    labels.read_whole(start, values);
    largest = std::max(largest, std::ranges::max(values));
  });
  return largest + 1;
}

Classes named_classes(std::vector<std::string> names) {
  std::ranges::sort(names);
  return {std::ssize(names), std::move(names)};
}

}  // namespace

Classes find_classes(const DataRequest& request) {
  if (!request.path) {
    if (request.targets.empty()) return {};
    return {count_classes(open_array_file(without_port_name(request.targets[0]), Port{}, ArrayUse::Target))};
  }
  const std::string& path = *request.path;
  const DataPath data = open_data_path(path);
  if (data.kind == DataPath::Kind::Folder) return named_classes(class_folders(path));
  if (data.kind == DataPath::Kind::Npz) return {count_classes({*NpzFile(path).target({}, true)})};
  if (data.kind == DataPath::Kind::Image) {
    fail(Code::BadData, "{}: one image has no classes; give a folder with a subfolder for each", path);
  }
  const CsvLabels labels = CsvTable(path, data.bytes, request.label).read_labels({}, nullptr);
  return labels.words.empty() ? Classes{count_classes({labels.array})} : named_classes(labels.words);
}

}  // namespace circlet
