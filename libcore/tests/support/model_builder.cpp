#include "support/model_builder.h"

#include <flatbuffers/flexbuffers.h>

#include <utility>

#include "ops/operator.h"

namespace circlet::test {
namespace {

const CustomForm* custom_form_of(const std::string& type) {
  const OperatorDefinition* definition = find_operator(type);
  return definition != nullptr && definition->custom.read_options != nullptr ? &definition->custom : nullptr;
}

Bytes encode_custom_options(const Options& options) {
  if (options.fields.empty()) return {};
  if (options.table == "struct") {
    std::vector<std::int32_t> members(options.fields.size());
    for (std::size_t i = 0; i < members.size(); ++i)
      members[i] = static_cast<std::int32_t>(options.integer(options.fields[i].name));
    return Bytes(std::move(members));
  }
  flexbuffers::Builder map;
  map.Map([&] {
    for (const Options::Field& field : options.fields) {
      map.Key(std::string(field.name));
      if (const auto* real = std::get_if<double>(&field.value)) {
        map.Double(*real);
      } else if (const auto* list = std::get_if<Shape>(&field.value)) {
        map.Vector(list->data(), list->size());
      } else {
        map.Int(options.integer(field.name));
      }
    }
  });
  map.Finish();
  return Bytes(std::vector(map.GetBuffer()));
}

}  // namespace

int ModelBuilder::add_tensor(Tensor added) {
  const int index = static_cast<int>(subgraph().tensors.size());
  added.name = fmt::format("t{}", index);
  subgraph().tensors.push_back(std::move(added));
  return index;
}

int ModelBuilder::input(const Shape& shape, TensorType type) {
  return subgraph().inputs.emplace_back(add_tensor({.type = type, .shape = shape, .has_rank = true}));
}

int ModelBuilder::constant(const NdArray& array, TensorType type) {
  if (is_complex(type)) {
    const int pairs = constant(array, part_type(type));
    tensor(pairs).type = type;
    tensor(pairs).shape.pop_back();
    return pairs;
  }
  std::vector<std::byte> bytes((array.values.size() * bits_per_element(type) + 7) / 8);
  if (is_integer(type)) {
    encode(type, array.integers(), bytes.data());
  } else {
    encode(type, std::vector<float>(array.values.begin(), array.values.end()), bytes.data());
  }
  const auto buffer = static_cast<std::uint32_t>(model_.buffers.size());
  model_.buffers.push_back({Bytes(std::move(bytes))});
  return add_tensor({.type = type, .shape = array.shape, .buffer = buffer, .has_rank = true});
}

int ModelBuilder::indexes(const Shape& values) {
  return constant({{std::ssize(values)}, {values.begin(), values.end()}}, TensorType::Int32);
}

int ModelBuilder::variable(const Shape& shape, TensorType type) {
  return add_tensor({.type = type, .shape = shape, .is_variable = true, .has_rank = true});
}

std::uint32_t ModelBuilder::code_of(const std::string& type) {
  std::vector<OperatorCode>& codes = model_.operator_codes;
  std::uint32_t code = 0;
  const CustomForm* custom = custom_form_of(type);
  while (code < codes.size() && (custom != nullptr ? codes[code].custom_code : codes[code].type) != type) ++code;
  if (code == codes.size()) {
    codes.push_back(custom != nullptr ? OperatorCode{"CUSTOM", type, std::max(custom->version, 1)}
                                      : OperatorCode{type});
  }
  return code;
}

int ModelBuilder::op(const std::string& type, const std::vector<int>& inputs, const Options& options,
                     const OutputSpec& result) {
  return op_with_outputs(type, inputs, options, {result})[0];
}

std::vector<int> ModelBuilder::op_with_outputs(const std::string& type, const std::vector<int>& inputs,
                                               const Options& options, const std::vector<OutputSpec>& results) {
  const TensorType inherited = inputs.empty() || inputs[0] < 0 ? TensorType::Float32 : tensor(inputs[0]).type;
  Operator added{.code = code_of(type), .inputs = inputs, .options = options};
  for (const OutputSpec& result : results) {
    added.outputs.push_back(add_tensor({.type = result.type.value_or(inherited),
                                        .shape = result.shape.value_or(Shape{}),
                                        .quantization = result.quantization,
                                        .has_rank = result.shape.has_value()}));
  }
  if (custom_form_of(type) != nullptr) added.custom_options = encode_custom_options(std::exchange(added.options, {}));
  if (options.table.starts_with("Stable")) std::swap(added.options, added.options2);
  subgraph().operators.push_back(added);
  infer_last_shapes();
  return added.outputs;
}

void ModelBuilder::infer_last_shapes() {
  const Operator& last = subgraph().operators.back();
  const OperatorDefinition* definition = find_operator(model_, last);
  if (definition == nullptr) return;
  std::vector<Shape> shapes;
  for (const Tensor& each : subgraph().tensors) shapes.push_back(each.shape);
  Op checked(model_, current_, static_cast<int>(subgraph().operators.size()) - 1, shapes);
  try {
    configure(*definition, checked);
  } catch (const Error&) {
    return;
  } catch (const ShapeDependsOnData&) {
    return;
  }
  for (int position = 0; position < checked.output_count(); ++position) {
    Tensor& result = tensor(last.outputs[position]);
    if (result.has_rank || !checked.inferred_shape(position)) continue;
    result.shape = *checked.inferred_shape(position);
    result.has_rank = true;
  }
}

int ModelBuilder::add_subgraph(const std::function<void()>& build) {
  const int caller = std::exchange(current_, static_cast<int>(model_.subgraphs.size()));
  model_.subgraphs.emplace_back();
  build();
  return std::exchange(current_, caller);
}

}  // namespace circlet::test
