// What rewrites of a model share: adding buffers, operator codes and tensors, and tidying up afterwards.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/diagnostic.h"
#include "model/model.h"

namespace circlet {

// Integers that stand for real numbers, by whatever scheme.
bool holds_codes(const Tensor& tensor);
// Throws if a tensor of the subgraph does.
void require_unquantized(const Model& model, int subgraph);

// Each returns an index. An operator code is added only if the model lacks it.
std::uint32_t add_buffer(Model& model, Bytes data = {});
std::uint32_t builtin_code(Model& model, std::string_view type, int version);
// With the first version that takes operands of this type.
std::uint32_t builtin_code_for(Model& model, std::string_view type, TensorType operands);
int append_tensor(Subgraph& subgraph, Tensor tensor);

// Raises the model's min_runtime_version, if it has one, to a release of TensorFlow Lite such as "1.14.0".
void require_runtime(Model& model, std::string_view release);

// Drops what a rewrite has left unused or made wrong. `users_before` is from count_buffer_users().
void finish_rewrite(Model& model, std::span<const int> users_before, const Warn& warn);

}  // namespace circlet
