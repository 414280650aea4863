// The state of exported training: the arena's first bytes, which describe themselves. docs/checkpoints.md gives the
// format, and libkernels/portable/state.c is its other half.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/strided.h"
#include "select/parameters.h"

namespace circlet::c {

// All that it takes to put the learned values back into the model.
struct StateDescription {
  // As a Parameter.
  struct Trained {
    TensorRef tensor;  // once shared constants are split
    Index count = 0;   // of floats
    bool scales_follow = false;
    std::optional<UnitRange> units;
    std::optional<Strided> layout;
  };

  std::uint32_t model_checksum = 0;  // of the model as it was given
  int entry_subgraph = 0;
  bool ties_shared_constants = false;
  // These two only tell the states of two programs apart.
  int optimizer = 0;
  Index calls_per_step = 1;
  std::vector<ConstantUse> selected;  // each with its subgraph, operator, position and tensor
  std::vector<Trained> trained;
};

// What the planner has to leave free at the arena's start: PlanTarget::state_header_bytes.
Index state_header_bytes(const StateDescription& description);

struct StateLayout {
  Index bytes = 0;                // STATE_BYTES: a multiple of 8
  std::vector<std::byte> header;  // as it is before the first step, but for the checksum
};

// `offsets` are those of description.trained in the arena, and `end` is where the last buffer of the state ends. No
// other buffer may start ahead of the next multiple of 8.
StateLayout lay_out_state(const StateDescription& description, std::span<const Index> offsets, Index end);

struct SavedState {
  StateDescription description;
  std::vector<std::vector<float>> values;  // of each that trains, in its layout
  Index step = 0;                          // the updates so far
};

// The checksum covers a state from this byte to its end, and is stored just ahead of it.
inline constexpr std::size_t state_summed_from = 16;
using StateSums = std::array<std::uint32_t, 2>;
// `state` is a whole number of words.
StateSums state_sums(std::span<const std::byte> state);

bool is_device_state(const Bytes& file);
// Whatever follows the state in the file is ignored. Throws at damage; messages name `path`. The numbers in the result
// have yet to be checked against a model.
SavedState parse_device_state(const Bytes& file, const std::string& path);

}  // namespace circlet::c
