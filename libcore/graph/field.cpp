#include "graph/field.h"

#include <fmt/ranges.h>

#include "base/folded_case.h"

namespace circlet {
namespace {

// In the order of the enums.
constexpr std::string_view unary_words[] = {
    "clamp", "affine", "leaky-relu", "tanh",   "logistic", "elu", "gelu", "gelu-tanh", "hard-swish", "swish", "exp",
    "log",   "sqrt",   "rsqrt",      "square", "abs",      "sin", "cos",  "floor",     "ceil",       "round", "sign"};
constexpr std::string_view binary_words[] = {"add",     "subtract", "multiply",  "divide",       "squared-difference",
                                             "maximum", "minimum",  "power",     "floor-divide", "floor-modulo",
                                             "atan2",   "equal",    "not-equal", "less",         "less-equal"};
constexpr std::string_view reduction_words[] = {"sum", "product", "maximum", "minimum"};
constexpr std::string_view loss_words[] = {"mse",   "mae", "huber", "cross-entropy", "binary-cross-entropy",
                                           "focal", "dice"};
static_assert(std::size(unary_words) == kernels::Unary::Sign + 1);
static_assert(std::ssize(binary_words) == static_cast<int>(kernels::Binary::LessEqual) + 1);
static_assert(std::ssize(reduction_words) == static_cast<int>(kernels::Reduction::Minimum) + 1);
static_assert(std::ssize(loss_words) == static_cast<int>(kernels::Loss::Dice) + 1);

}  // namespace

Field::Field(std::string_view key, Index number) : name(key), text(std::to_string(number)) {}
Field::Field(std::string_view key, double number) : name(key), text(fmt::format("{:g}", number)) {}
Field::Field(std::string_view key, bool is_set) : name(key), text(is_set ? "yes" : "no") {}
Field::Field(std::string_view key, const Shape& shape) : name(key), text(fmt::format("[{}]", fmt::join(shape, ","))) {}

Field::Field(std::string_view key, const QuantParams& qparams)
    : name(key),
      text(fmt::format("({}..{}{:+})*{:g}", qparams.codes.least, qparams.codes.most, -qparams.zero_point,
                       qparams.scale)) {}

Field::Field(std::string_view key, TensorType type) : name(key), text(folded_case(to_string(type))) {}

Field::Field(std::string_view key, kernels::Clamp bounds)
    : name(key), text(fmt::format("{:g}..{:g}", bounds.low, bounds.high)) {}

Field::Field(std::string_view key, const kernels::Unary& unary) : name(key), text(unary_words[unary.function]) {
  if (unary.a != 0 || unary.b != 0) text += fmt::format("({:g},{:g})", unary.a, unary.b);
}

Field::Field(std::string_view key, kernels::Binary function)
    : name(key), text(binary_words[static_cast<int>(function)]) {}
Field::Field(std::string_view key, kernels::Reduction reduction)
    : name(key), text(reduction_words[static_cast<int>(reduction)]) {}
Field::Field(std::string_view key, kernels::Loss loss) : name(key), text(loss_words[static_cast<int>(loss)]) {}

Fields with_window(const kernels::Window& window, const Fields& others) {
  Fields fields{{"window", Shape{window.kernel_h, window.kernel_w}},
                {"stride", Shape{window.stride_h, window.stride_w}},
                {"dilation", Shape{window.dilation_h, window.dilation_w}},
                {"padding", Shape{window.pad_top, window.pad_left}}};
  fields.insert(fields.end(), others.begin(), others.end());
  return fields;
}

Fields with_packing(const std::optional<Packed>& packed, Fields others) {
  constexpr const char* names[] = {"int8", "uint8", "int4", "uint4", "int2", "float16", "float32"};
  if (packed) others.emplace_back("packed", names[static_cast<int>(packed->matrix.type)]);
  return others;
}

}  // namespace circlet
