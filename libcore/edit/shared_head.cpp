#include "edit/shared_head.h"

#include <algorithm>
#include <utility>

#include "base/diagnostic.h"
#include "edit/tail.h"
#include "quantize/simulate/shared_weights.h"

namespace circlet {
namespace {

std::uint32_t head_buffer(const Model& model, const Entry& entry) {
  const Subgraph& subgraph = model.subgraphs[entry.subgraph];
  const int weights = subgraph.operators[find_head(model, entry)].inputs[1];
  return subgraph.tensors[trained_sources(model, subgraph)[weights]].buffer;
}

Index count_buffer_reads(const Model& model, int subgraph, std::uint32_t buffer) {
  return std::ranges::count(find_constant_uses(model, subgraph), buffer, [&](const ConstantUse& use) {
    return model.subgraphs[use.subgraph].tensors[use.tensor].buffer;
  });
}

// With the output that comes from these weights, as the entry's does.
std::optional<Entry> entry_with_head(const Model& model, int subgraph, std::uint32_t buffer, bool is_plain) {
  for (const int output : model.subgraphs[subgraph].outputs) {
    Entry entry{subgraph};
    entry.outputs.emplace_back().tensor = output;
    if (has_head(model, entry) && head_buffer(model, entry) == buffer && !is_embedder(model, entry) &&
        read_tail(model, entry).is_plain_head == is_plain) {
      return entry;
    }
  }
  return std::nullopt;
}

std::vector<Entry> others_with_head(const Model& model, const Entry& entry) {
  std::vector<int> subgraphs = entry_subgraphs(model);
  std::erase(subgraphs, entry.subgraph);
  // An embedder's last layer stays.
  if (subgraphs.empty() || is_embedder(model, entry)) return {};
  const std::uint32_t buffer = head_buffer(model, entry);
  std::vector<Entry> others;
  for (const int subgraph : subgraphs) {
    if (count_buffer_reads(model, subgraph, buffer) == 0) continue;
    if (auto other = entry_with_head(model, subgraph, buffer, read_tail(model, entry).is_plain_head)) {
      others.push_back(std::move(*other));
    } else if (count_buffer_reads(model, entry.subgraph, buffer) == 1) {
      fail(Code::NoHead,
           "subgraph {} shares the weights of {}, but does not end in them in the same way, so a new head would leave "
           "it with the old ones; train without @new_head, or convert this signature on its own",
           subgraph, operator_label(model, entry.subgraph, find_head(model, entry)));
    }
  }
  return others;
}

std::vector<Tensor*> changed_constants(const Model& before, Model& after, int subgraph) {
  const std::vector<Tensor>& old = before.subgraphs[subgraph].tensors;
  std::vector<Tensor*> changed;
  for (std::size_t index = 0; index < after.subgraphs[subgraph].tensors.size(); ++index) {
    Tensor& tensor = after.subgraphs[subgraph].tensors[index];
    const Bytes data = after.data_of(tensor);
    if (!data.empty() && (index >= old.size() || before.data_of(old[index]).data() != data.data())) {
      changed.push_back(&tensor);
    }
  }
  return changed;
}

void join_equal_buffers(Model& model, const std::vector<Tensor*>& sources, const std::vector<Tensor*>& copies) {
  for (Tensor* copy : copies) {
    const auto source = std::ranges::find_if(sources, [&](const Tensor* tensor) {
      return std::ranges::equal(model.data_of(*tensor).span(), model.data_of(*copy).span());
    });
    if (source == sources.end()) continue;
    const std::uint32_t left = std::exchange(copy->buffer, (*source)->buffer);
    if (count_buffer_users(model)[left] == 0) model.buffers[left] = {};
  }
}

}  // namespace

std::vector<int> edit_shared_head(Model& model, const Entry& entry, const std::function<void(const Entry&)>& edit) {
  const Model before = model;
  std::vector<int> edited{entry.subgraph};
  const std::vector<Entry> others = others_with_head(model, entry);
  edit(entry);
  for (const Entry& other : others) {
    edit(other);
    join_equal_buffers(model, changed_constants(before, model, entry.subgraph),
                       changed_constants(before, model, other.subgraph));
    edited.push_back(other.subgraph);
  }
  return edited;
}

}  // namespace circlet
