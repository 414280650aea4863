// LiteRT's interpreter on the CPU, with or without XNNPACK. Its limits are those on the forms of quantized weights.
#include "format/flatbuffer/operator_names.h"
#include "validate/runtimes/conditions.h"

namespace circlet::profiles {
namespace {

std::string is_in_tflite(const Site& site) {
  return operator_number(site.model.type_of(site.op)) < 0 ? "lacks this operator, which only circle has" : "";
}

std::string looks_up_whole_bytes(const Site& site) {
  const Tensor& table = *site.find(1);
  if (table.shape.empty()) return {};
  const Index run =
      table.has_block_scales() ? table.quantization->details.integer("block_size") : dense_strides(table.shape)[0];
  return run % 2 == 0 ? "" : fmt::format("needs rows and blocks of INT4 to have an even length, found {}", run);
}

}  // namespace

Profile litert() {
  constexpr std::string_view wrong = "gives wrong outputs";
  return {
      .name = "litert",
      .lists_kernels = false,
      .custom_operators = "AudioSpectrogram Mfcc NumericVerify TFLite_Detection_PostProcess",
      .loads_plugins = true,
      .load_rules =
          {
              {"", is_in_tflite, Code::RuntimeOperator},
              {"BATCH_MATMUL TRANSPOSE_CONV", type_not_in(1, "INT4"), Code::RuntimeType},
              {"DEPTHWISE_CONV_2D", where(0, "FLOAT32", where(1, "INT8", scale_per_channel(1, 3))), Code::RuntimeType},
              {"FULLY_CONNECTED", where_blockwise(1, type_not_in(1, "INT8")), Code::RuntimeType},
              {"DEQUANTIZE", has_plain_scales, Code::RuntimeType},
          },
      .run_rules =
          {
              {"DEPTHWISE_CONV_2D", where(0, "FLOAT32", type_not_in(1, "INT4")), Code::RuntimeType},
              {"EMBEDDING_LOOKUP", where_blockwise(1, type_not_in(1, "INT8")), Code::RuntimeType},
              silently("DEPTHWISE_CONV_2D", wrong, where(0, "INT16", type_not_in(1, "INT4"))),
              silently("BATCH_MATMUL", wrong, where(0, "INT8 INT16", at_most_one_scale(1))),
              silently("EMBEDDING_LOOKUP", wrong, where(1, "INT4", looks_up_whole_bytes)),
          },
  };
}

}  // namespace circlet::profiles
