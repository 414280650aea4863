// What the commands' flags set. An empty optional means that circlet chooses.
#pragma once

#include <cstdint>
#include <optional>

#include "compile/entry.h"
#include "compile/selection.h"
#include "data/dataset.h"
#include "kernels/loss.h"
#include "kernels/optimizer.h"

namespace circlet {

// For any job that runs a model.
struct RunSettings {
  EntryRequest entry;
  DataRequest data;
  std::optional<kernels::Loss> loss;
  std::optional<int> threads;
  std::optional<int> micro_batch;
  std::optional<Index> memory_budget;  // bytes
};

struct TrainSettings {
  RunSettings run;
  Selection selection;
  DataRequest validation;
  kernels::UpdateRule optimizer;
  std::optional<double> clip_norm;
  bool sum_over_batch = false;
  int epochs = 5;
  Index batch_size = 32;
  std::uint64_t seed = 0;
  bool shuffle = true;
  bool profile = false;
};

}  // namespace circlet
