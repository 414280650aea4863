// A sparse tensor is a tree with a level for each dimension, in traversal order. Blocking splits a dimension in two,
// and the inner halves are numbered after the shape's own.
#include "model/sparse_layout.h"

#include <algorithm>

#include "base/diagnostic.h"

namespace circlet {
namespace {

void require_distinct_below(const std::vector<int>& axes, std::size_t count, std::string_view what) {
  std::vector<bool> seen(count);
  for (const int axis : axes) {
    if (axis < 0 || axis >= count || seen[axis]) {
      fail(Code::BadSparsity, "expected its {} to list distinct dimensions below {}, found {}", what, count, axis);
    }
    seen[axis] = true;
  }
}

// The shape in blocks, followed by the shape of a block.
Shape blocked_shape(const Sparsity& sparsity, const Shape& shape) {
  Shape sizes = shape;
  for (const int axis : sparsity.block_map) {
    const auto level = std::ranges::find(sparsity.traversal_order, sizes.size()) - sparsity.traversal_order.begin();
    const Index block = sparsity.dimensions[level].dense_size;
    if (block <= 0 || sizes[axis] % block != 0) {
      fail(Code::BadSparsity, "blocks of {} do not divide dimension {} of {}", block, axis, to_string(shape));
    }
    sizes[axis] /= block;
    sizes.push_back(block);
  }
  return sizes;
}

Index count_children(const Sparsity::Dimension& dimension, std::size_t level, Index size, Index parents) {
  if (!dimension.compressed) {
    if (dimension.dense_size == size) return parents * size;
    fail(Code::BadSparsity, "expected level {} to have size {}, found {}", level, size, dimension.dense_size);
  }
  const std::vector<std::int32_t>&segments = dimension.segments.values, &indices = dimension.indices.values;
  if (segments.size() != parents + 1 || segments.front() != 0 || segments.back() != indices.size() ||
      !std::ranges::is_sorted(segments)) {
    fail(Code::BadSparsity, "expected level {} to have {} segment bounds that rise from 0 to {}", level, parents + 1,
         indices.size());
  }
  if (indices.size() > parents * size) {
    fail(Code::BadSparsity, "expected at most {} indexes at level {}, found {}", parents * size, level, indices.size());
  }
  for (const std::int32_t index : indices) {
    if (index >= 0 && index < size) continue;
    fail(Code::BadSparsity, "expected indexes below {} at level {}, found {}", size, level, index);
  }
  return indices.size();
}

}  // namespace

Index stored_element_count(const Sparsity& sparsity, const Shape& shape) {
  const std::size_t levels = shape.size() + sparsity.block_map.size();
  if (sparsity.traversal_order.size() != levels || sparsity.dimensions.size() != levels) {
    fail(Code::BadSparsity, "expected {} levels, found {} and a traversal order of {}", levels,
         sparsity.dimensions.size(), sparsity.traversal_order.size());
  }
  require_distinct_below(sparsity.block_map, shape.size(), "block map");
  require_distinct_below(sparsity.traversal_order, levels, "traversal order");
  if (element_count(shape) == 0) return 0;

  const Shape sizes = blocked_shape(sparsity, shape);
  Index count = 1;
  for (std::size_t level = 0; level < levels; ++level) {
    count = count_children(sparsity.dimensions[level], level, sizes[sparsity.traversal_order[level]], count);
  }
  return count;
}

std::vector<Index> stored_positions(const Sparsity& sparsity, const Shape& shape) {
  if (element_count(shape) == 0) return {};
  const Shape sizes = blocked_shape(sparsity, shape);
  Shape strides = dense_strides(shape);
  for (const int axis : sparsity.block_map) {
    strides.push_back(strides[axis]);
    strides[axis] *= sizes[strides.size() - 1];
  }
  std::vector<Index> positions{0};
  for (std::size_t level = 0; level < sizes.size(); ++level) {
    const Sparsity::Dimension& dimension = sparsity.dimensions[level];
    const int axis = sparsity.traversal_order[level];
    std::vector<Index> children;
    for (std::size_t parent = 0; parent < positions.size(); ++parent) {
      const Index begin = dimension.compressed ? dimension.segments.values[parent] : 0;
      const Index end = dimension.compressed ? dimension.segments.values[parent + 1] : sizes[axis];
      for (Index i = begin; i < end; ++i) {
        children.push_back(positions[parent] +
                           (dimension.compressed ? dimension.indices.values[i] : i) * strides[axis]);
      }
    }
    positions = std::move(children);
  }
  return positions;
}

}  // namespace circlet
