// A classifier's last layer, as the linear map from its embedding to its logits.
#pragma once

#include <optional>

#include "edit/new_head.h"

namespace circlet {

// Whether the first output is a plain head's, with one row of scores for each sample of a run.
bool has_classifier_head(const Model& model, const Entry& entry);

struct ClassifierHead {
  // With a bias, and with any scales and offsets behind the layer folded in, and SOFTMAX's beta. A lone score becomes
  // two. The results are the range that a quantized model has for them.
  HeadWeights map;
  Ending ending = Ending::Softmax;  // under which that map gives the model's output

  Index classes() const { return std::ssize(map.bias); }
  Index features() const { return std::ssize(map.weights) / classes(); }
};

// Throws NoHead, with the reason, unless more classes can be appended to it.
ClassifierHead read_classifier_head(const Model& model, const Entry& entry);

}  // namespace circlet
