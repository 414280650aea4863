#include "model_edits.h"

#include <array>
#include <limits>

#include "ops/registry.h"

namespace circlet::fuzz {
namespace {

struct Edit {
  std::uint8_t kind, subgraph, item, field, value, spare;

  // Mostly small, with the edges of the integer types among the rest.
  std::int64_t number() const {
    constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
    constexpr std::array<std::int64_t, 8> edges = {most, -most - 1, most / 2 + 1, 65536, 4096, -65536, 255, 1 << 24};
    return value < 224 ? value % 14 - 4 : edges[value % edges.size()];
  }
};

template <class T>
T* pick(std::vector<T>& items, std::uint8_t choice) {
  return items.empty() ? nullptr : &items[choice % items.size()];
}

template <class T>
void edit_list(std::vector<T>& list, const Edit& edit, std::int64_t value) {
  if (edit.spare % 8 == 0 || list.empty()) {
    list.push_back(static_cast<T>(value));
  } else if (edit.spare % 8 == 1) {
    list.pop_back();
  } else {
    *pick(list, edit.field) = static_cast<T>(value);
  }
}

void edit_constant(Model& model, const Tensor& tensor, const Edit& edit) {
  const Bytes data = model.data_of(tensor);
  const std::size_t size = bits_per_element(tensor.type) / 8;
  if (!is_numeric(tensor.type) || size == 0 || data.size() < size) return;
  std::vector<std::byte> bytes(data.span().begin(), data.span().end());
  const bool is_wide = tensor.type == TensorType::Int64 && edit.spare > 240;
  const std::int64_t wide =
      edit.spare % 2 == 0 ? std::numeric_limits<std::int64_t>::max() : std::numeric_limits<std::int64_t>::min();
  const std::array value{is_wide ? wide : edit.number()};
  encode(tensor.type, value, bytes.data() + edit.field % (bytes.size() / size) * size);
  model.buffers[tensor.buffer].data = Bytes(std::move(bytes));
}

void edit_tensor(Model& model, Tensor& tensor, const Edit& edit) {
  switch (edit.kind / 2 % 8) {
    case 0: tensor.type = static_cast<TensorType>(edit.value % 26 - 7); break;
    case 1:  // an unknown shape, so that whatever is inferred passes
      tensor.shape = tensor.shape_signature = {};
      tensor.has_rank = false;
      break;
    case 2: tensor.buffer = edit.value; break;
    case 3:
    case 4:
      edit_list(tensor.shape, edit, edit.number());
      tensor.shape_signature = {};
      break;
    default: edit_constant(model, tensor, edit);
  }
}

void edit_option(Options::Field& field, const Edit& edit) {
  if (auto* truth = std::get_if<bool>(&field.value)) *truth = !*truth;
  if (auto* integer = std::get_if<std::int64_t>(&field.value)) *integer = edit.number();
  if (auto* real = std::get_if<double>(&field.value)) *real = static_cast<double>(edit.number());
  if (auto* list = std::get_if<std::vector<std::int64_t>>(&field.value)) edit_list(*list, edit, edit.number());
}

void edit_operator(Model& model, Subgraph& subgraph, Operator& op, const Edit& edit) {
  switch (edit.kind / 2 % 8) {
    case 0: edit_list(op.inputs, edit, edit.value % (std::ssize(subgraph.tensors) + 1) - 1); break;
    case 1: edit_list(op.outputs, edit, edit.value % (std::ssize(subgraph.tensors) + 1) - 1); break;
    case 2:
      op.code = model.operator_codes.size();
      model.operator_codes.push_back({std::string(all_operators()[edit.value % all_operators().size()].type)});
      break;
    case 3:
      for (const Operator& each : subgraph.operators) {
        for (const int output : each.outputs) {
          if (output >= 0 && output < std::ssize(subgraph.tensors)) edit_tensor(model, subgraph.tensors[output], {2});
        }
      }
      break;
    default:
      if (Options::Field* field = pick(op.options.fields, edit.field)) edit_option(*field, edit);
  }
}

}  // namespace

void apply_edits(Model& model, std::span<const std::uint8_t> script) {
  for (; script.size() >= edit_bytes; script = script.subspan(edit_bytes)) {
    const Edit edit{script[0], script[1], script[2], script[3], script[4], script[5]};
    Subgraph* subgraph = pick(model.subgraphs, edit.subgraph);
    if (subgraph == nullptr) return;
    if (edit.kind % 2 == 0) {
      if (Tensor* tensor = pick(subgraph->tensors, edit.item)) edit_tensor(model, *tensor, edit);
    } else if (Operator* op = pick(subgraph->operators, edit.item)) {
      edit_operator(model, *subgraph, *op, edit);
    }
  }
}

}  // namespace circlet::fuzz
