// The checkpoints of onert and onert-micro. Neither has names, shapes or a checksum.
#pragma once

#include <string>
#include <vector>

#include "format/one/onert_slots.h"

namespace circlet {

// The float32 values that one operator of subgraph 0 was trained to read in place of a constant.
struct CheckpointedConstant {
  OperatorConstant use;
  Bytes values;
};

bool is_one_checkpoint(const Bytes& file);

// Throws, naming `path`, at damage and at whatever does not fit the model. The optimizer's state is left out.
std::vector<CheckpointedConstant> parse_one_checkpoint(const Bytes& file, const std::string& path, const Model& model);

}  // namespace circlet
