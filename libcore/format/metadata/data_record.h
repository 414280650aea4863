// What a model stores of its data that standard TFLite metadata has no place for: a JSON object in an entry of its
// own. A new fact is a member here that is empty by default, and a line each in the reader and the writer.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.h"
#include "base/scaling.h"
#include "model/model.h"

namespace circlet {

inline constexpr std::string_view record_entry = "CIRCLET_DATA";

struct DataRecord {
  // The preprocessing that arrays or tables taught. That of pictures is in the standard metadata.
  struct Arrays {
    Scaling scaling;
    std::string raw_type;                // of the numbers in the file: "UINT8"
    std::vector<ValueRange> raw_ranges;  // of the first input of real numbers; one for each map of `scaling`, or none

    bool operator==(const Arrays&) const = default;
  };

  int subgraph = 0;  // whose inputs this is about
  Arrays arrays;
  std::vector<std::string> columns;  // of the first input, in its order
  Scaling folded;                    // what the operators that circlet put behind the first input compute

  std::vector<std::string> label_columns;  // that taught the first output, where they were several or held values
  Index keypoints = 0;                     // of a model that learned them
  std::optional<Index> ignore_label;       // that training was given

  bool operator==(const DataRecord&) const = default;
  bool empty() const { return *this == DataRecord{.subgraph = subgraph}; }
};

// Throws Error at damage.
DataRecord parse_record(const Bytes& bytes);

// Empty if the model has none; a damaged one also draws a warning.
DataRecord stored_record(const Model& model, const Warn& warn);
// An empty record leaves no entry. Column names are UTF-8.
void store_record(Model& model, const DataRecord& record);

}  // namespace circlet
