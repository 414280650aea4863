// TFLite Micro with its reference kernels and every operator registered. Loading is AllocateTensors().
#include "profiles/conditions.h"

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
      .load_rules =
          {
              {"", type_not_in(0, "STRING"), Code::RuntimeType},
              // Hybrid layers: float activations with integer weights.
              {"BATCH_MATMUL CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED SVDF UNIDIRECTIONAL_SEQUENCE_LSTM",
               where(0, "FLOAT32", same_type(1, 0)), Code::RuntimeType},
              {"TRANSPOSE_CONV", where(2, "FLOAT32", same_type(1, 2)), Code::RuntimeType},
              {"PAD PADV2", type_in(1, "INT32"), Code::RuntimeType},
              {"", has_fixed_size},
              {"UNIDIRECTIONAL_SEQUENCE_LSTM", keeps_state_in_variables},
              {"FILL", constant(0)},
              {"FILL", rank_between(1, 0, 0)},
              {"BROADCAST_TO EXPAND_DIMS PAD PADV2 RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR STRIDED_SLICE TRANSPOSE",
               constant(1)},
              {"SPLIT", constant(0)},
              {"SPLIT_V STRIDED_SLICE", constant(2)},
              {"STRIDED_SLICE", constant(3)},
          },
      .run_rules =
          {
              {"ARG_MAX ARG_MIN", type_in(result, "INT32"), Code::RuntimeType},
              {"QUANTIZE", where(0, "FLOAT32 UINT8", type_not_in(result, "UINT8")), Code::RuntimeType},
              {"CAST", type_not_in(0, "UINT8 INT64"), Code::RuntimeType},
          },
  };
}

}  // namespace circlet::profiles
