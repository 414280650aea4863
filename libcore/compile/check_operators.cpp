#include "compile/check_operators.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/limits.h"
#include "model/calls.h"
#include "ops/operator.h"
#include "ops/quantization_checks.h"

namespace circlet {
namespace {

// How far a tensor's shape can be relied on. A fault that may come only from a doubtful shape is not reported.
struct Doubt {
  bool sizes = false, rank = false, type = false;

  bool any() const { return sizes || rank || type; }
  void include(Doubt other) { *this = {sizes || other.sizes, rank || other.rank, type || other.type}; }
};
constexpr Doubt after_fault{.sizes = true, .rank = true, .type = true};

Doubt declared_doubt(const Model& model, const Tensor& tensor) {
  if (!model.data_of(tensor).empty()) return {};
  if (tensor.shape.empty() && !tensor.has_rank) return {.sizes = true, .rank = true};
  return {.sizes = std::ranges::count(tensor.shape_signature, -1) > 0};
}

// A model's input with a batch of -1 runs with the batch that it declares.
bool only_batch_is_unknown(const Tensor& tensor) {
  return std::ranges::count(tensor.shape_signature, -1) == 1 && tensor.shape_signature[0] == -1;
}

bool may_follow_from(Doubt doubt, Code code) {
  switch (code) {
    case Code::ShapeMismatch: return doubt.sizes;
    case Code::RankMismatch:
    case Code::BadOption: return doubt.rank;
    case Code::TypeMismatch: return doubt.type;
    default: return false;
  }
}

bool fits_declaration(const Shape& shape, const Tensor& tensor) {
  if (shape == tensor.shape || (tensor.shape.empty() && !tensor.has_rank)) return true;
  const auto fits = [](Index size, Index declared) { return declared == -1 || declared == size; };
  return !tensor.shape_signature.empty() && std::ranges::equal(shape, tensor.shape_signature, fits);
}

bool has_tensor(const Subgraph& subgraph, int tensor) { return tensor >= 0 && tensor < std::ssize(subgraph.tensors); }

// What check_structure() found fault with. A configure check trusts its operands, so it must not see these.
class Damage {
 public:
  Damage(const Model& model, std::span<const Diagnostic> faults) : model_(model) {
    for (const Diagnostic& fault : faults) {
      if (fault.place.op >= 0) operators_.emplace(fault.place.subgraph, fault.place.op);
      if (fault.place.tensor >= 0) tensors_.emplace(fault.place.subgraph, fault.place.tensor);
    }
    for (const Subgraph& subgraph : model.subgraphs) {
      const auto exists = [&](int tensor) { return has_tensor(subgraph, tensor); };
      if (!std::ranges::all_of(subgraph.inputs, exists) || !std::ranges::all_of(subgraph.outputs, exists))
        has_bad_ports_ = true;
    }
  }

  bool touches(int subgraph, int index) const {
    const Operator& op = model_.subgraphs[subgraph].operators[index];
    const auto is_damaged = [&](int tensor) { return tensors_.contains({subgraph, tensor}); };
    return operators_.contains({subgraph, index}) || std::ranges::any_of(op.inputs, is_damaged) ||
           std::ranges::any_of(op.outputs, is_damaged) || (has_bad_ports_ && !calls_of(op).empty());
  }

 private:
  const Model& model_;
  std::set<std::pair<int, int>> operators_, tensors_;
  bool has_bad_ports_ = false;
};

class SubgraphChecker {
 public:
  SubgraphChecker(const Model& model, int subgraph, std::vector<Diagnostic>& diagnostics)
      : model_(model),
        index_(subgraph),
        subgraph_(model.subgraphs[subgraph]),
        diagnostics_(diagnostics),
        quantization_(subgraph_) {
    for (const Tensor& tensor : subgraph_.tensors) {
      shapes_.push_back(tensor.shape);
      doubts_.push_back(declared_doubt(model, tensor));
    }
    for (const int input : subgraph_.inputs) {
      if (subgraph == 0 && has_tensor(subgraph_, input) && only_batch_is_unknown(subgraph_.tensors[input]))
        doubts_[input] = {};
    }
  }

  // Returns the operator's multiply-adds.
  Index check(int index) {
    const Operator& file_op = subgraph_.operators[index];
    Op op(model_, index_, index, shapes_);
    report_all(index, quantization_.check_operands(op));
    const OperatorDefinition* definition = find_operator(model_, file_op);
    if (definition == nullptr) {
      const bool custom = model_.type_of(file_op) == "CUSTOM";
      report(index, custom ? Code::CustomOperator : Code::NoRule,
             custom ? "a custom operator cannot be checked" : "there is no rule to check it by", Severity::Warning);
      return 0;
    }
    Doubt doubt;
    for (const int input : file_op.inputs) {
      if (input >= 0) doubt.include(doubts_[input]);
    }

    try {
      configure(*definition, op);
      if (!doubt.any()) adopt_shapes(op, index, definition->custom.read_options == nullptr);
      report_all(index, quantization_.check_relations(op));
    } catch (const ShapeDependsOnData&) {  // NOLINT(bugprone-empty-catch): the declared shapes stand
    } catch (const Error& error) {
      if (may_follow_from(doubt, error.code())) return 0;
      report(index, error.code(), error.message());
      distrust_outputs(index);
    }
    return op.macs();
  }

  void distrust_outputs(int index) {
    for (const int output : subgraph_.operators[index].outputs) {
      if (has_tensor(subgraph_, output)) doubts_[output] = after_fault;
    }
  }

 private:
  // Converters cannot tell a custom operator's shapes, so what they declare for it is no fault.
  void adopt_shapes(const Op& op, int index, bool checks_declarations) {
    for (int position = 0; position < op.output_count(); ++position) {
      const std::optional<Shape>& shape = op.inferred_shape(position);
      if (!shape) continue;
      const Operand output = op.output(position);
      const int tensor = op.file_operator().outputs[position];
      if (!model_.data_of(output.tensor).empty()) continue;  // in a damaged model: its bytes fix its shape
      const bool fits = !checks_declarations || fits_declaration(*shape, output.tensor);
      shapes_[tensor] = *shape;
      doubts_[tensor] = fits ? Doubt{} : after_fault;
      if (fits) continue;
      report(index, Code::DeclaredShape,
             fmt::format("{} is declared as {}; the inputs give {}", output.label(), to_string(output.shape),
                         to_string(*shape)));
      diagnostics_.back().place.tensor = tensor;
    }
  }

  void report(int op, Code code, const Message& message, Severity severity = Severity::Error) {
    diagnostics_.push_back(
        {code, compose("{}: {}", operator_label(model_, index_, op), message), {index_, op}, severity});
  }

  void report_all(int op, const std::vector<Diagnostic>& found) {
    for (const Diagnostic& diagnostic : found) {
      report(op, diagnostic.code, diagnostic.message, diagnostic.severity);
      diagnostics_.back().place.tensor = diagnostic.place.tensor;
    }
  }

  const Model& model_;
  int index_;
  const Subgraph& subgraph_;
  std::vector<Diagnostic>& diagnostics_;
  QuantizationChecks quantization_;
  std::vector<Shape> shapes_;
  std::vector<Doubt> doubts_;
};

}  // namespace

OperatorChecks check_operators(const Model& model) { return check_sound_operators(model, {}); }

double multiply_adds_of_run(const Model& model, int subgraph) {
  const std::vector<Index> macs = check_operators(model).macs[subgraph];
  return std::accumulate(macs.begin(), macs.end(), 1.0);
}

OperatorChecks check_sound_operators(const Model& model, std::span<const Diagnostic> structure_faults) {
  OperatorChecks result;
  if (structure_faults.size() > limits::structure_faults) return result;  // the list is not complete
  const Damage damage(model, structure_faults);
  for (int subgraph = 0; subgraph < std::ssize(model.subgraphs); ++subgraph) {
    SubgraphChecker checker(model, subgraph, result.diagnostics);
    std::vector<Index>& macs = result.macs.emplace_back(model.subgraphs[subgraph].operators.size());
    for (int op = 0; op < std::ssize(macs); ++op) {
      if (damage.touches(subgraph, op)) {
        checker.distrust_outputs(op);
      } else {
        macs[op] = checker.check(op);
      }
    }
  }
  return result;
}

}  // namespace circlet
