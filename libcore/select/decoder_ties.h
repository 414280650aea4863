// A decoder trains with its ties: weights that several operators read, such as a table that is also the output layer,
// are one parameter, whether they are one tensor or several over one buffer. A constant that repeats one number is no
// tie, since converters merge all the untrained scales and biases of a size. Each of its uses trains by itself, unless
// the selection ties every shared constant.
#pragma once

#include "select/selection.h"

namespace circlet {

// In place of select_uses() and split_constants(). After the second, a tie's operators all read one tensor.
std::vector<ConstantUse> select_decoder_uses(const Model& model, int entry_subgraph, std::span<const ConstantUse> uses,
                                             const Selection& selection);
std::vector<TensorRef> split_decoder_constants(Model& model, std::span<const ConstantUse> trained, bool ties_all);

}  // namespace circlet
