// Opens what the data flags name, and gives each port its array.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/files/array_file.h"
#include "data/files/data_request.h"
#include "data/files/path_list.h"
#include "model/port.h"

namespace circlet {

struct Sources {
  std::vector<Array> inputs;
  std::vector<std::optional<ArrayFile>> targets;  // one an output
  std::vector<std::string> class_names;           // as Dataset::class_names
  bool has_named_labels = false;                  // the first target held names, and now holds their classes
  std::vector<std::string> column_names;          // as Dataset::column_names
  Preprocessing preprocessing;                    // of image files
  std::optional<PathList> images;                 // where the samples are image files
};

Sources open_sources(const DataRequest& request, std::span<const Port> inputs, std::span<const Port> outputs,
                     const DataContext& context);

}  // namespace circlet
