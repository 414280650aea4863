// A model's loss and scores on data.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "jobs/infer/anomaly_scores.h"
#include "jobs/infer/wake_word_errors.h"
#include "jobs/locate/box_scores.h"
#include "jobs/locate/point_scores.h"
#include "model/model.h"
#include "settings/settings.h"

namespace circlet {

// Where an output has several positions, each counts.
struct ClassScore {
  std::string name;     // its number, if it has no name
  Index actual = 0;     // targets of this class
  Index predicted = 0;  // predictions of it
  Index correct = 0;
  std::optional<double> auc;  // of one of several labels

  std::optional<double> precision() const { return share_of(predicted); }
  std::optional<double> recall() const { return share_of(actual); }
  std::optional<double> f1() const { return share_of(actual + predicted, 2); }
  std::optional<double> iou() const { return share_of(actual + predicted - correct); }

 private:
  std::optional<double> share_of(Index whole, double times = 1) const {
    return whole > 0 ? std::optional(times * static_cast<double>(correct) / static_cast<double>(whole)) : std::nullopt;
  }
};

struct Evaluation {
  Index samples = 0;
  kernels::Loss loss_kind = kernels::Loss::MeanSquaredError;  // of the first output that has a target
  double loss = 0;
  std::optional<double> accuracy;
  std::vector<ClassScore> classes;  // of the output that gives the accuracy
  // [actual][predicted]; empty past limits::confusion_classes, and for several labels at once.
  std::vector<std::vector<Index>> confusion;
  std::optional<double> auc;                // of two classes, or the mean over several labels
  std::optional<double> mean_iou;           // of an output that has pixels
  std::optional<double> mae;                // of the first output that gives values
  std::optional<WakeWordErrors> wake_word;  // of a streaming model with two classes, on clips
  std::optional<AnomalyScores> anomalies;   // of an autoencoder
  std::optional<Index> tokens;              // of text: those that count, over which the loss is a mean
  // In place of all the figures above, for data with boxes or keypoints.
  std::optional<BoxScores> boxes;
  std::optional<PointScores> points;

  std::optional<double> perplexity() const { return tokens ? std::optional(std::exp(loss)) : std::nullopt; }
};

Evaluation evaluate(const Model& model, const RunSettings& settings, const Warn& warn);

struct Prepared;
// On its data, which has targets.
Evaluation evaluate(Prepared prepared, const RunSettings& settings);
// Each sample's mean squared error, for an autoencoder's data.
std::vector<float> reconstruction_errors(Prepared prepared, RunSettings settings);

}  // namespace circlet
