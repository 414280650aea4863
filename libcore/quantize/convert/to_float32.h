// Turns a quantized or float16 model into a float32 one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "model/quant_params.h"

namespace circlet {

struct Float32Summary {
  struct ChangedPort {
    int subgraph = 0;
    bool is_input = false;
    std::string name;
    TensorType old_type = TensorType::Int8;
    std::optional<QuantParams> old_qparams;
  };
  std::vector<ChangedPort> changed_ports;  // of subgraph 0 and of the signatures
  Index restored_activations = 0;
};

// Turns every quantized or float16 tensor into float32, and removes QUANTIZE and DEQUANTIZE. The model has passed
// check_operators().
Float32Summary dequantize(Model& model, const Warn& warn);

}  // namespace circlet
