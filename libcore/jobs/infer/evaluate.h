// A model's loss and scores on data.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "model/model.h"
#include "settings/settings.h"

namespace circlet {

// Where an output has several positions, each counts.
struct ClassScore {
  std::string name;     // its number, if it has no name
  Index actual = 0;     // targets of this class
  Index predicted = 0;  // predictions of it
  Index correct = 0;

  std::optional<double> precision() const { return share_of(predicted); }
  std::optional<double> recall() const { return share_of(actual); }

 private:
  std::optional<double> share_of(Index whole) const {
    return whole > 0 ? std::optional(static_cast<double>(correct) / static_cast<double>(whole)) : std::nullopt;
  }
};

struct Evaluation {
  Index samples = 0;
  kernels::Loss loss_kind = kernels::Loss::MeanSquaredError;  // of the first output that has a target
  double loss = 0;
  std::optional<double> accuracy;
  std::vector<ClassScore> classes;  // of the output that gives the accuracy, unless it has several labels at once
  // [actual][predicted]; empty past limits::confusion_classes.
  std::vector<std::vector<Index>> confusion;
};

Evaluation evaluate(const Model& model, const RunSettings& settings, const Warn& warn);

struct Prepared;
// On its data, which has targets.
Evaluation evaluate(Prepared prepared, const RunSettings& settings);

}  // namespace circlet
