// Makes an untrained model for the data as it comes.
#pragma once

#include <optional>

#include "data/find_classes.h"
#include "jobs/new_model/architectures.h"

namespace circlet {

struct NewModelSettings {
  RunSettings run;  // the data, and any input shape or loss
  std::optional<Architecture> architecture;
  std::optional<Index> width, depth;
  std::uint64_t seed = 0;
};

struct NewModel {
  Model model;
  Architecture architecture = Architecture::Mlp;
  NetworkSize size;
  SampleForm form;
  std::optional<Classes> targets;  // none for an autoencoder
  Index parameters = 0;
  Index samples = 0;
};

// Reads and checks all the data, whose scaling becomes part of the graph. The model remembers how the data is read.
NewModel make_new_model(NewModelSettings settings, const Warn& warn);

}  // namespace circlet
