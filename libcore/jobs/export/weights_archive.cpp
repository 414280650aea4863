#include "jobs/export/weights_archive.h"

#include <algorithm>
#include <set>

#include "data/files/npy_header.h"
#include "format/zip/zip_writer.h"
#include "quantize/scheme/real_values.h"
#include "quantize/simulate/normalize.h"

namespace circlet {
namespace {

// A sparse constant's dense form is not bounded by the file's size.
constexpr Index most_expanded_elements = Index{1} << 30;

// Unpacking the zip has to stay inside its folder, and readers cut or change names at some characters.
std::string archive_key(std::string name, int tensor) {
  constexpr std::size_t longest = 4096;
  if (name.empty() || name.size() > longest) return fmt::format("tensor_{}", tensor);
  for (std::size_t i = 0; i < name.size(); ++i) {
    const auto letter = static_cast<unsigned char>(name[i]);
    const bool starts_part = i == 0 || name[i - 1] == '/';
    const bool leaves_folder = starts_part && (letter == '/' || name.compare(i, 3, "../") == 0);
    if (letter < ' ' || letter == '\\' || leaves_folder) name[i] = '_';
  }
  // NumPy would take the key "a.npy" for the file of the array "a".
  if (name.ends_with(".npy")) name[name.rfind('.')] = '_';
  return name;
}

class WeightsArchive {
 public:
  explicit WeightsArchive(const Model& model) : model_(with_signed_weights(model)) {}

  const std::vector<ZipMember>& members() const { return members_; }

  // False if NumPy cannot be given its values.
  bool add_constant(int subgraph, int index) {
    const Tensor& tensor = model_.subgraphs[subgraph].tensors[index];
    const std::string prefix = subgraph > 0 ? fmt::format("subgraph_{}/", subgraph) : "";
    const std::string key = prefix + archive_key(tensor.name, index);
    const bool has_numpy_type =
        is_complex(tensor.type) ||
        (is_numeric(tensor.type) && bits_per_element(tensor.type) >= 8 && tensor.type != TensorType::BFloat16);
    const bool has_blocks = tensor.quantization && !tensor.quantization->details.table.empty();
    if (has_numpy_type && !tensor.sparsity && tensor.compression == 0 && !has_blocks) {
      const Bytes data =
          model_.data_of(tensor).slice(0, element_count(tensor.shape) * (bits_per_element(tensor.type) / 8));
      const std::string added = add_array(key, index, tensor.type, tensor.shape, data);
      if (tensor.quantized()) add_scales(added, index, tensor);
      return true;
    }
    if (!RealValues::can_read(tensor) || element_count(tensor.shape) > most_expanded_elements) return false;
    RealValues values(model_, model_.subgraphs[subgraph], tensor);
    if (!values.in_real_units()) return false;
    std::vector<float> dense(element_count(tensor.shape));
    for (; !values.done(); values.advance()) {
      dense[values.position()] = static_cast<float>(values.value());
    }
    add_array(key, index, TensorType::Float32, tensor.shape, Bytes(std::move(dense)));
    return true;
  }

 private:
  // Returns the key, with the tensor's index added if it was taken.
  std::string add_array(std::string key, int tensor, TensorType type, const Shape& shape, const Bytes& data) {
    while (!keys_.insert(key).second) key += fmt::format("#{}", tensor);
    const std::string header = npy_header(type, shape);
    members_.push_back({key + ".npy", {Bytes(std::vector(header.begin(), header.end())), data}});
    return key;
  }

  // Shaped to broadcast against the codes.
  void add_scales(const std::string& key, int index, const Tensor& tensor) {
    const Quantization& quantization = *tensor.quantization;
    const auto shape_of = [&](Index count) {
      const int axis = quantization.quantized_dimension;
      if (count == 1) return Shape{};
      if (axis < 0 || axis >= std::ssize(tensor.shape)) return Shape{count};
      Shape shape(tensor.shape.size(), 1);
      shape[axis] = count;
      return shape;
    };
    // Not integers: NumPy 1 would subtract a single one in the codes' own type, which wraps around.
    std::vector<double> zero_points(quantization.zero_point.begin(), quantization.zero_point.end());
    if (zero_points.empty()) zero_points.push_back(0);
    add_array(key + ".scale", index, TensorType::Float32, shape_of(std::ssize(quantization.scale)),
              Bytes(quantization.scale));
    add_array(key + ".zero_point", index, TensorType::Float64, shape_of(std::ssize(zero_points)), Bytes(zero_points));
  }

  Model model_;
  std::set<std::string> keys_;
  std::vector<ZipMember> members_;
};

}  // namespace

Index write_weights_archive(const Model& model, const OutputFile& file, const Warn& warn) {
  WeightsArchive archive(model);
  for (int s = 0; s < std::ssize(model.subgraphs); ++s) {
    const std::vector<Tensor>& tensors = model.subgraphs[s].tensors;
    for (int t = 0; t < std::ssize(tensors); ++t) {
      if (model.data_of(tensors[t]).empty() || archive.add_constant(s, t)) continue;
      warn({.code = Code::LossyWrite,
            .message = fmt::format("left out {}, {} {}, which cannot be made a NumPy array", tensor_label(model, s, t),
                                   to_string(tensors[t].type), to_string(tensors[t].shape)),
            .place = {.subgraph = s, .tensor = t},
            .severity = Severity::Warning});
    }
  }
  if (archive.members().empty())
    fail(Code::NothingToExport, "expected constants to write to '{}', found none", file.path());
  write_zip(archive.members(), file);
  return std::ssize(archive.members());
}

}  // namespace circlet
