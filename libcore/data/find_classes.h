// What the data's targets are, for a model that is yet to get an output for them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/files/data_request.h"
#include "kernels/loss.h"

namespace circlet {

struct Classes {
  enum class Kind {
    OneOf,    // a sample, or each of its positions, has one class
    Several,  // each class is present or absent on its own
    Values,   // `count` numbers to regress on
  };
  Index count = 0;
  std::vector<std::string> names;  // empty where labels are the classes' numbers
  Kind kind = Kind::OneOf;
};

// `loss` and `classes` are as the user gave them. Throws at whole numbers that may be classes or values.
Classes find_classes(const DataRequest& request, std::optional<kernels::Loss> loss = {},
                     std::optional<Index> classes = {});

// Of each object; 0 for data without keypoints.
Index count_keypoints(const DataRequest& request);

}  // namespace circlet
