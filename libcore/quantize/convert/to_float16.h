// Stores a model's weights as float16.
#pragma once

#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "model/model.h"

namespace circlet {

enum class Float32Reason { Overflows, Underflows, Sparse };

struct Float16Summary {
  struct Kept {
    int subgraph = 0;
    int tensor = 0;
    std::string name;
    Float32Reason reason = Float32Reason::Overflows;
  };
  Index float16_constants = 0;
  std::vector<Kept> float32_constants;  // weights that had to stay; a few numbers, such as an epsilon, always do
};

// Stores a float model's weights as float16, each behind a DEQUANTIZE. Tensors keep their numbers.
Float16Summary quantize_to_float16(Model& model, const Warn& warn);

}  // namespace circlet
