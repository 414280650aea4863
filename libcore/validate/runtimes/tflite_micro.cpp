// TFLite Micro with its reference kernels and every operator registered. Loading is AllocateTensors().
#include <algorithm>
#include <cmath>

#include "validate/runtimes/conditions.h"
#include "validate/runtimes/scale_conditions.h"

namespace circlet::profiles {
namespace {

// It takes a size of 0 to mean one that comes at run time.
std::string has_fixed_size(const Site& site) {
  const Tensor* output = site.find(result);
  if (output == nullptr || element_count(output->shape) != 0) return {};
  return fmt::format("needs the output to have a fixed size above 0, found {}", to_string(output->shape));
}

std::string keeps_state_in_variables(const Site& site) {
  for (const int operand : {18, 19}) {  // the output state and the cell state
    const Tensor* state = site.find(operand);
    if (state != nullptr && !state->is_variable) {
      return fmt::format("needs input {} to be a variable tensor, found a plain one", operand);
    }
  }
  return {};
}

// A hybrid layer has float activations and integer or float16 weights.
Test is_not_hybrid(int input) {
  return where(input, "FLOAT32", [mixes = same_type(1, input)](const Site& site) {
    const Message fault = mixes(site);
    return fault.empty()
               ? fault
               : compose("{}; export it with @dequantize, and then with @quantize int8 if it should be small", fault);
  });
}

std::string has_dense_constants(const Site& site) {
  for (int operand = 0; operand < std::ssize(site.op.inputs); ++operand) {
    const Tensor* tensor = site.find(operand);
    if (tensor != nullptr && tensor->sparsity)
      return fmt::format("needs input {} to be dense, found it sparse", operand);
  }
  return {};
}

// It leaves the padding's value unset.
std::string pads_nothing(const Site& site) {
  const bool pads = std::ranges::any_of(integers_of(site, 2), [](Index amount) { return amount != 0; });
  return pads ? "needs paddings of 0, found others" : "";
}

std::string slices_plainly(const Site& site) {
  for (const std::string_view option : {"ellipsis_mask", "new_axis_mask", "offset"}) {
    if (site.op.options.flag(option)) return fmt::format("needs {} to be unset, found it set", option);
  }
  const Tensor *input = site.find(0), *begin = site.find(1);
  if (input == nullptr || begin == nullptr || element_count(begin->shape) >= std::ssize(input->shape)) return {};
  return fmt::format("needs a begin for each of {} axes, found {}", input->shape.size(), element_count(begin->shape));
}

std::string joins_few_inputs(const Site& site) {
  constexpr std::size_t most = 10;
  return site.op.inputs.size() > most ? fmt::format("needs at most {} inputs, found {}", most, site.op.inputs.size())
                                      : "";
}

std::vector<Kernel> tflite_micro_kernels() {
  constexpr Purpose load = Purpose::Load;
  constexpr Purpose run = Purpose::Run;
  return {
      {"EXP L2_POOL_2D ROUND", "FLOAT32", load},
      {"COS FLOOR FLOOR_DIV FLOOR_MOD NEG SIN SQRT SQUARE", "FLOAT32"},
      {"ADD_N DEPTH_TO_SPACE GATHER GATHER_ND L2_NORMALIZATION SPACE_TO_DEPTH", "FLOAT32 INT8", load},
      {"ARG_MAX ARG_MIN BATCH_TO_SPACE_ND ELU HARD_SWISH LOG_SOFTMAX MIRROR_PAD REDUCE_MAX REDUCE_MIN RESIZE_BILINEAR "
       "SPACE_TO_BATCH_ND",
       "FLOAT32 INT8"},
      {"AVERAGE_POOL_2D BATCH_MATMUL CONV_2D MAX_POOL_2D SOFTMAX", "FLOAT32 INT8 INT16", load},
      {"ABS DEPTHWISE_CONV_2D EXPAND_DIMS FULLY_CONNECTED LEAKY_RELU LOGISTIC MEAN PRELU RELU RELU6 "
       "RESIZE_NEAREST_NEIGHBOR RSQRT SUM TANH TRANSPOSE UNIDIRECTIONAL_SEQUENCE_LSTM",
       "FLOAT32 INT8 INT16"},
      {"SELECT_V2 TRANSPOSE_CONV", "FLOAT32 INT8 INT16", run, result},
      {"DIV FILL", "FLOAT32 INT8 INT32", run, result},
      {"ADD MUL PAD PADV2 SPLIT SPLIT_V SUB UNPACK", "FLOAT32 INT8 INT16 INT32", run, result},
      {"GREATER MAXIMUM MINIMUM PACK", "FLOAT32 INT8 INT16 INT32 INT64"},
      {"GREATER_EQUAL LESS LESS_EQUAL", "FLOAT32 INT8 INT32 INT64"},
      {"EQUAL NOT_EQUAL", "FLOAT32 INT8 INT32 INT64 BOOL"},
      {"SLICE", "FLOAT32 INT8 INT16 INT32 BOOL"},
      {"CONCATENATION", "FLOAT32 INT8 INT16 INT32 INT64 BOOL", load},
      {"DEQUANTIZE", "INT8 UINT8 INT16", load},
      {"ASSIGN_VARIABLE BROADCAST_ARGS BROADCAST_TO CALL_ONCE CAST CEIL CUMSUM DYNAMIC_UPDATE_SLICE EMBEDDING_LOOKUP "
       "IF LOG LOGICAL_AND LOGICAL_NOT LOGICAL_OR QUANTIZE READ_VARIABLE REDUCE_ALL RESHAPE REVERSE_V2 SHAPE "
       "SQUARED_DIFFERENCE SQUEEZE STRIDED_SLICE SVDF VAR_HANDLE WHILE ZEROS_LIKE"},
  };
}

std::vector<Rule> tflite_micro_load_rules() {
  return {
      {"", type_not_in(0, "STRING"), Code::RuntimeType},
      {"BATCH_MATMUL CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED SVDF UNIDIRECTIONAL_SEQUENCE_LSTM", is_not_hybrid(0),
       Code::RuntimeType},
      {"TRANSPOSE_CONV", is_not_hybrid(2), Code::RuntimeType},
      {"CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED TRANSPOSE_CONV", type_not_in(1, "INT2 UINT4"), Code::RuntimeType},
      {"CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED", where(0, "INT16", type_not_in(1, "INT4")), Code::RuntimeType},
      {"FULLY_CONNECTED", where(1, "INT4", at_most_one_scale(1)), Code::RuntimeType},
      {"EMBEDDING_LOOKUP TRANSPOSE_CONV", type_not_in(1, "INT4"), Code::RuntimeType},
      {"BATCH_MATMUL", same_type(1, 0), Code::RuntimeType},
      {"PRELU", where(0, "INT16", type_in(1, "INT8")), Code::RuntimeType},
      {"PAD PADV2", type_in(1, "INT32"), Code::RuntimeType},
      {"", has_plain_scales, Code::RuntimeType},
      {"", has_fixed_size},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM", keeps_state_in_variables},
      {"FILL", constant(0)},
      {"FILL", rank_between(1, 0, 0)},
      {"BROADCAST_TO EXPAND_DIMS PAD PADV2 RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR STRIDED_SLICE TRANSPOSE",
       constant(1)},
      {"SPLIT", constant(0)},
      {"SPLIT_V STRIDED_SLICE", constant(2)},
      {"STRIDED_SLICE", constant(3)},
      {"STRIDED_SLICE", slices_plainly},
      {"STRIDED_SLICE", rank_between(0, 0, 4)},
      {"PAD PADV2 TRANSPOSE", rank_between(0, 0, 5)},
      {"CONCATENATION", rank_between(0, 0, 6)},
      {"CONCATENATION", joins_few_inputs},
      {"CONCATENATION L2_NORMALIZATION", activation_in("NONE")},
      {"SVDF", present(3)},

      {"CONCATENATION", where(0, "INT8", inputs_have_result_qparams)},
      {"AVERAGE_POOL_2D MAX_POOL_2D", qparams_near_result(0, 1e-6)},
      {"LOG_SOFTMAX SOFTMAX", has_fixed_result_qparams},
      {"LOGISTIC TANH", where(0, "INT16", has_fixed_result_qparams)},
      {"LOG_SOFTMAX SOFTMAX", where(0, "INT8", input_scale_between(0x1p-26, INFINITY))},
      {"ABS BATCH_MATMUL CONCATENATION LOGISTIC MUL PRELU RELU SOFTMAX SQUARED_DIFFERENCE TANH",
       where(0, "INT16", has_symmetric_int16)},
      {"FULLY_CONNECTED", bias_scale_fits},
      {"HARD_SWISH", rescales_by_less_than(128)},
      {"ADD SUB", where(0, "INT8", rescales_by_less_than(0x1p19))},
      {"ADD_N", rescales_by_less_than(0x1p19)},
  };
}

std::vector<Rule> tflite_micro_run_rules() {
  constexpr std::string_view wrong = "gives wrong outputs";
  return {
      {"ARG_MAX ARG_MIN", type_in(result, "INT32"), Code::RuntimeType},
      {"QUANTIZE", where(0, "FLOAT32 UINT8", type_not_in(result, "UINT8")), Code::RuntimeType},
      {"CAST", type_not_in(0, "UINT8 INT64"), Code::RuntimeType},
      {"SLICE", rank_between(0, 0, 5)},
      {"REDUCE_MAX REDUCE_MIN", qparams_near_result(0, 0)},
      silently("", wrong, has_inline_data),
      silently("", wrong, has_dense_constants),
      silently("DEQUANTIZE", wrong, at_most_one_scale(0)),
      silently("BATCH_MATMUL EMBEDDING_LOOKUP", wrong, at_most_one_scale(1)),
      silently("SPACE_TO_BATCH_ND", wrong, pads_nothing),
      silently("RELU6", wrong, codes_mean_the_same),
      silently("L2_NORMALIZATION LOGISTIC TANH", wrong, where(0, "INT8", has_fixed_result_qparams)),
      silently("LOGISTIC TANH", wrong, where(0, "INT8", input_scale_between(0x1p-30, 8))),
      silently("PAD", wrong, has_symmetric_int16),
      silently("CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV", wrong, has_symmetric_weights),
      silently("BATCH_MATMUL CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED MUL SQUARED_DIFFERENCE TRANSPOSE_CONV",
               "overflows", where(result, "INT8", rescales_by_less_than(0x1p15))),
  };
}

}  // namespace

Profile tflite_micro() {
  return {
      .name = "tflite-micro",
      .kernels = tflite_micro_kernels(),
      .custom_operators =
          "BasicClassifier CIRCULAR_BUFFER ethos-u SignalDelay SignalEnergy SignalFftAutoScale "
          "SignalFilterBank SignalFilterBankLog SignalFilterBankSpectralSubtraction "
          "SignalFilterBankSquareRoot SignalFramer SignalIrfft SignalOverlapAdd SignalPCAN SignalRfft "
          "SignalStacker SignalWindow TFLite_Detection_PostProcess TFLM_DECODE",
      .load_rules = tflite_micro_load_rules(),
      .run_rules = tflite_micro_run_rules(),
  };
}

}  // namespace circlet::profiles
