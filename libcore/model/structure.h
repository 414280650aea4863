// The checks that make a model safe to walk.
#pragma once

#include <optional>
#include <vector>

#include "base/diagnostic.h"
#include "model/model.h"

namespace circlet {

// Every fault in the model's indexes, shapes, buffer sizes and data flow; nothing here depends on an operator's type.
// After it finds no error, code may follow any index and trust that:
//   - there is a subgraph; dimensions are not negative; ranks and sizes are within base/limits.h;
//   - a shape signature is empty or as long as its shape; a dense constant has exactly its shape's bytes;
//   - a tensor has one producer at most, which comes before its readers.
std::vector<Diagnostic> check_structure(const Model& model);

// What a tensor of a sound model takes as a constant. Nothing where its type or compression does not fix that.
std::optional<Index> stored_bytes(const Tensor& tensor);

}  // namespace circlet
