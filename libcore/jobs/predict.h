#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/diagnostic.h"
#include "graph/model.h"
#include "jobs/settings.h"

namespace circlet {

struct Prediction {
  struct File {
    std::string path;
    std::string output;  // the tensor's name
    TensorType type = TensorType::Float32;
    Shape shape;
  };
  Index samples = 0;
  std::vector<File> files;
};

// Writes outputs as .npy files, each "PATH" in the outputs' order or "NAME=PATH".
Prediction predict(const Model& model, const RunSettings& settings, const std::vector<std::string>& files,
                   const Warn& warn);

}  // namespace circlet
