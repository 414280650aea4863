// Metadata that a change of the graph makes wrong.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "model/model.h"

namespace circlet {

// Drops, with a warning each, the memory plans in the metadata, which adding tensors makes wrong.
// Buffers keep their numbers.
void drop_memory_plans(Model& model, const Warn& warn);

// Likewise for the metadata that lists operators by position.
void drop_operator_lists(Model& model, const Warn& warn);

// The inputs and outputs that subgraph 0 is about to have, by the positions of those that it has.
struct KeptPorts {
  struct Output {
    std::string name;
    std::optional<std::size_t> old_position;  // of an output with the same classes
    bool is_same = false;                     // it is that very output
  };
  std::vector<std::size_t> inputs;
  std::vector<Output> outputs;
};

// Leaves in TFLITE_METADATA and the zip what still holds for those ports, and warns of the rest.
void keep_port_cards(Model& model, const KeptPorts& kept, const Warn& warn);

}  // namespace circlet
