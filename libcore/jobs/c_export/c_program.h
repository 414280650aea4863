// A model compiled and planned for exported C.
#pragma once

#include "backends/c/c_backend.h"
#include "jobs/c_export/c_export.h"
#include "jobs/session/prepare.h"

namespace circlet {

struct CProgram : Planned {
  std::vector<Port> outputs;  // of predicting; the entry's are what training scores
  Index state_bytes = 0;

  c::CBackend backend() const { return {entry.inputs, outputs}; }
  Index arena_bytes() const { return compiled.layout.total_bytes(); }
};

CProgram compile_c_inference(const Model& model, const RunSettings& settings);

// The stages that training shares. The first gives each of these nodes to the caller as its port.
void add_c_outputs(Prepared& prepared, std::span<const Port> ports, std::span<const NodeId> values);
CProgram plan_c_program(Prepared prepared, std::vector<Port> outputs, const PlanRequest& request,
                        const PlanTarget& target);

}  // namespace circlet
