// Softmax and its logarithm.
#pragma once

#include "graph/primitive.h"

namespace circlet {

// Over the last axis. With a second input, it is the gradient: the inputs are then the output and its gradient.
class Softmax : public Primitive {
 public:
  Softmax(const Shape& shape, float logit_scale);
  void run(const Call& call) const override;
  void gradient(Backward& backward) const override;

  const float beta;

 private:
  Index rows_;
  Index width_;
};

Value softmax(Value x, float beta = 1);

}  // namespace circlet
