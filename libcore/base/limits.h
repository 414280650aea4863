// Past these, circlet refuses a model instead of running out of time or memory. docs/limits.md states them.
#pragma once

#include "base/shape.h"

namespace circlet::limits {

inline constexpr int rank = 8;
inline constexpr Index tensor_elements = Index{1} << 34;
inline constexpr Index file_tables = Index{1} << 22;  // tensors, operators, buffers and their parts
inline constexpr int structure_faults = 1000;         // listed for one file
inline constexpr Index buffer_bytes = Index{1} << 40;
inline constexpr Index folded_elements = Index{1} << 24;  // to work out one shape
inline constexpr int graph_nodes = 2'000'000;
inline constexpr int unrolled_operators = 400'000;
inline constexpr int subgraph_nesting = 16;
inline constexpr Index image_pixels = Index{1} << 28;
inline constexpr Index image_side = Index{1} << 20;
inline constexpr Index csv_row_bytes = Index{1} << 25;
inline constexpr Index csv_columns = Index{1} << 22;
inline constexpr Index csv_title_rows = 50;
inline constexpr Index classes = Index{1} << 20;  // of a new head, or among a CSV file's labels
inline constexpr Index head_weights = Index{1} << 28;
inline constexpr Index confusion_classes = 1024;

}  // namespace circlet::limits
