#include "select/replace_constants.h"

namespace circlet {

void replace_constants(Model& model, std::span<const NewValues> constants, std::span<const Follower> followers) {
  const auto tensor_at = [&](TensorRef ref) -> Tensor& { return model.subgraphs[ref.subgraph].tensors[ref.tensor]; };
  // So that a source, as its buffer's last user, can keep it.
  for (const Follower& follower : followers) tensor_at(follower.copy).buffer = 0;
  std::vector<int> users = count_buffer_users(model);
  for (const NewValues& constant : constants) {
    Tensor& tensor = tensor_at(constant.tensor);
    if (users[tensor.buffer] > 1) {
      --users[tensor.buffer];
      model.buffers.push_back({.by_offset = model.buffers[tensor.buffer].by_offset});
      tensor.buffer = model.buffers.size() - 1;
    }
    model.buffers[tensor.buffer].data = constant.bytes;
  }
  for (const auto& [copy, source] : followers) tensor_at(copy).buffer = tensor_at(source).buffer;
}

}  // namespace circlet
