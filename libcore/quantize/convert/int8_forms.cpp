#include "quantize/convert/int8_forms.h"

#include <algorithm>

namespace circlet {
namespace {

// LiteRT has a few more, which lose too much in 8 bits: EXP, LOG, RSQRT, SQRT, TOPK_V2 and the comparisons.
constexpr Int8Form int8_forms[] = {
    {"ABS", 2, "2.4.0"},
    {"ADD"},
    {"ARG_MAX"},
    {"ARG_MIN"},
    {"AVERAGE_POOL_2D"},
    {"BATCH_MATMUL", 2, "2.3.0"},
    {"BATCH_TO_SPACE_ND"},
    {"BROADCAST_TO", 3, "2.5.0"},
    {"CONCATENATION"},
    {"CONV_2D", 3},
    {"DEPTHWISE_CONV_2D", 3},
    {"DEPTH_TO_SPACE", 2, "2.5.0"},
    {"ELU", 1},
    {"EMBEDDING_LOOKUP", 3},
    {"EXPAND_DIMS", 1},
    {"FULLY_CONNECTED", 4},
    {"GATHER"},
    {"GATHER_ND", 1},
    {"GELU", 2, "2.9.0"},
    {"HARD_SWISH", 1},
    {"L2_NORMALIZATION"},
    {"LEAKY_RELU", 1},
    {"LOGISTIC"},
    {"LOG_SOFTMAX"},
    {"MAXIMUM"},
    {"MAX_POOL_2D"},
    {"MEAN"},
    {"MINIMUM"},
    {"MIRROR_PAD", 2, "2.3.0"},
    {"MUL", 2, "1.15.0"},  // which has version 3 too
    {"PACK"},
    {"PAD"},
    {"PADV2"},
    {"PRELU", 1},
    {"REDUCE_MAX"},
    {"REDUCE_MIN"},
    {"RELU", 2, "2.1.0"},
    {"RELU6"},
    {"RELU_0_TO_1", 1},
    {"RELU_N1_TO_1", 1},
    {"RESHAPE", 1},
    {"RESIZE_BILINEAR"},
    {"RESIZE_NEAREST_NEIGHBOR"},
    {"REVERSE_V2", 3, "2.5.0"},
    {"SELECT"},
    {"SELECT_V2", 1},
    {"SHAPE", 1},
    {"SLICE"},
    {"SOFTMAX"},
    {"SPACE_TO_BATCH_ND"},
    {"SPACE_TO_DEPTH"},
    {"SPLIT"},
    {"SPLIT_V", 2, "2.3.0"},
    {"SQUARED_DIFFERENCE", 2, "2.5.0"},
    {"SQUEEZE", 1},
    {"STRIDED_SLICE"},
    {"SUB"},
    {"SUM", 2, "1.15.0"},
    {"TANH"},
    {"TILE", 3, "2.8.0"},
    {"TRANSPOSE"},
    {"TRANSPOSE_CONV", 2, "2.2.0"},
    {"UNPACK"},
};

}  // namespace

const Int8Form* int8_form(std::string_view type) {
  const Int8Form* found = std::ranges::find(int8_forms, type, &Int8Form::type);
  return found == std::end(int8_forms) ? nullptr : found;
}

}  // namespace circlet
