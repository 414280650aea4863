// What a classifier remembers of its training data, so that classes can be added without that data: where each class
// lies among the embeddings that its head reads.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "base/diagnostic.h"
#include "model/model.h"

namespace circlet {

// Little-endian. Four UINT32: the version 1, the classes, the features and the number of means. A UINT32 for each
// mean: its class. Then rows of FLOAT16: the spread, and the means.
inline constexpr std::string_view class_means_entry = "CIRCLET_CLASS_MEANS";

struct ClassMeans {
  Index classes = 0;
  std::vector<float> spread;                  // of each feature: its deviation about its class's mean
  std::map<Index, std::vector<float>> means;  // of the classes that are known

  bool operator==(const ClassMeans&) const = default;
};

// Empty if the model has none; damaged ones also draw a warning.
ClassMeans stored_class_means(const Model& model, const Warn& warn);
// No means, or any beyond FLOAT16, leave no entry.
void store_class_means(Model& model, const ClassMeans& means);

}  // namespace circlet
