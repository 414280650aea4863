// A model's inputs and outputs.
#pragma once

#include <string>
#include <vector>

#include "model/quant_params.h"

namespace circlet {

// An input or an output of a model, as data files and users meet it.
struct Port {
  int tensor = -1;
  std::string name;            // the tensor's
  std::string signature_name;  // empty without a signature
  TensorType type = TensorType::Float32;
  Shape shape;                         // of one run
  Shape shape_signature;               // as long as `shape`, with -1 where the data may choose
  std::optional<QuantParams> qparams;  // if it is quantized with one scale
  // For the scores that act as an output in place of what is decided from them: that output's tensor. Scores
  // whose class axis has been moved last have their own.
  int stands_for = -1;

  bool takes_reals() const { return is_float(type) || qparams; }
};

}  // namespace circlet
