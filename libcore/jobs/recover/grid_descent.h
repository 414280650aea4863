// Adam for quantized constants, at a rate in steps of each one's grid. A channel of small weights then moves as readily
// as one of large weights, and one rate fits all models.
#pragma once

#include <span>
#include <vector>

#include "jobs/session/session.h"

namespace circlet {

// The parameters, but for sparse ones, and for weights in a buffer that other tensors share: new values would part
// them.
std::vector<TensorRef> find_tunable_constants(const Model& model, const Entry& entry);

class GridDescent {
 public:
  // Moves each of the session's weights, within the step of its code, toward its value in `source`: the float model
  // that the planned one was written from. Those that are zero there stay so. `gradients` are kept nodes, one a
  // parameter.
  GridDescent(const Model& source, const Planned& planned, std::span<const NodeId> gradients, Session& session);

  // By the gradients of the session's last step.
  void update(double rate);

 private:
  // The vectors are in the variable's layout.
  struct Tuned {
    NodeId variable = no_node, gradient = no_node;
    std::vector<float> steps;  // 0 for a weight that is held
    std::vector<float> first_moment, second_moment;
  };

  Session& session_;
  std::vector<Tuned> tuned_;
  std::vector<float> moves_;  // of one parameter, in steps
  Index updates_ = 0;
};

}  // namespace circlet
