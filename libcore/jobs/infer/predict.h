// A model's outputs on data, written to files or ranked.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "io/output_file.h"
#include "jobs/infer/predict_ranking.h"
#include "model/model.h"
#include "settings/settings.h"

namespace circlet {

// Each file is "PATH", or "NAME=PATH" for that output.
struct PredictOutputs {
  std::vector<std::string> arrays;  // .npy files, in the outputs' order unless named
  std::optional<std::string> table;
  Index top = 1;

  bool needs_ranking() const { return table || arrays.empty(); }
};

struct Prediction {
  struct File {
    std::string path;
    std::string output;  // the tensor's name
    TensorType type = TensorType::Float32;
    Shape shape;
    Index run_elements = 0;
  };
  Index samples = 0;
  std::vector<File> files;
  std::vector<OutputFile> arrays;  // their contents
  std::optional<Ranking> ranking;
  std::optional<OutputFile> table;  // opened before the work, for the caller to fill from the ranking

  // For the caller to commit.
  std::vector<OutputFile*> output_files();
};

Prediction predict(const Model& model, const RunSettings& settings, const PredictOutputs& wanted, const Warn& warn);

}  // namespace circlet
