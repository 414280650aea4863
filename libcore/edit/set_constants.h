// Gives constants new values in every signature that has them, without making the file larger.
#pragma once

#include <span>
#include <vector>

#include "model/quant_params.h"
#include "select/parameters.h"

namespace circlet {

struct NewConstant {
  TensorRef tensor;                       // as it is stored
  Bytes bytes;                            // in its own type
  std::vector<QuantParams> qparams_list;  // as many as it has, a channel or a block each; none keeps its own
};

// The constants are read by the entry `subgraph`, or by one that it calls. Every operator that reads one sees the new
// values, and so do other signatures' tensors that stand for it, which go on sharing its buffer. Give all in one call.
void set_constants(Model& model, int subgraph, std::span<const NewConstant> constants);

}  // namespace circlet
