// The families that pick and place elements. Operands count up from 1, so a result shows where each one came from.
#include <numeric>

#include "support/operator_case.h"

namespace circlet::test {
namespace {

OperandSpec counting(const Shape& shape) {
  std::vector<double> values(element_count(shape));
  std::iota(values.begin(), values.end(), 1);
  return reals_of(shape, values);
}

OperandSpec one(double value) { return option({1}, {value}); }

// Options whose fields are all integers or flags.
Options table(std::string_view name, std::initializer_list<std::pair<std::string_view, Index>> fields) {
  Options options{name, {}};
  for (const auto& [field, value] : fields) options.fields.push_back({field, value});
  return options;
}

CaseDetails gives_floats() { return {.outputs = {{TensorType::Float32}}}; }

const Cases generators("generators", [] {
  const CaseDetails flat{.no_gradient = InputSet::all()};
  const auto real = [](double value) { return option({}, {value}, TensorType::Float32); };
  const auto hot = [](Index axis) { return table("OneHotOptions", {{"axis", axis}}); };
  const OperandSpec on = reals_of({}, {5});
  const OperandSpec off = reals_of({}, {1});
  return CaseList{
      {"FILL", {}, {option({1, 3}), on}, expect({1, 3}, {5, 5, 5}), gives_floats()},
      {"FILL", {}, {option({1, -3}), on}, Code::BadOption, gives_floats()},
      {"ZEROS_LIKE", {}, {counting({2})}, expect({2}, {0, 0}), flat},
      {"RANGE", {}, {one(7), one(0), one(-3)}, expect({3}, {7, 4, 1})},
      {"RANGE", {}, {real(0.5), real(1.1), real(0.25)}, expect({3}, {0.5, 0.75, 1})},
      {"RANGE", {}, {one(0), one(3), one(0)}, Code::BadOption},
      {"RANGE", {}, {real(0), real(1e30), real(1)}, Code::LimitExceeded},
      {"ONE_HOT",
       hot(-1),
       {integers_of({2}, {2, -1}), one(3), on, off},
       expect({2, 3}, {1, 1, 5, 1, 1, 1}),
       gives_floats()},
      {"ONE_HOT",
       hot(0),
       {integers_of({2}, {2, 0}), one(3), on, off},
       expect({3, 2}, {1, 5, 1, 1, 5, 1}),
       gives_floats()},
  };
});

const Cases slicing("slicing", [] {
  const OperandSpec x = counting({3, 3});
  const auto masks = [](std::initializer_list<std::pair<std::string_view, Index>> fields) {
    return table("StridedSliceOptions", fields);
  };
  const char* strided = "STRIDED_SLICE";
  const char* update = "DYNAMIC_UPDATE_SLICE";
  return CaseList{
      {"SLICE", {}, {x, option({1, 1}), option({-1, 1})}, expect({2, 1}, {5, 8})},
      {"SLICE", {}, {x, integers_of({2}, {1, 0}), option({1, 2})}, expect({1, 2}, {4, 5})},
      {"SLICE", {}, {x, option({2, 0}), option({2, 1})}, Code::ShapeMismatch},
      {"SLICE", {}, {x, integers_of({2}, {1, 0}), option({-1, 2})}, Code::DataDependentShape},
      {strided, masks({}), {x, option({0, -1}), option({9, -9}), option({2, -2})}, expect({2, 2}, {3, 1, 9, 7})},
      {strided, masks({{"shrink_axis_mask", 1}}), {x, one(-1), one(0), one(1)}, expect({3}, {7, 8, 9})},
      {strided,
       masks({{"begin_mask", 1}, {"end_mask", 1}}),
       {counting({3}), one(0), one(0), one(-1)},
       expect({3}, {3, 2, 1})},
      {strided,
       masks({{"new_axis_mask", 1}, {"ellipsis_mask", 2}}),
       {x, option({0, 0, 1}), option({0, 0, 2}), option({1, 1, 1})},
       expect({1, 3, 1}, {2, 5, 8})},
      {strided, masks({{"offset", 1}}), {counting({5}), one(2), one(2), one(1)}, expect({2}, {3, 4})},
      {strided, masks({}), {x, one(0), one(1), one(0)}, Code::BadOption},
      {strided, masks({{"shrink_axis_mask", 1}}), {x, one(3), one(4), one(1)}, Code::ShapeMismatch},
      {update, {}, {x, counting({1, 3}), integers_of({2}, {1, 0})}, expect({3, 3}, {1, 2, 3, 1, 2, 3, 7, 8, 9})},
      {update, {}, {x, counting({2, 1}), integers_of({2}, {5, -1})}, expect({3, 3}, {1, 2, 3, 1, 5, 6, 2, 8, 9})},
      {update, {}, {x, counting({4, 1}), option({0, 0})}, Code::ShapeMismatch},
  };
});

const Cases rearranging("rearranging", [] {
  const OperandSpec x = counting({2, 3});
  const auto sequences = [](Index batch, Index time) {
    return table("ReverseSequenceOptions", {{"batch_dim", batch}, {"seq_dim", time}});
  };
  return CaseList{
      {"TRANSPOSE", {}, {x, option({-1, 0})}, expect({3, 2}, {1, 4, 2, 5, 3, 6})},
      {"TRANSPOSE", {}, {x, option({1, 1})}, Code::BadOption},
      {"REVERSE_V2", {}, {x, one(-1)}, expect({2, 3}, {3, 2, 1, 6, 5, 4})},
      {"REVERSE_SEQUENCE", sequences(0, 1), {x, integers_of({2}, {2, 3})}, expect({2, 3}, {2, 1, 3, 6, 5, 4})},
      {"REVERSE_SEQUENCE", sequences(1, 0), {x, integers_of({3}, {2, 0, 1})}, expect({2, 3}, {4, 2, 3, 1, 5, 6})},
      {"BROADCAST_TO", {}, {counting({2, 1}), option({1, 2, 2})}, expect({1, 2, 2}, {1, 1, 2, 2})},
      {"BROADCAST_TO", {}, {x, option({2, 1})}, Code::ShapeMismatch},
      {"TILE", {}, {counting({2, 1}), option({2, 2})}, expect({4, 2}, {1, 1, 2, 2, 1, 1, 2, 2})},
      {"TILE", {}, {x, option({2e9, 2e9})}, Code::LimitExceeded},
      {"MATRIX_DIAG", {}, {counting({2, 2})}, expect({2, 2, 2}, {1, 0, 0, 2, 3, 0, 0, 4})},
      {"MATRIX_SET_DIAG", {}, {x, reals_of({2}, {8, 9})}, expect({2, 3}, {8, 2, 3, 4, 9, 6})},
  };
});

const Cases space_blocks("space blocks", [] {
  const Options to_depth = table("SpaceToDepthOptions", {{"block_size", 2}});
  const Options to_space = table("DepthToSpaceOptions", {{"block_size", 2}});
  const OperandSpec no_margins = option({2, 2}, {0, 0, 0, 0});
  return CaseList{
      {"SPACE_TO_DEPTH", to_depth, {counting({1, 2, 4, 1})}, expect({1, 1, 2, 4}, {1, 2, 5, 6, 3, 4, 7, 8})},
      {"SPACE_TO_DEPTH", to_depth, {counting({1, 2, 3, 1})}, Code::ShapeMismatch},
      {"DEPTH_TO_SPACE", to_space, {counting({1, 1, 2, 4})}, expect({1, 2, 4, 1}, {1, 2, 5, 6, 3, 4, 7, 8})},
      {"SPACE_TO_BATCH_ND",
       {},
       {counting({1, 2, 4, 1}), option({2, 2}), no_margins},
       expect({4, 1, 2, 1}, {1, 3, 2, 4, 5, 7, 6, 8})},
      {"SPACE_TO_BATCH_ND",
       {},
       {counting({2, 3, 1}), one(2), option({1, 2}, {1, 0})},
       expect({4, 2, 1}, {0, 2, 0, 5, 1, 3, 4, 6})},
      {"SPACE_TO_BATCH_ND", {}, {counting({1, 2, 4, 1}), option({2, 0}), no_margins}, Code::BadOption},
      {"BATCH_TO_SPACE_ND",
       {},
       {counting({4, 1, 2, 1}), option({2, 2}), no_margins},
       expect({1, 2, 4, 1}, {1, 3, 2, 4, 5, 7, 6, 8})},
      {"BATCH_TO_SPACE_ND",
       {},
       {counting({4, 2, 1}), one(2), option({1, 2}, {1, 0})},
       expect({2, 3, 1}, {5, 2, 6, 7, 4, 8})},
  };
});

const Cases indexing("indexing", [] {
  const OperandSpec x = counting({3, 2});
  const auto along = [](Index axis, Index batch = 0) {
    return table("GatherOptions", {{"axis", axis}, {"batch_dims", batch}});
  };
  const OperandSpec places = integers_of({2, 2}, {1, 0, 0, 1});
  const OperandSpec nine = reals_of({}, {9});
  return CaseList{
      {"GATHER", along(0), {x, integers_of({3}, {2, 0, 2})}, expect({3, 2}, {5, 6, 1, 2, 5, 6})},
      {"GATHER", along(0), {x, integers_of({2}, {1, 2})}, expect({2, 2}, {3, 4, 5, 6})},
      {"GATHER", along(-1), {x, integers_of({}, {1})}, expect({3}, {2, 4, 6})},
      {"GATHER", along(1, 1), {x, integers_of({3, 1}, {1, 0, 1})}, expect({3, 1}, {2, 3, 6})},
      {"GATHER", along(0), {x, one(3)}, Code::ShapeMismatch},
      {"GATHER", along(0, 1), {x, option({0, 0, 0})}, Code::BadOption},
      {"EMBEDDING_LOOKUP", {}, {integers_of({2}, {2, 0}), x}, expect({2, 2}, {5, 6, 1, 2}), gives_floats()},
      {"GATHER_ND", {}, {x, places}, expect({2}, {3, 2})},
      {"GATHER_ND", {}, {x, integers_of({1}, {2})}, expect({2}, {5, 6})},
      {"GATHER_ND", {}, {x, option({0, 0, 0})}, Code::RankMismatch},
      {"SCATTER_ND",
       {},
       {integers_of({3, 1}, {1, 0, 1}), x, option({2, 2})},
       expect({2, 2}, {3, 4, 6, 8}),
       gives_floats()},
      {"SPARSE_TO_DENSE",
       {},
       {places, option({2, 2}), counting({2}), nine},
       expect({2, 2}, {9, 2, 1, 9}),
       gives_floats()},
      {"SPARSE_TO_DENSE",
       {},
       {integers_of({2}, {1, 1}), one(3), counting({}), nine},
       expect({3}, {9, 1, 9}),
       gives_floats()},
      {"SEGMENT_SUM", {}, {x, option({0, 0, 1})}, expect({2, 2}, {4, 6, 5, 6})},
      {"SEGMENT_SUM", {}, {x, option({1, 0, 1})}, Code::BadOption},
      {"UNSORTED_SEGMENT_SUM", {}, {x, integers_of({3}, {1, -1, 1}), one(2)}, expect({2, 2}, {0, 0, 6, 8})},
  };
});

const Cases resize("resize", [] {
  const char* bilinear = "RESIZE_BILINEAR";
  const char* nearest = "RESIZE_NEAREST_NEIGHBOR";
  const auto linear_with = [](std::string_view flag) { return table("ResizeBilinearOptions", {{flag, 1}}); };
  const auto nearest_with = [](std::string_view flag) { return table("ResizeNearestNeighborOptions", {{flag, 1}}); };
  const OperandSpec pair = counting({1, 1, 2, 1});
  const OperandSpec column = counting({1, 4, 1, 1});
  return CaseList{
      {bilinear, {}, {pair, option({1, 4})}, expect({1, 1, 4, 1}, {1, 1.5, 2, 2})},
      {bilinear, linear_with("half_pixel_centers"), {pair, option({1, 4})}, expect({1, 1, 4, 1}, {1, 1.25, 1.75, 2})},
      {bilinear,
       linear_with("align_corners"),
       {counting({1, 2, 2, 1}), option({3, 3})},
       expect({1, 3, 3, 1}, {1, 1.5, 2, 2, 2.5, 3, 3, 3.5, 4})},
      {bilinear, {}, {pair, option({0, 4})}, Code::BadOption},
      {nearest, {}, {column, option({3, 2})}, expect({1, 3, 2, 1}, {1, 1, 2, 2, 3, 3})},
      {nearest, nearest_with("half_pixel_centers"), {column, option({2, 1})}, expect({1, 2, 1, 1}, {2, 4})},
      {nearest, nearest_with("align_corners"), {column, option({3, 1})}, expect({1, 3, 1, 1}, {1, 3, 4})},
  };
});

}  // namespace
}  // namespace circlet::test
