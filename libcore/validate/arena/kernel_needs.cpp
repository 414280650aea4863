// Sizes with 8-byte pointers are those of the interpreter's Python package. With 4-byte pointers they follow from the
// structs' members; a single size is an upper bound for both.
#include "validate/arena/kernel_needs.h"

#include <string_view>

#include "format/flatbuffer/custom_options.h"
#include "validate/arena/sizes.h"
#include "validate/runtimes/profile.h"

namespace circlet::micro {
namespace {

using profiles::is_listed;
using profiles::result;

// One operator's needs in the making. An operand or an axis that is missing counts as empty.
struct Ask : profiles::Site {
  Index pointer = 0;
  KernelNeeds needs;

  const Tensor& tensor(int operand) const {
    static const Tensor absent{.shape = {0}};
    const Tensor* found = find(operand);
    return found != nullptr ? *found : absent;
  }
  Index rank(int operand) const { return std::ssize(tensor(operand).shape); }
  Index elements(int operand) const { return element_count(tensor(operand).shape); }
  // A negative axis counts from the end.
  Index size(int operand, Index axis) const {
    if (axis < 0) axis += rank(operand);
    return axis >= 0 && axis < rank(operand) ? tensor(operand).shape[axis] : 0;
  }
  bool is(int operand, TensorType type) const { return tensor(operand).type == type; }
  bool is_quantized(int operand) const { return is(operand, TensorType::Int8) || is(operand, TensorType::Int16); }
  Index custom_option(std::string_view name) const {
    return std::max<Index>(read_flex_options(op.custom_options, {{name}}).integer(name), 0);
  }

  void keep(const Shape& factors) { needs.kept.push_back(buffer_bytes(factors)); }
  void keep_each(Index count, Index bytes) { keep({count, aligned(buffer_bytes({bytes}), buffer_alignment)}); }
  void scratch(const Shape& factors) { needs.scratch.push_back(buffer_bytes(factors)); }
  void reopen(std::initializer_list<int> operands) {
    for (const int operand : operands) needs.opened.push_back(&tensor(operand));
  }
};

// A multiplier and a shift for each.
void keep_channels(Ask& ask, Index channels) { ask.keep_each(2, buffer_bytes({channels, 4})); }

void unpack_weights(Ask& ask) {
  if (ask.is(1, TensorType::Int4)) ask.scratch({ask.elements(1)});
}

void copy_output_shape(Ask& ask) { ask.keep({int_array_bytes(ask.rank(result))}); }

// Float ones have the channels' arrays too.
template <int ChannelAxis>
void convolution(Ask& ask) {
  keep_channels(ask, ask.size(1, ChannelAxis));
  unpack_weights(ask);
  ask.reopen({0, 1, result});
}

void transposed_convolution(Ask& ask) {
  keep_channels(ask, ask.size(1, 0));
  if (!ask.is_quantized(2)) return;
  ask.scratch({ask.elements(result), ask.is(2, TensorType::Int8) ? 4 : 8});
  if (ask.is(3, TensorType::Int16)) ask.scratch({ask.elements(3), 8});
  ask.reopen({1, 2, result});
}

void fully_connected(Ask& ask) {
  if (const Index scales = profiles::scale_count(ask.tensor(1)); scales > 1) keep_channels(ask, scales);
  unpack_weights(ask);
}

// Its transposed operands are not scratch: each operator keeps its own.
void batch_matmul(Ask& ask) {
  const auto keep_transposed = [&](int operand) {
    ask.keep({eval_tensor_size.with(ask.pointer)});
    ask.keep({int_array_bytes(ask.rank(operand))});
    ask.keep({tensor_bytes(ask.tensor(operand))});
  };
  if (ask.is_quantized(0)) ask.keep({28});
  if (ask.op.options.flag("adjoint_lhs")) keep_transposed(0);
  if (!ask.op.options.flag("adjoint_rhs")) keep_transposed(1);
  copy_output_shape(ask);
}

void reduction(Ask& ask) {
  ask.scratch({ask.rank(0), 4});
  ask.scratch({ask.elements(1), 4});
  ask.reopen({0, 1});
}

void summing_reduction(Ask& ask) {
  if (ask.is_quantized(0)) {
    ask.scratch({ask.elements(result), 4});
    ask.reopen({result});
  }
  reduction(ask);
}

void softmax(Ask& ask) {
  constexpr Index table_bytes = Index{513} * 2;
  if (ask.is(0, TensorType::Int16)) ask.keep_each(2, table_bytes);
}

template <Index Size>
void keep_if_int8(Ask& ask) {
  if (ask.is(0, TensorType::Int8)) ask.keep({Size});
}

void add_n(Ask& ask) {
  keep_if_int8<40>(ask);
  ask.scratch({std::ssize(ask.op.inputs), ask.pointer});
}

void mirror_pad(Ask& ask) {
  ask.scratch({ask.rank(result), 4});
  ask.scratch({ask.rank(0), 4});
}

void lstm(Ask& ask) {
  constexpr int cell_state = 19;
  ask.needs.scratch.assign(4, tensor_bytes(ask.tensor(cell_state)));
}

void svdf(Ask& ask) {
  ask.scratch({ask.size(0, 0), ask.size(1, 0), 4});
  if (ask.is_quantized(0)) ask.scratch({ask.elements(result), 4});
}

void detection(Ask& ask) {
  const Index boxes = ask.size(0, 1);
  const Index most = ask.custom_option("max_detections");
  const Index classes = ask.custom_option("num_classes");
  ask.scratch({boxes});
  for (const Index words : Shape{4, ask.size(1, 2), 1, 1, most, most, 1, most, std::max(classes, most)}) {
    ask.scratch({boxes, words, 4});
  }
  ask.scratch({boxes, std::min(boxes, most), 4});
}

// The addresses and the sizes of its operands.
void ethos_u(Ask& ask) {
  const Index operands = std::ssize(ask.op.inputs) + std::ssize(ask.op.outputs);
  ask.scratch({operands, 8});
  ask.scratch({operands, ask.pointer});
}

// KISS FFT's plan: a header, and twiddles and room in complex numbers.
void keep_fft_plan(Ask& ask, Index header_pointers) {
  const Index half = ask.custom_option("fft_length") / 2;
  ask.keep({header_pointers * ask.pointer + 264 + (half + half * 3 / 2) * 2 * element_bytes(ask.tensor(0))});
}

void rfft(Ask& ask) {
  keep_fft_plan(ask, 3);
  ask.scratch({ask.custom_option("fft_length"), element_bytes(ask.tensor(0))});
}

void irfft(Ask& ask) { keep_fft_plan(ask, ask.is(0, TensorType::Float32) ? 5 : 3); }

// A ring holds its int16 samples twice.
Index ring_bytes(const Ask& ask, const Shape& samples) { return 5 * ask.pointer + 4 * buffer_bytes(samples); }

void keep_ring_for_each_row(Ask& ask, Index samples) {
  const Index rows = ask.elements(0) / std::max<Index>(ask.size(0, -1), 1);
  ask.keep_each(2, rows * ask.pointer);
  ask.keep_each(rows, ring_bytes(ask, {samples}));
}

void framer(Ask& ask) {
  const Index step = std::max<Index>(ask.custom_option("frame_step"), 1);
  keep_ring_for_each_row(ask, aligned(ask.custom_option("frame_size"), step));
}

void delay(Ask& ask) { keep_ring_for_each_row(ask, ask.size(0, -1) + ask.custom_option("delay_length")); }

void stacker(Ask& ask) {
  const Index frames = ask.custom_option("stacker_left_context") + ask.custom_option("stacker_right_context") + 1;
  ask.keep({ring_bytes(ask, {frames, ask.custom_option("num_channels")})});
}

void overlap_add(Ask& ask) {
  const Index rows = ask.elements(0) / std::max<Index>(buffer_bytes({ask.size(0, -2), ask.size(0, -1)}), 1);
  ask.keep({rows, ask.pointer});
  ask.keep_each(rows, ask.size(0, -1) * element_bytes(ask.tensor(0)));
}

struct KernelRow {
  std::string_view operators;
  StructSize options;
  StructSize data;
  void (*more)(Ask&) = nullptr;
};

constexpr KernelRow kernel_rows[] = {
    {"BATCH_TO_SPACE_ND BROADCAST_ARGS BROADCAST_TO CEIL COS DYNAMIC_UPDATE_SLICE EXP EXPAND_DIMS FILL FLOOR FLOOR_DIV "
     "FLOOR_MOD LOG LOGICAL_AND LOGICAL_NOT LOGICAL_OR MAXIMUM MINIMUM NEG READ_VARIABLE REVERSE_V2 ROUND SIN SLICE "
     "SQRT SQUARE TRANSPOSE ZEROS_LIKE"},
    {"CONV_2D", {28}, {64, 80}, convolution<0>},
    {"DEPTHWISE_CONV_2D", {28}, {64, 80}, convolution<3>},
    {"TRANSPOSE_CONV", {20}, {80, 88}, transposed_convolution},
    {"FULLY_CONNECTED", {32}, {56, 72}, fully_connected},
    {"BATCH_MATMUL", {3}, {16, 32}, batch_matmul},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", {16}, {688}, lstm},
    {"SVDF", {12}, {36}, svdf},
    {"AVERAGE_POOL_2D MAX_POOL_2D", {40}, {32}},
    {"L2_POOL_2D", {40}, {}, copy_output_shape},
    {"MEAN SUM", {1}, {44}, summing_reduction},
    {"REDUCE_ALL REDUCE_MAX REDUCE_MIN", {1}, {44}, reduction},
    {"CUMSUM", {2}, {}, keep_if_int8<36>},
    {"L2_NORMALIZATION", {4}, {4}},

    {"ADD", {8}, {60}},
    {"ADD_N", {}, {}, add_n},
    {"SUB", {8}, {52}},
    {"MUL", {4}, {36}},
    {"DIV", {4}, {28}},
    {"SQUARED_DIFFERENCE", {}, {112}},
    {"DEQUANTIZE EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL NOT_EQUAL QUANTIZE", {}, {32}},
    {"SELECT_V2", {}, {1}},

    {"ABS PRELU RELU RSQRT", {}, {28}},
    {"ELU", {}, {256}},
    {"HARD_SWISH", {}, {20}},
    {"LEAKY_RELU", {4}, {24}},
    {"LOGISTIC", {}, {16}},
    {"TANH", {}, {16}, [](Ask& ask) { ask.reopen({0}); }},
    {"RELU6", {}, {8}},
    {"SOFTMAX", {4}, {56, 80}, softmax},
    {"LOG_SOFTMAX", {}, {}, keep_if_int8<40>},

    {"ARG_MAX ARG_MIN SHAPE SPLIT SPLIT_V", {4}},
    {"CAST PACK UNPACK", {8}},
    {"RESHAPE SQUEEZE", {36}},
    {"RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", {2}},
    {"CONCATENATION", {8}, {64, 80}, [](Ask& ask) { ask.reopen({0}); }},
    {"DEPTH_TO_SPACE SPACE_TO_DEPTH", {4}, {}, copy_output_shape},
    {"GATHER", {8}, {}, copy_output_shape},
    {"GATHER_ND", {}, {}, copy_output_shape},
    {"EMBEDDING_LOOKUP", {}, {8, 16}, copy_output_shape},
    {"MIRROR_PAD", {4}, {20}, mirror_pad},
    {"PAD PADV2", {}, {56}},
    {"SPACE_TO_BATCH_ND", {}, {4}},
    {"STRIDED_SLICE", {24}, {84}},

    {"IF WHILE", {8}, {8}},
    {"CALL_ONCE", {4}, {8}},
    {"VAR_HANDLE", {8, 16}, {4}},
    {"ASSIGN_VARIABLE", {}, {4}},

    {"TFLite_Detection_PostProcess", {}, {112}, detection},
    {"CIRCULAR_BUFFER", {}, {8}, [](Ask& ask) { ask.reopen({result}); }},
    {"ethos-u", {}, {12}, ethos_u},
    {"BasicClassifier SignalFftAutoScale SignalFilterBankSquareRoot"},
    {"SignalEnergy SignalFilterBankLog SignalPCAN SignalWindow", {}, {8}},
    {"SignalFilterBank", {}, {64}, [](Ask& ask) { ask.keep({ask.custom_option("num_channels") + 1, 8}); }},
    {"SignalFilterBankSpectralSubtraction",
     {},
     {56},
     [](Ask& ask) { ask.keep({ask.custom_option("num_channels"), 4}); }},
    {"SignalRfft", {}, {32, 48}, rfft},
    {"SignalIrfft", {}, {32}, irfft},
    {"SignalFramer", {}, {28, 40}, framer},
    {"SignalDelay", {}, {32}, delay},
    {"SignalStacker", {}, {56}, stacker},
    {"SignalOverlapAdd", {}, {32}, overlap_add},
};

// Most kernels open every operand at most once. Those that take any number of them open only one.
void open_operands(Ask& ask, std::string_view type) {
  if (is_listed("ethos-u IF PACK SPLIT SPLIT_V UNPACK WHILE", type)) return ask.reopen({0});
  for (const std::vector<int>* operands : {&ask.op.inputs, &ask.op.outputs}) {
    for (const int tensor : *operands) {
      if (tensor >= 0) ask.needs.opened.push_back(&ask.subgraph.tensors[tensor]);
    }
  }
}

}  // namespace

const std::string& kernel_name(const OperatorCode& code) {
  return code.type == "CUSTOM" ? code.custom_code : code.type;
}

std::optional<KernelNeeds> kernel_needs(const Model& model, const Subgraph& subgraph, const Operator& op,
                                        Index pointer_bytes) {
  const std::string& type = kernel_name(model.operator_codes[op.code]);
  const KernelRow* row =
      std::ranges::find_if(kernel_rows, [&](const KernelRow& listed) { return is_listed(listed.operators, type); });
  if (row == std::end(kernel_rows)) return std::nullopt;
  Ask ask{{model, subgraph, op},
          pointer_bytes,
          {.options = row->options.with(pointer_bytes), .data = row->data.with(pointer_bytes)}};
  // The tables of less than a word hold only bools, and these two hold pointers.
  if (ask.needs.options >= 4)
    ask.needs.options_alignment = is_listed("FULLY_CONNECTED VAR_HANDLE", type) ? pointer_bytes : 4;
  open_operands(ask, type);
  if (row->more != nullptr) row->more(ask);
  return std::move(ask.needs);
}

}  // namespace circlet::micro
