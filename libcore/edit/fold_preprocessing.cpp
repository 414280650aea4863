#include "edit/fold_preprocessing.h"

#include <cmath>

#include "data/input_scaling.h"
#include "edit/data_metadata.h"
#include "edit/rewriting.h"

namespace circlet {
namespace {

constexpr std::string_view factors_purpose = "factors", offsets_purpose = "offsets";

std::string name_in_front(const Subgraph& subgraph, std::string_view purpose) {
  return fmt::format("{}/{}", subgraph.tensors[subgraph.inputs[0]].name, purpose);
}

// The scale and zero point with which plain pixels come nearest to their preprocessed values.
QuantParams qparams_for_pixels(const Scaling& scaling, CodeRange codes) {
  double scale = 0, black = 0;
  for (const Rescale& map : scaling) {
    scale = std::max(scale, std::abs(map.scale));
    black -= map.offset / map.scale / static_cast<double>(scaling.size());
  }
  return {static_cast<float>(scale), codes.least + std::llround(std::clamp(black, 0.0, 255.0)), codes};
}

// Writes the operators between the input and the tensor that the old graph starts from.
class PixelFront {
 public:
  PixelFront(Model& model, ChannelAxis axis) : model_(model), graph_(model.subgraphs[0]), axis_(axis) {}

  // Returns what the operators compute, from the input's real values.
  Scaling insert(const QuantParams& qparams, const Scaling& rest) {
    int value = graph_.inputs[0];
    const int end = detach_input();
    set_qparams(graph_.tensors[value], {&qparams, 1});
    const auto any = [&](auto test) { return std::ranges::any_of(rest, test); };
    const bool multiplies = any([](Rescale map) { return std::abs(map.scale - 1) > 1e-4; });
    const bool adds = multiplies || any([&](Rescale map) { return std::abs(map.offset) > 0.51 * qparams.scale; });
    const CodeRange codes = code_range(graph_.tensors[end].type);
    if (adds && codes != qparams.codes) {
      const QuantParams shifted{qparams.scale, qparams.zero_point + codes.least - qparams.codes.least, codes};
      value = add("QUANTIZE", {value}, tensor_like(end, "signed", shifted));
    }
    if (multiplies) {
      std::vector<float> ends;
      for (const Rescale& map : rest) {
        for (const float x : {qparams.span().low, qparams.span().high})
          ends.push_back(x * static_cast<float>(map.scale));
      }
      value = add("MUL", {value, constant(end, factors_purpose, rest, &Rescale::scale)},
                  tensor_like(end, "scaled", qparams_of_values(ends, end)));
    }
    adds ? add("ADD", {value, constant(end, offsets_purpose, rest, &Rescale::offset)}, end)
         : add("QUANTIZE", {value}, end);
    graph_.operators.insert(graph_.operators.begin(), added_.begin(), added_.end());
    return adds ? rest : Scaling{};
  }

 private:
  // A QUANTIZE that alone reads the input is taken over, since TFLite Micro computes nothing else in uint8.
  int detach_input() {
    const int input = graph_.inputs[0];
    std::vector<Operator>& operators = graph_.operators;
    const auto reads = [&](const Operator& op) { return std::ranges::count(op.inputs, input) > 0; };
    const auto reader = std::ranges::find_if(operators, reads);
    if (std::ranges::count_if(operators, reads) == 1 && model_.type_of(*reader) == "QUANTIZE") {
      const int result = reader->outputs[0];
      const QuantParams before = *qparams_of(graph_.tensors[input]);
      const std::optional<QuantParams> after = qparams_of(graph_.tensors[result]);
      if (after && after->scale == before.scale && after->span().low == before.span().low &&
          bits_per_element(graph_.tensors[result].type) == 8) {
        operators.erase(reader);
        return result;
      }
    }
    const int copy = tensor_like(input, "preprocessed", *qparams_of(graph_.tensors[input]));
    for (Operator& op : operators) std::ranges::replace(op.inputs, input, copy);
    return copy;
  }

  int tensor_like(int other, std::string_view purpose, const QuantParams& qparams) {
    Tensor tensor = graph_.tensors[other];
    tensor.name = name_in_front(graph_, purpose);
    tensor.buffer = add_buffer(model_);
    set_qparams(tensor, {&qparams, 1});
    return append_tensor(graph_, std::move(tensor));
  }

  QuantParams qparams_of_values(const std::vector<float>& values, int like) const {
    const QuantParams other = *qparams_of(graph_.tensors[like]);
    const auto [low, high] = std::ranges::minmax(values);
    return qparams_covering({low, high}, other.codes, false).value_or(other);
  }

  int constant(int like, std::string_view purpose, const Scaling& maps, double Rescale::* member) {
    std::vector<float> values;
    for (const Rescale& map : maps) values.push_back(static_cast<float>(map.*member));
    const int index = tensor_like(like, purpose, qparams_of_values(values, like));
    Tensor& tensor = graph_.tensors[index];
    tensor.shape = axis_.stride > 1 ? Shape{std::ssize(values), 1, 1} : Shape{std::ssize(values)};
    tensor.shape_signature.clear();
    model_.buffers[tensor.buffer].data = encode_quantized(tensor, values);
    return index;
  }

  int add(std::string_view type, std::vector<int> inputs, int output) {
    const std::uint32_t code = builtin_code_for(model_, type, graph_.tensors[output].type);
    Operator& op = added_.emplace_back(Operator{code, std::move(inputs), {output}});
    if (type != "QUANTIZE") op.options = {type == "MUL" ? "MulOptions" : "AddOptions"};
    return output;
  }

  Model& model_;
  Subgraph& graph_;
  ChannelAxis axis_;
  std::vector<Operator> added_;
};

}  // namespace

void fold_preprocessing(Model& model, const Warn& warn) {
  const Entry entry = main_entry(model);
  const Scaling scaling = stored_picture_scaling(model, ignore_warning);
  if (entry.inputs.empty() || !differs_from_plain_pixels(scaling, entry.inputs[0])) return;
  const Port& port = entry.inputs[0];
  const ChannelAxis axis = channel_axis_of(port, fixed_batch(entry.inputs, entry.outputs));
  if (scaling.size() > 1 && std::ssize(scaling) != axis.channels) return;

  const std::vector<int> users_before = count_buffer_users(model);
  const QuantParams qparams = qparams_for_pixels(scaling, port.qparams->codes);
  const Scaling plain{as_codes_of(qparams, 0)};
  const Scaling folded = PixelFront(model, axis).insert(qparams, one_after_another(inverse_of(plain), scaling));
  finish_rewrite(model, users_before, warn);
  require_runtime(model, "1.14.0");

  store_picture_scaling(model, plain, warn);
  if (DataRecord record = stored_record(model, ignore_warning); record.subgraph == 0) {
    record.folded = one_after_another(folded, record.folded);
    store_record(model, record);
  }
}

bool is_folded_preprocessing(const Subgraph& subgraph, const Operator& op) {
  if (subgraph.inputs.empty() || op.inputs.size() != 2 || op.inputs[1] < 0) return false;
  const std::string& name = subgraph.tensors[op.inputs[1]].name;
  return name == name_in_front(subgraph, factors_purpose) || name == name_in_front(subgraph, offsets_purpose);
}

}  // namespace circlet
