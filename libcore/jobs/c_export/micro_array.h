// Exports a model for TFLite Micro: its file as an array in C++, and a header that registers its operators.
#pragma once

#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "io/output_file.h"
#include "model/model.h"

namespace circlet {

struct MicroArray {
  std::string prefix;  // of the names in the header
  Index bytes = 0;
  std::vector<std::string> registrations;  // the resolver's methods, such as "AddConv2D"
};

// Writes without committing. Throws at an operator that TFLite Micro lacks, and warns of its other limits.
MicroArray write_micro_array(const Model& model, OutputFile& source, OutputFile& header, const Warn& warn);

}  // namespace circlet
