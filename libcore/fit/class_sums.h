// The mean embedding of each class, from rows that come one by one.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "format/metadata/class_means.h"

namespace circlet {

class ClassSums {
 public:
  // A row counts for each class whose target is a half or more. A lone target tells two classes apart, and a negative
  // one is ignored.
  void add(std::span<const float> features, std::span<const float> targets);
  ClassMeans means() const;

 private:
  struct Sum {
    std::vector<double> features;
    Index rows = 0;
  };

  void add_to(Index number, std::span<const float> features);

  Index classes_ = 0;
  std::map<Index, Sum> sums_;
  std::vector<double> squares_;  // over all classes
};

}  // namespace circlet
