#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "base/diagnostic.h"
#include "format/flatbuffer/model_file.h"
#include "format/flatbuffer/operator_names.h"
#include "format/flatbuffer/schema.h"

namespace circlet {
namespace {

// Each feature that tflite lacks, named once with its first user.
class CircleOnlyFeatures {
 public:
  explicit CircleOnlyFeatures(const Model& model) : model_(model) {
    for (int s = 0; s < model.subgraphs.size(); ++s) {
      const Subgraph& graph = model.subgraphs[s];
      if (graph.channels_first) note("the channels-first layout", {s});
      for (int t = 0; t < graph.tensors.size(); ++t) check_tensor(graph.tensors[t], {.subgraph = s, .tensor = t});
      for (int o = 0; o < graph.operators.size(); ++o) check_operator(graph.operators[o], {s, o});
    }
    // TensorFlow Lite resolves even the codes that no operator uses.
    for (const OperatorCode& code : model.operator_codes) {
      if (is_circle_only(code)) uses_.try_emplace("the operator " + code.type, Use{{}, 1});
    }
  }

  std::vector<std::string> list() const {
    std::vector<std::string> lines;
    for (const auto& [feature, use] : uses_) {
      const std::string others = use.count > 1 ? fmt::format(" and {} more", use.count - 1) : "";
      lines.push_back(fmt::format("{}, in {}{}", feature, label(use.first), others));
    }
    return lines;
  }

 private:
  struct Use {
    Place first;
    int count = 0;
  };

  static bool is_circle_only(const OperatorCode& code) { return operator_number(code.type) < 0; }

  void note(const std::string& feature, Place place) { ++uses_.try_emplace(feature, Use{place}).first->second.count; }

  std::string label(Place place) const {
    if (place.subgraph < 0) return "the list of operator codes";
    if (place.op >= 0) return operator_label(model_, place.subgraph, place.op);
    if (place.tensor >= 0) return tensor_label(model_, place.subgraph, place.tensor);
    return fmt::format("subgraph {}", place.subgraph);
  }

  void check_type(TensorType type, Place place) {
    if (static_cast<int>(type) < 0) note("the type " + to_string(type), place);
  }

  void check_tensor(const Tensor& tensor, Place place) {
    // LiteRT has UINT4 too, but only for weights.
    if (tensor.type != TensorType::UInt4 || model_.data_of(tensor).empty()) check_type(tensor.type, place);
    for (const Tensor::Variant& variant : tensor.variants) check_type(variant.type, place);
    if (tensor.compression != 0) note("compressed data", place);
    if (tensor.quantization) check_options(tensor.quantization->details, "QuantizationDetails", place);
  }

  void check_operator(const Operator& op, Place place) {
    if (op.code < model_.operator_codes.size() && is_circle_only(model_.operator_codes[op.code])) {
      return note("the operator " + model_.type_of(op), place);
    }
    check_options(op.options, "BuiltinOptions", place);
  }

  void check_options(const Options& options, std::string_view union_name, Place place) {
    if (options.table.empty()) return;
    const auto* member = schema::of(Format::Tflite).enums.at(union_name).find(options.table);
    if (member == nullptr) return note(std::string(options.table), place);
    for (const schema::Field& field : schema::of(Format::Circle).tables.at(options.table).fields) {
      if (field.choices == nullptr) continue;
      const auto* choice = field.choices->find(options.integer(field.name));
      if (choice == nullptr || member->table->at(field.name).choices->find(choice->value) != nullptr) continue;
      note(fmt::format("{} {}", field.name, choice->name), place);
    }
  }

  const Model& model_;
  std::map<std::string, Use> uses_;
};

std::string sentence(std::string_view opening, const std::vector<std::string>& items) {
  return items.empty() ? "" : fmt::format("{}{}", opening, fmt::join(items, "; "));
}

void refuse_external_weights(const Model& model) {
  for (int s = 0; s < model.subgraphs.size(); ++s) {
    for (int t = 0; t < model.subgraphs[s].tensors.size(); ++t) {
      if (model.subgraphs[s].tensors[t].external_buffer == 0) continue;
      const std::string fault = external_fault(model, model.subgraphs[s].tensors[t]);
      if (!model.bundle.empty()) fail(Code::NoDecoder, "{}", fault);
      fail(Code::LossyWrite, "{} keeps its values in another file, which a rewrite would leave behind: {}",
           tensor_label(model, s, t), fault);
    }
  }
}

}  // namespace

void require_writable(const Model& model, Format format) {
  refuse_external_weights(model);
  const std::string unknown = sentence("a rewrite would lose what circlet does not know: ", model.unknown_parts);
  const std::string lacking =
      format == Format::Tflite ? sentence("tflite cannot hold ", CircleOnlyFeatures(model).list()) : "";
  if (unknown.empty() && lacking.empty()) return;
  fail(Code::LossyWrite, "{}{}{}", unknown, unknown.empty() || lacking.empty() ? "" : "; and ", lacking);
}

}  // namespace circlet
