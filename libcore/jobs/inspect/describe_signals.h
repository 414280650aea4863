// What a device has to feed a model that remembers how recordings or logs became its samples.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/sound/feature_spec.h"
#include "format/metadata/data_record.h"
#include "model/quant_params.h"

namespace circlet {

struct SoundFeed {
  int sample_rate = 0;
  std::optional<FrameLayout> front_end;  // none for the waveform
  Index frames = 0, samples = 0;         // of one call
  Index step = 0;                        // samples from one call to the next, where their frames do not overlap
  std::optional<Index> skip_calls;
};

// The input takes (value - mean) / deviation.
struct FedColumn {
  std::string name;  // may be empty
  double mean = 0, deviation = 1;
};

struct SignalFeed {
  std::optional<SoundFeed> sound;
  std::optional<LogWindow> window;
  std::vector<FedColumn> columns;  // a single one without a name stands for all
  std::optional<QuantParams> codes;
  bool reconstructs = false;
  std::optional<double> error_threshold;
};

// Of the first input. Nothing if the model remembers no such settings; with a warning if they cannot be used.
std::optional<SignalFeed> describe_signals(const Model& model, const Warn& warn);

}  // namespace circlet
