#include "edit/shape_mending.h"

#include <utility>

#include "edit/operands.h"
#include "model/producers.h"
#include "ops/checks.h"
#include "ops/registry.h"

namespace circlet {

Shape stored_indexes(const Model& model, const Subgraph& subgraph, const Operator& op, int position) {
  if (position >= std::ssize(op.inputs) || op.inputs[position] < 0) return {};
  const Tensor& tensor = subgraph.tensors[op.inputs[position]];
  const Bytes stored = model.data_of(tensor);
  if (stored.empty() || !is_integer(tensor.type) || tensor.sparsity || tensor.compression != 0) return {};
  Shape values(element_count(tensor.shape));
  decode(tensor.type, stored.data(), std::span(values));
  return values;
}

void set_stored_index(Model& model, int subgraph, int op, int position, int element, Index value) {
  const Subgraph& graph = model.subgraphs[subgraph];
  Shape values = stored_indexes(model, graph, graph.operators[op], position);
  if (element >= std::ssize(values) || values[element] == value) return;
  values[element] = value;
  set_index_operand(model, subgraph, op, position, values);
}

void set_stated_size(Model& model, int subgraph, int op, int position, int axis, Index size) {
  const Subgraph& graph = model.subgraphs[subgraph];
  const std::vector<int>& inputs = graph.operators[op].inputs;
  if (position >= std::ssize(inputs) || inputs[position] < 0) return;
  // With a batch of -1, the converter packs the shape from its sizes.
  const int packer = find_producers(graph)[inputs[position]];
  if (packer >= 0 && model.type_of(graph.operators[packer]) == "PACK") {
    op = packer;
    position = std::exchange(axis, 0);
  }
  const Shape sizes = stored_indexes(model, graph, graph.operators[op], position);
  if (axis < std::ssize(sizes) && sizes[axis] != -1) set_stored_index(model, subgraph, op, position, axis, size);
}

void set_reshaped_size(Model& model, int subgraph, int op, int axis, Index size) {
  Subgraph& graph = model.subgraphs[subgraph];
  const std::size_t rank = graph.tensors[graph.operators[op].outputs[0]].shape.size();
  for (Options::Field& field : graph.operators[op].options.fields) {
    auto* sizes = std::get_if<std::vector<std::int64_t>>(&field.value);
    if (sizes != nullptr && sizes->size() == rank && (*sizes)[axis] != -1) (*sizes)[axis] = size;
  }
  set_stated_size(model, subgraph, op, 1, axis, size);
}

std::vector<std::optional<Shape>> inferred_shapes(const Model& model, int subgraph, int op) {
  const Subgraph& graph = model.subgraphs[subgraph];
  const OperatorDefinition* definition = find_operator(model, graph.operators[op]);
  require(definition != nullptr, Code::NoHead, "there is no rule for its shapes");
  std::vector<Shape> shapes;
  shapes.reserve(graph.tensors.size());
  for (const Tensor& tensor : graph.tensors) shapes.push_back(tensor.shape);
  Op checked(model, subgraph, op, shapes);
  configure(*definition, checked);
  std::vector<std::optional<Shape>> inferred;
  inferred.reserve(checked.output_count());
  for (int position = 0; position < checked.output_count(); ++position) {
    inferred.push_back(checked.inferred_shape(position));
  }
  return inferred;
}

}  // namespace circlet
