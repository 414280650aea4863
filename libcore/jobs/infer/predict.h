// A model's outputs on data, written to files or ranked.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "data/kept_columns.h"
#include "io/output_file.h"
#include "jobs/infer/call_scores.h"
#include "jobs/infer/predict_ranking.h"
#include "jobs/locate/findings.h"
#include "model/model.h"
#include "settings/settings.h"

namespace circlet {

// Each file is "PATH", or "NAME=PATH" for that output.
struct PredictOutputs {
  std::vector<std::string> arrays;  // .npy files, in the outputs' order unless named
  std::optional<std::string> table;
  std::optional<std::string> results;  // as COCO has them; only a path
  std::optional<Index> top;            // classes or objects of a sample
  std::optional<double> threshold;
  std::optional<std::string> draw_folder;
  std::optional<std::string> kept_columns;  // "A,B,..."

  bool has_only_arrays() const { return !arrays.empty() && !table && !results && !draw_folder; }
};

struct Prediction {
  struct File {
    std::string path;
    std::string output;  // the tensor's name
    TensorType type = TensorType::Float32;
    Shape shape;
    Index run_elements = 0;
  };
  // Of an autoencoder, in place of a ranking.
  struct Errors {
    std::shared_ptr<const Dataset> data;
    std::vector<float> each;          // mean squared
    std::optional<double> threshold;  // that the model remembers
  };
  Index samples = 0;
  std::vector<File> files;
  std::vector<OutputFile> arrays;  // their contents
  std::optional<Ranking> ranking;
  std::optional<CallScores> calls;  // of recordings in a stream; they take the place of the ranking's guesses
  std::optional<Findings> findings;
  std::optional<Errors> errors;
  KeptColumns kept;  // for the rows of the ranking or the errors
  // Opened before the work, for the caller to fill: the table from the ranking, if there is one, or else the findings.
  std::optional<OutputFile> table, results;
  std::optional<Index> drawn;  // pictures, which are in place already

  bool has_found_rows() const { return !ranking && findings && findings->sought().kind != Sought::Masks; }
  // For the caller to commit.
  std::vector<OutputFile*> output_files();
};

Prediction predict(const Model& model, const RunSettings& settings, PredictOutputs wanted, const Warn& warn);

}  // namespace circlet
