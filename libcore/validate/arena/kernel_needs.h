// What each of TFLite Micro's reference kernels takes from the arena.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/model.h"

namespace circlet::micro {

// In bytes.
struct KernelNeeds {
  Index options = 0;  // the parsed options table
  Index options_alignment = 1;
  Index data = 0;              // the kernel's own struct
  std::vector<Index> kept;     // whatever else stays for good
  std::vector<Index> scratch;  // while the operator runs; in the order of asking, which breaks the planner's ties
  std::vector<const Tensor*> opened;  // each gets a full, temporary record while the kernel prepares
};

// A builtin operator's type, or a custom one's code.
const std::string& kernel_name(const OperatorCode& code);

// Nothing for an operator whose kernel is unknown. Resource variables are left to the caller.
std::optional<KernelNeeds> kernel_needs(const Model& model, const Subgraph& subgraph, const Operator& op,
                                        Index pointer_bytes);

}  // namespace circlet::micro
