// Runs a model and its rivals on the same data, and sums how far their tensors lie apart. Each thread takes one run
// at a time through sessions of its own, and sums are added in the data's order, so the threads do not change them.
#pragma once

#include <span>
#include <vector>

#include "data/input_scaling.h"
#include "jobs/inspect/channel_factors.h"
#include "jobs/session/prepare.h"
#include "quantize/convert/conversion.h"

namespace circlet {

// One of the outputs that the reference emits, and the unit in which a rival has it.
struct Counterpart {
  int output = 0;
  ChannelFactors factors;
};

struct Rival {
  Prepared prepared;
  std::vector<Counterpart> outputs;  // for each that it emits
  std::vector<Counterpart> feeds;    // for its last inputs, which take these in place of data
  InputScaling first_input;          // from what the reference takes there to what it takes
};

// In the reference's units.
struct SquareSums {
  double signal = 0, noise = 0;

  void operator+=(const SquareSums& more) {
    signal += more.signal;
    noise += more.noise;
  }
};

// By rival and output. The reference emits `emitted`, in that order.
std::vector<std::vector<SquareSums>> run_paired(Prepared reference, std::span<const NodeId> emitted,
                                                std::vector<Rival> rivals, const RunSettings& settings,
                                                const StageProgress& progress);

}  // namespace circlet
