// Where a sparse constant's values lie in the dense tensor.
#pragma once

#include "model/model.h"

namespace circlet {

// How many values a sparse tensor of this shape stores. Throws Error, without a place, unless the index vectors are
// complete and every value lands inside the shape.
Index stored_element_count(const Sparsity& sparsity, const Shape& shape);

// Where each stored value lies in the dense tensor. The tensor has passed the above.
std::vector<Index> stored_positions(const Sparsity& sparsity, const Shape& shape);

}  // namespace circlet
