#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/array.h"
#include "data/data_request.h"
#include "graph/port.h"

namespace circlet {

// Which of an output's classes each name in the data stands for.
struct ClassNumbers {
  std::vector<Index> of_found;
  std::vector<std::string> names;  // of the output's classes
};

// By the names that the model remembers, or else in byte order of `found`. Throws, naming `source`, at a name that the
// model does not know and at more classes than it has.
ClassNumbers number_classes(const std::string& source, std::span<const std::string> found, const Port& output,
                            const DataContext& context);

// Each label i becomes numbers[i].
Array renumbered(const Array& labels, std::span<const Index> numbers);

}  // namespace circlet
