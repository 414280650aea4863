// The parameter rule: which of a file's constants train.
#pragma once

#include <compare>
#include <optional>
#include <span>
#include <vector>

#include "model/model.h"
#include "select/entry.h"

namespace circlet {

struct TensorRef {
  int subgraph = 0;
  int tensor = -1;
  auto operator<=>(const TensorRef&) const = default;
};

// The part of a layer's weights that trains: a run of output units at one end of `axis`.
struct UnitRange {
  int axis = 0;
  Index first = 0;
  Index count = 0;
};

// One operand that is a constant of real numbers.
struct ConstantUse {
  int subgraph = 0;
  int op = -1;
  int position = 0;
  int tensor = -1;    // the constant as it is stored
  int entry_op = -1;  // the operator of the entry subgraph that selectors know it by
  bool is_parameter = false;
  bool is_bias = false;
  int units_axis = -1;  // of its layer's weights, if they can be halved

  std::optional<UnitRange> trained_units;  // set by a selection that trains only some

  TensorRef stored() const { return {subgraph, tensor}; }
};

// A resumed run keeps the rule that it began with. The first knows neither front ends nor folded weights.
enum class ParameterRule { First, Current };

bool is_real_constant(const Model& model, const Tensor& tensor);

// For each tensor, the constant that it is the DEQUANTIZE or DENSIFY of, or else itself.
std::vector<int> stored_sources(const Model& model, const Subgraph& subgraph);
// Likewise, and also through the QUANTIZE or FAKE_QUANT that quantization-aware training leaves on float weights.
std::vector<int> trained_sources(const Model& model, const Subgraph& subgraph);
bool decodes_constant(const Operator& op, std::span<const int> sources);
// The stored weights of a layer, given those sources. Null for arithmetic, and for a layer that computes its weights.
const Tensor* layer_weights(const Model& model, const Subgraph& subgraph, std::span<const int> sources,
                            const Operator& op);

// In file order, with a called subgraph's after its caller's. A constant in a loop is one use for all turns.
// Also works on a model that circlet cannot run.
std::vector<ConstantUse> find_constant_uses(const Model& model, int entry_subgraph,
                                            ParameterRule rule = ParameterRule::Current);
// What selections choose from: the uses by operators that the entry's outputs depend on.
std::vector<ConstantUse> needed_constant_uses(const Model& model, const Entry& entry,
                                              ParameterRule rule = ParameterRule::Current);

}  // namespace circlet
