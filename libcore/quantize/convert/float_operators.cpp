#include "quantize/convert/float_operators.h"

#include "base/one_of.h"
#include "edit/rewriting.h"
#include "quantize/convert/int8_forms.h"

namespace circlet {
namespace {

int float_version(const Model& model, const Subgraph& subgraph, const Operator& op) {
  const OperatorCode& code = model.operator_codes[op.code];
  const Options& options = op.options;
  if (code.type == "CONV_2D") {
    const Shape &input = subgraph.tensors[op.inputs[0]].shape, &filter = subgraph.tensors[op.inputs[1]].shape;
    const bool is_grouped = input.size() == 4 && filter.size() == 4 && input[3] != filter[3];
    return is_grouped ? 6 : 1;
  }
  if (code.type == "DEPTHWISE_CONV_2D") {
    return options.integer("dilation_w_factor", 1) != 1 || options.integer("dilation_h_factor", 1) != 1 ? 2 : 1;
  }
  if (code.type == "FULLY_CONNECTED") return op.inputs.size() == 2 ? 6 : options.flag("keep_num_dims") ? 5 : 1;
  if (code.type == "TRANSPOSE_CONV")
    return options.flag("fused_activation_function") ? 4 : op.inputs.size() == 4 ? 3 : 1;
  // A version past int8's may be there for another reason, and takes floats as well.
  const Int8Form* form = int8_form(code.type);
  if (form == nullptr || code.version > form->version) return code.version;
  return code.type == "BROADCAST_TO" ? 2 : 1;
}

}  // namespace

std::string_view float_obstacle(const Model& model, const Operator& op) {
  const OperatorCode& code = model.operator_codes[op.code];
  // The one custom operator that is part of LiteRT and reads either.
  if (code.type == "CUSTOM" && code.custom_code != "TFLite_Detection_PostProcess") {
    return "its code is not in the file, and may not take floats";
  }
  if (code.type == "CAST") return "it takes a quantized tensor's codes for plain integers";
  return op.options.flag("weights_format") ? "its weights are shuffled" : "";
}

void adopt_float_form(Model& model, const Subgraph& subgraph, Operator& op) {
  std::erase_if(op.options.fields, [](const Options::Field& field) {
    return is_one_of(field.name, {"asymmetric_quantize_inputs", "quantized_bias_type"});
  });
  op.intermediates.clear();  // they only carry scales
  const int version = float_version(model, subgraph, op);
  const OperatorCode code = model.operator_codes[op.code];
  if (version != code.version) op.code = builtin_code(model, code.type, version);
}

}  // namespace circlet
