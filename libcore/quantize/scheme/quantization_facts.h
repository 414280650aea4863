// What an operator declares about quantization: what TFLite's specification demands of its scales, how rounding errors
// pass through it, and what its integer kernels take. With the defaults it trains in a quantized model, rescaling
// freely, and a conversion to integers leaves it in float.
#pragma once

#include <optional>
#include <string_view>

#include "graph/input_set.h"
#include "model/quant_params.h"

namespace circlet {

// An operator that only changes how its input is stored.
enum class Recoding {
  None,
  Quantize,
  Dequantize,
  FakeQuantize,
  Densify,
  Cast,  // takes a quantized tensor's codes for plain integers
};

// What it computes, where that decides how large its result can be. A difference counts as a sum.
enum class Formula { Other, Sum, Product, Quotient, SquaredDifference, MatrixProduct, Clamp };

// An operator that works on codes without rescaling them, so that these inputs share the qparams of its outputs.
struct Tie {
  InputSet inputs{0};
  bool interpolates = false;    // between codes, so that its result needs rounding
  bool picks_extreme = false;   // and so may drop a mask's huge values
  bool looks_up = false;        // in a table of weights; into floats, it dequantizes
  bool rescales_uint8 = false;  // its UINT8 kernel takes inputs of any scale
};

// A layer whose bias has the scale of its input times that of its weights, which are input 1.
struct WeightedLayer {
  int input = 0;
  int bias = 2;
  int channel_axis = 0;            // of the weights, where each output channel has a scale
  bool prefers_one_scale = false;  // onert-micro, and older releases of the other runtimes, take no more
  int int4_version = 0;            // of the operator, from which it takes INT4 weights; 0 if none does

  bool has_bias(const Operator& op) const { return bias < std::ssize(op.inputs) && op.inputs[bias] >= 0; }
};

// The only qparams that an INT8 output may have. UINT8 spans the same numbers, so its zero point is 128 higher.
struct FixedOutput {
  float scale = 1;
  Index zero_point = 0;
};
// That of such an output in INT16, whose zero point is 0.
inline constexpr float fixed_int16_scale = 0x1p-15F;

// Past these, an int8 kernel of LiteRT, XNNPACK or TFLite Micro refuses the model, aborts, or overflows.
// XNNPACK refuses a multiplier from 256 on, and every HARD_SWISH kernel one from 128 on.
inline constexpr float most_multiplier = 120;
// LiteRT's ADD and MUL pass through 16 bits before they saturate.
inline constexpr float most_unclamped_code = 32000;
// Dividing a bound by the scale has to fit in 32 bits.
inline constexpr float least_kernel_scale = 0x1p-24F;

// An operator's kernel for activations of one integer type.
struct IntegerKernel {
  int version = 2;                      // of the operator, from which it takes that type
  std::string_view release = "1.14.0";  // of TensorFlow Lite, from which it has that version
  int amplifying_version = 0;           // from which its inputs' scales may multiply to the output's or more
  bool fuses_clamp = true;              // no integer kernel fuses any other activation
  // The largest ratio of its first input's scale to its output's, unless its formula sets another.
  float most_gain = most_unclamped_code;
  // The scales that its first input may have. Null for any.
  kernels::Extremes (*input_scales)(const Options&) = nullptr;
  Index most_columns = 0;  // along that input's last axis, past which its results are off; 0 for any
};

struct QuantizationFacts {
  Recoding recoding = Recoding::None;
  Formula formula = Formula::Other;

  // What binds its operands' scales.
  std::optional<Tie> tie;
  std::optional<WeightedLayer> layer;
  std::optional<FixedOutput> fixed_output;
  // Its options table, if it computes values of either sign and can fuse a RELU. Converters drop one whose work the
  // output's range does by saturating.
  std::string_view clamp_options;
  bool may_skip_rescaling = false;     // some runtime's kernel ignores that the output has another scale
  bool pins_scales = false;            // its kernels depend on them in ways that training does not follow
  bool gives_probabilities = false;    // so its input is a model's result, and no hidden layer's
  bool reads_uint8_as_signed = false;  // in the weights of its float form; see simulate/normalize.h
  bool can_overflow = false;           // on plain integers, which then wrap around in their type

  // How rounding errors pass through it.
  InputSet delicate_inputs;       // where one has no bound: at a pole, such as a variance of zero, or at a jump
  bool passes_on_errors = false;  // so that where its result is delicate, its inputs are too
  bool pools = false;             // over positions, so that its channels have one unit

  // Nothing if a conversion to int8 leaves it in float. LiteRT has kernels for a few of those, which lose too much.
  std::optional<IntegerKernel> int8;
  // Likewise. Nothing unless both LiteRT and TFLite Micro have it.
  std::optional<IntegerKernel> int16;
  // The version that it needs on floats, where its options or shapes decide that.
  int (*float_version)(const Subgraph&, const Operator&) = nullptr;

  const std::optional<IntegerKernel>& kernel_for(TensorType activations) const {
    return activations == TensorType::Int16 ? int16 : int8;
  }
  // Null unless it has one with an output of this type.
  const Tie* tie_into(TensorType output) const { return tie && is_integer(output) ? &*tie : nullptr; }
  std::optional<QuantParams> fixed_qparams(TensorType output) const {
    if (!fixed_output || bits_per_element(output) != 8) return std::nullopt;
    return QuantParams{fixed_output->scale, fixed_output->zero_point + (output == TensorType::UInt8 ? 128 : 0),
                       code_range(output)};
  }
  // Whether an integer model has to give it inputs with its output's qparams.
  bool needs_result_qparams() const { return tie || may_skip_rescaling; }
  bool changes_precision() const { return recoding == Recoding::Quantize || recoding == Recoding::Dequantize; }
  // Its result has the very values that its input stands for.
  bool decodes() const { return recoding == Recoding::Dequantize || recoding == Recoding::Densify; }
};

}  // namespace circlet
