// A dense layer with a low-rank adapter beside its weights. It exists only in memory; edit/adapters makes it.
#pragma once

#include "model/model.h"

namespace circlet::adapted_layer {

// Two float32 constants follow the layer's own operands: A is [rank, inputs], and B is [units, rank].
inline constexpr int own_inputs = 3, a_input = 3, b_input = 4;
// Among its `options2`. The schemas have no such field, so no file can give a layer an adapter.
inline constexpr std::string_view alpha_field = "lora_alpha";

inline bool has_adapter(const Operator& op) { return op.options2.find(alpha_field) != nullptr; }
inline double alpha_of(const Operator& op) { return op.options2.real(alpha_field); }

}  // namespace circlet::adapted_layer
