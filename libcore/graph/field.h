// An attribute of a node, as it is printed.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/strided.h"
#include "graph/packed.h"
#include "kernels/binary.h"
#include "kernels/loss.h"
#include "kernels/reduce.h"
#include "kernels/unary.h"
#include "model/quant_params.h"

namespace circlet {

// The text has no spaces.
struct Field {
  Field(std::string_view key, std::string word) : name(key), text(std::move(word)) {}
  Field(std::string_view key, const char* word) : name(key), text(word) {}
  Field(std::string_view key, int number) : Field(key, Index{number}) {}
  Field(std::string_view key, Index number);
  Field(std::string_view key, double number);
  Field(std::string_view key, bool is_set);
  Field(std::string_view key, const Shape& shape);
  Field(std::string_view key, const QuantParams& qparams);
  Field(std::string_view key, TensorType type);
  Field(std::string_view key, kernels::Clamp bounds);
  Field(std::string_view key, const kernels::Unary& unary);
  Field(std::string_view key, kernels::Binary function);
  Field(std::string_view key, kernels::Reduction reduction);
  Field(std::string_view key, kernels::Loss loss);

  std::string_view name;
  std::string text;
};

using Fields = std::vector<Field>;

// `others`, after the window's size, stride, dilation and padding.
Fields with_window(const kernels::Window& window, const Fields& others);

// `others`, and then the type of a packed operand.
Fields with_packing(const std::optional<Packed>& packed, Fields others);

}  // namespace circlet
