#include "model/structure.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "base/limits.h"
#include "model/calls.h"
#include "model/sparse_layout.h"

namespace circlet {
namespace {

// Nothing where the type does not fix it.
std::optional<Index> bytes_of(TensorType type, Index count) {
  const Index ggml_blocks = (count + 31) / 32;
  switch (type) {
    case TensorType::GgmlQ4_0: return ggml_blocks * 18;
    case TensorType::GgmlQ4_1: return ggml_blocks * 20;
    case TensorType::GgmlQ8_0: return ggml_blocks * 34;
    case TensorType::GgmlQ8_1: return ggml_blocks * 36;
    default: break;
  }
  const int bits = bits_per_element(type);
  return bits > 0 ? std::optional((count * bits + 7) / 8) : std::nullopt;
}

// An empty tensor's other dimensions count too, since strides multiply them.
Index nonzero_element_count(Shape shape) {
  std::erase(shape, 0);
  return element_count(shape);
}

// A STRING buffer holds an int32 count, that many offsets and one for the end, and then the text. Nothing if it does
// not.
std::optional<Index> count_strings(const Bytes& data) {
  const auto word = [&](Index index) -> Index {
    std::int32_t value = 0;
    std::memcpy(&value, data.data() + 4 * index, 4);
    return value;
  };
  const Index size = data.size(), count = size >= 4 ? word(0) : -1;
  Index end = 4 * (count + 2);
  if (count < 0 || end > size) return std::nullopt;
  for (Index i = 1; i <= count + 1; ++i) {
    if (word(i) < end || word(i) > size) return std::nullopt;
    end = word(i);
  }
  return count;
}

class StructureCheck {
 public:
  explicit StructureCheck(const Model& model) : model_(model) {
    for (const ExternalBuffer& buffer : model.external_buffers) external_[buffer.id] = &buffer;
  }

  std::vector<Diagnostic> run() && {
    if (model_.subgraphs.empty()) report(Code::NoSubgraph, {}, "expected at least one subgraph, found none");
    for (int s = 0; s < model_.subgraphs.size(); ++s) check_subgraph(s);
    check_cycles();
    for (const Signature& signature : model_.signatures) check_signature(signature);
    for (const Metadata& entry : model_.metadata) {
      check_index({}, fmt::format("metadata '{}'", entry.name), "buffer", entry.buffer, model_.buffers.size());
    }
    for (const int buffer : model_.metadata_buffers) {
      check_index({}, "the metadata list", "buffer", buffer, model_.buffers.size());
    }
    return std::move(faults_);
  }

 private:
  bool full() const { return faults_.size() > limits::structure_faults; }

  std::string label(Place place) const {
    if (place.op >= 0) return operator_label(model_, place.subgraph, place.op);
    if (place.tensor >= 0) return tensor_label(model_, place.subgraph, place.tensor);
    return place.subgraph >= 0 ? fmt::format("subgraph {}", place.subgraph) : "the model";
  }

  template <class... Args>
  void report(Code code, Place place, fmt::format_string<Args...> format, Args&&... args) {
    if (full()) return;
    if (faults_.size() == limits::structure_faults) {
      faults_.push_back({Code::LimitExceeded, fmt::format("faults past the first {} are not listed", faults_.size())});
      return;
    }
    faults_.push_back({code, label(place) + ": " + fmt::format(format, std::forward<Args>(args)...), place});
  }

  bool check_index(Place place, std::string_view user, std::string_view kind, Index index, Index count) {
    if (index >= 0 && index < count) return true;
    report(Code::BadIndex, place, "{} refers to {} {}, but there are {}", user, kind, index, count);
    return false;
  }

  void check_tensor_index(Place place, std::string_view user, Index index) {
    check_index(place, user, "tensor", index, model_.subgraphs[place.subgraph].tensors.size());
  }

  void check_subgraph(int s) {
    const Subgraph& graph = model_.subgraphs[s];
    for (int t = 0; t < graph.tensors.size(); ++t) check_tensor({.subgraph = s, .tensor = t}, graph.tensors[t]);

    // A wrong index would show again as a tensor that nothing writes.
    const std::size_t faults_before = faults_.size();
    for (const int input : graph.inputs) check_tensor_index({s}, "an input", input);
    for (const int output : graph.outputs) check_tensor_index({s}, "an output", output);
    for (int o = 0; o < graph.operators.size(); ++o) check_operator({s, o}, graph.operators[o]);
    if (faults_.size() == faults_before && !full()) check_data_flow(s);
  }

  void check_tensor(Place place, const Tensor& tensor) {
    if (tensor.buffer != 0) check_index(place, "it", "buffer", tensor.buffer, model_.buffers.size());
    if (tensor.quantization && tensor.quantization->details.find("scales") != nullptr) {
      const Options& blocks = tensor.quantization->details;
      check_tensor_index(place, "its blockwise scale", blocks.integer("scales"));
      if (const Index zero = blocks.integer("zero_points"); zero != -1)
        check_tensor_index(place, "its zero point", zero);
    }
    if (check_shape(place, tensor)) check_data(place, tensor);
  }

  bool check_shape(Place place, const Tensor& tensor) {
    const Shape &shape = tensor.shape, &signature = tensor.shape_signature;
    if (shape.size() > limits::rank) {
      report(Code::LimitExceeded, place, "expected at most {} dimensions, found {}", limits::rank, shape.size());
    } else if (std::ranges::any_of(shape, [](Index size) { return size < 0; })) {
      report(Code::BadShape, place, "expected no negative dimension, found {}", to_string(shape));
    } else if (nonzero_element_count(shape) > limits::tensor_elements) {
      report(Code::LimitExceeded, place, "expected at most {} elements, found the shape {}", limits::tensor_elements,
             to_string(shape));
    } else if (!signature.empty() && signature.size() != shape.size()) {
      report(Code::BadShape, place, "expected a shape signature of {} dimensions, like its shape, found {}",
             shape.size(), signature.size());
    } else {
      return true;
    }
    return false;
  }

  void check_data(Place place, const Tensor& tensor) {
    Index count = element_count(tensor.shape);
    try {
      if (tensor.sparsity) count = stored_element_count(*tensor.sparsity, tensor.shape);
    } catch (const Error& error) {
      return report(error.code(), place, "{}", error.what());
    }
    if (tensor.external_buffer != 0) return check_external_data(place, tensor, count);
    const Index found = model_.data_of(tensor).size();
    if (found > 0 && tensor.type == TensorType::String) return check_strings(place, tensor, count);
    const std::optional<Index> expected = bytes_of(tensor.type, count);
    if (found == 0 || tensor.compression != 0 || !expected || found == *expected) return;
    report(Code::BufferSize, place, "expected {} bytes for {}{} {}, found {} in buffer {}", *expected,
           tensor.sparsity ? "sparse " : "", to_string(tensor.type), to_string(tensor.shape), found, tensor.buffer);
  }

  void check_external_data(Place place, const Tensor& tensor, Index count) {
    const auto entry = external_.find(tensor.external_buffer);
    if (entry == external_.end()) {
      return report(Code::BadIndex, place, "it refers to the external buffer {}, but none has that id",
                    tensor.external_buffer);
    }
    const ExternalBuffer& buffer = *entry->second;
    const std::optional<Index> expected = bytes_of(tensor.type, count);
    if (buffer.is_packed || !expected || std::cmp_greater_equal(buffer.bytes, *expected)) return;
    report(Code::BufferSize, place, "expected {} bytes for {} {}, found {} in '{}'", *expected, to_string(tensor.type),
           to_string(tensor.shape), buffer.bytes, buffer.file);
  }

  void check_strings(Place place, const Tensor& tensor, Index expected) {
    const Bytes data = model_.data_of(tensor);
    const auto [entry, is_new] = string_counts_.try_emplace({data.data(), data.size()});
    if (is_new) entry->second = count_strings(data);
    if (entry->second == expected) return;
    report(Code::BufferSize, place, "expected {} strings for {}, found {} in buffer {}", expected,
           to_string(tensor.shape), entry->second ? std::to_string(*entry->second) : "a broken table of offsets",
           tensor.buffer);
  }

  struct Call {
    int op, callee;
  };

  std::vector<Call> calls_in(int s) const {
    std::vector<Call> calls;
    const std::vector<Operator>& operators = model_.subgraphs[s].operators;
    for (int o = 0; o < operators.size(); ++o) {
      for (const SubgraphCall& call : calls_of(operators[o])) {
        const bool exists = call.subgraph >= 0 && call.subgraph < model_.subgraphs.size();
        const bool is_repeated = !calls.empty() && calls.back().op == o && calls.back().callee == call.subgraph;
        if (exists && !is_repeated) calls.push_back({o, static_cast<int>(call.subgraph)});
      }
    }
    return calls;
  }

  // Depth first, on a stack of its own: a file may chain any number of subgraphs.
  void check_cycles() {
    enum class Visit { New, Open, Done };
    std::vector<Visit> visits(model_.subgraphs.size(), Visit::New);
    std::vector<std::pair<int, std::vector<Call>>> stack;
    const auto enter = [&](int s) {
      if (visits[s] != Visit::New) return;
      visits[s] = Visit::Open;
      stack.emplace_back(s, calls_in(s));
    };
    for (int root = 0; root < visits.size(); ++root) {
      for (enter(root); !stack.empty();) {
        auto& [caller, calls] = stack.back();
        if (calls.empty()) {
          visits[caller] = Visit::Done;
          stack.pop_back();
          continue;
        }
        const Call call = calls.back();
        calls.pop_back();
        if (visits[call.callee] == Visit::Open) {
          report(Code::SubgraphCycle, {caller, call.op},
                 "it calls subgraph {}, which leads back to it; expected no recursion", call.callee);
        }
        enter(call.callee);
      }
    }
  }

  void check_operator(Place place, const Operator& op) {
    check_index(place, "it", "operator code", op.code, model_.operator_codes.size());
    for (const int input : op.inputs) {
      if (input != -1) check_tensor_index(place, "an input", input);
    }
    for (const int output : op.outputs) check_tensor_index(place, "an output", output);
    for (const int tensor : op.intermediates) check_tensor_index(place, "an intermediate", tensor);
    check_called_subgraphs(place, op.options);
    check_called_subgraphs(place, op.options2);
  }

  void check_called_subgraphs(Place place, const Options& options) {
    for (const Options::Field& field : options.fields) {
      if (field.name.find("subgraph") == std::string_view::npos && field.name != "called_computations") continue;
      const auto* single = std::get_if<std::int64_t>(&field.value);
      for (const Index index : single != nullptr ? std::vector{*single} : options.integers(field.name)) {
        check_index(place, field.name, "subgraph", index, model_.subgraphs.size());
      }
    }
  }

  // Whether a tensor has a value before any operator runs. One with a bad buffer index has been reported already.
  bool needs_no_writer(const Tensor& tensor) const {
    const bool bad_buffer = tensor.buffer != 0 && tensor.buffer >= model_.buffers.size();
    return !model_.data_of(tensor).empty() || tensor.is_variable || tensor.sparsity || bad_buffer ||
           tensor.external_buffer != 0 || std::ranges::count(tensor.shape, 0) > 0;
  }

  void check_data_flow(int s) {
    constexpr int nobody = -2, caller = -1;
    const Subgraph& graph = model_.subgraphs[s];
    const auto name = [&](int tensor) { return full() ? "" : tensor_label(model_, s, tensor); };

    std::vector<int> writer(graph.tensors.size(), nobody);
    for (const int input : graph.inputs) writer[input] = caller;
    for (int o = 0; o < graph.operators.size(); ++o) {
      for (const int t : graph.operators[o].outputs) {
        if (writer[t] == nobody) {
          writer[t] = o;
          if (model_.data_of(graph.tensors[t]).empty()) continue;
          report(Code::DataFlow, {s, o, t}, "it writes {}, which is a constant", name(t));
        } else if (writer[t] == caller) {
          report(Code::DataFlow, {s, o, t}, "it writes {}, which is an input of the subgraph", name(t));
        } else {
          report(Code::DataFlow, {s, o, t}, "it writes {}, which operator {} writes too", name(t), writer[t]);
        }
      }
    }

    const auto check_read = [&](Place place, int time) {
      const int t = place.tensor;
      if (writer[t] >= time) {
        report(Code::DataFlow, place, "it reads {} before operator {} writes it", name(t), writer[t]);
      } else if (writer[t] == nobody && !needs_no_writer(graph.tensors[t])) {
        report(Code::DataFlow, place, "{} has no data, is no input, and no operator writes it",
               place.op >= 0 ? "its operand " + name(t) : "this output");
      }
    };
    for (int o = 0; o < graph.operators.size(); ++o) {
      // Vela's operator takes its scratch memory as operands that nothing writes.
      const bool takes_scratch = is_vela_operator(model_.operator_codes[graph.operators[o].code]);
      for (const int t : graph.operators[o].inputs) {
        if (t != -1 && (!takes_scratch || writer[t] != nobody)) check_read({s, o, t}, o);
      }
    }
    for (const int t : graph.outputs) check_read({.subgraph = s, .tensor = t}, graph.operators.size());
  }

  void check_signature(const Signature& signature) {
    const std::string user = fmt::format("signature '{}'", signature.key);
    if (!check_index({}, user, "subgraph", signature.subgraph, model_.subgraphs.size())) return;
    const Place place{static_cast<int>(signature.subgraph)};
    for (const Signature::Entry& input : signature.inputs) check_tensor_index(place, user, input.tensor);
    for (const Signature::Entry& output : signature.outputs) check_tensor_index(place, user, output.tensor);
  }

  const Model& model_;
  std::map<std::uint32_t, const ExternalBuffer*> external_;  // by id
  std::vector<Diagnostic> faults_;
  std::map<std::pair<const std::byte*, std::size_t>, std::optional<Index>> string_counts_;
};

}  // namespace

std::vector<Diagnostic> check_structure(const Model& model) { return StructureCheck(model).run(); }

std::optional<Index> stored_bytes(const Tensor& tensor) {
  if (tensor.compression != 0) return std::nullopt;
  return bytes_of(tensor.type,
                  tensor.sparsity ? stored_element_count(*tensor.sparsity, tensor.shape) : element_count(tensor.shape));
}

}  // namespace circlet
