#include "validate/runtimes/check_runtime.h"

#include <algorithm>
#include <set>

#include "ops/operator.h"
#include "validate/runtimes/conditions.h"

namespace circlet {
namespace profiles {

const Tensor* Site::find(int operand) const {
  const std::vector<int>& operands = operand == result ? op.outputs : op.inputs;
  const int position = std::max(operand, 0);
  return position < std::ssize(operands) && operands[position] >= 0 ? &subgraph.tensors[operands[position]] : nullptr;
}

bool is_listed(std::string_view list, std::string_view name) {
  while (!list.empty()) {
    const std::string_view word = list.substr(0, list.find(' '));
    if (word == name) return true;
    list.remove_prefix(std::min(word.size() + 1, list.size()));
  }
  return false;
}

namespace {

Profile profile_of(Runtime runtime) {
  if (runtime == Runtime::Litert) return litert();
  if (runtime == Runtime::Onert) return onert();
  return runtime == Runtime::OnertMicro ? onert_micro() : tflite_micro();
}

// What a profile asks of one operator code, in the order of asking.
struct Demands {
  std::string lack;  // why the runtime cannot take the operator at all
  Severity severity = Severity::Error;
  std::vector<Rule> forward, backward;
};

void add_rules(std::vector<Rule>& chosen, const std::vector<Rule>& rules, std::string_view type) {
  for (const Rule& rule : rules) {
    if (rule.operators.empty() || is_listed(rule.operators, type)) chosen.push_back(rule);
  }
}

// Training runs a model, and running loads it.
bool involves(Purpose purpose, Purpose part) {
  return part == purpose || part == Purpose::Load || purpose == Purpose::Train;
}

Demands demands_on(const OperatorCode& code, const Profile& profile, Purpose purpose) {
  Demands demands;
  const auto kernel =
      std::ranges::find_if(profile.kernels, [&](const Kernel& row) { return is_listed(row.operators, code.type); });
  if (code.type == "CUSTOM") {
    if (!profile.loads_plugins && !is_listed(profile.custom_operators, code.custom_code)) {
      demands.lack = fmt::format("has no custom operator '{}'", code.custom_code);
    }
  } else if (kernel == profile.kernels.end()) {
    demands.severity = profile.unlisted;
    if (profile.lists_kernels) {
      demands.lack = profile.unlisted == Severity::Error ? "lacks this operator" : "is not known to have this operator";
    }
  } else if (!kernel->types.empty() && involves(purpose, kernel->checked_from)) {
    demands.forward.push_back({{}, type_in(kernel->operand, kernel->types), Code::RuntimeType});
  }
  add_rules(demands.forward, profile.load_rules, code.type);
  if (involves(purpose, Purpose::Run)) add_rules(demands.forward, profile.run_rules, code.type);
  if (purpose != Purpose::Train || profile.training.operators.empty()) return demands;
  if (is_listed(profile.training.operators, code.type)) {
    add_rules(demands.backward, profile.training.rules, code.type);
  } else {
    demands.backward.push_back({{}, always("has no backward step for this operator"), Code::RuntimeOperator});
  }
  return demands;
}

// Adds the operator's faults, with neither place nor runtime yet.
void apply(const std::vector<Rule>& rules, const Site& site, std::vector<Diagnostic>& faults) {
  for (const Rule& rule : rules) {
    // Without a kernel for the types, whatever else is wrong follows from that.
    if (!faults.empty() && faults.back().code == Code::RuntimeType) return;
    if (Message fault = rule.test(site); !fault.empty()) faults.push_back({rule.code, std::move(fault)});
  }
}

std::vector<Diagnostic> faults_of(const Site& site, const Demands& demands, bool goes_backward) {
  const Diagnostic lack{Code::RuntimeOperator, demands.lack, {}, demands.severity};
  if (!demands.lack.empty() && demands.severity == Severity::Error) return {lack};
  std::vector<Diagnostic> faults;
  apply(demands.forward, site, faults);
  if (goes_backward) apply(demands.backward, site, faults);
  if (faults.empty() && !demands.lack.empty()) return {lack};
  return faults;
}

std::vector<Diagnostic> check_each_operator(const Model& model, const Profile& profile, Purpose purpose,
                                            std::span<const Diagnostic> known, std::optional<int> first_trained) {
  std::set<std::pair<int, int>> faulty;
  for (const Diagnostic& fault : known) {
    if (fault.severity == Severity::Error) faulty.emplace(fault.place.subgraph, fault.place.op);
  }
  std::vector<Demands> demands;
  demands.reserve(model.operator_codes.size());
  for (const OperatorCode& code : model.operator_codes) demands.push_back(demands_on(code, profile, purpose));

  std::vector<Diagnostic> found;
  for (int index = 0; index < std::ssize(model.subgraphs); ++index) {
    const Subgraph& subgraph = model.subgraphs[index];
    bool seen_layer = false;
    for (int position = 0; position < std::ssize(subgraph.operators); ++position) {
      const Operator& op = subgraph.operators[position];
      const Site site{model, subgraph, op, seen_layer};
      seen_layer = first_trained ? position >= *first_trained
                                 : seen_layer || is_listed(profile.training.layers, model.type_of(op));
      if (faulty.contains({index, position})) continue;
      const bool goes_backward = index == 0 && (seen_layer || !profile.training.skips_frozen_start);
      for (Diagnostic& fault : faults_of(site, demands[op.code], goes_backward)) {
        fault.message = compose("{}: {} {}", operator_label(model, index, position), profile.name, fault.message);
        fault.place = {index, position};
        found.push_back(std::move(fault));
      }
    }
  }
  return found;
}

}  // namespace
}  // namespace profiles

void settle_custom_warnings(const Model& model, Runtime runtime, std::vector<Diagnostic>& found) {
  const profiles::Profile profile = profiles::profile_of(runtime);
  const auto is_built_in = [&](Place place) {
    const OperatorCode& code = model.operator_codes[model.subgraphs[place.subgraph].operators[place.op].code];
    return code.type != "CUSTOM" || profiles::is_listed(profile.custom_operators, code.custom_code);
  };
  std::erase_if(found,
                [&](const Diagnostic& each) { return each.code == Code::CustomOperator && is_built_in(each.place); });
  if (!profile.loads_plugins) return;  // then a missing one is an error

  // Those that circlet can check have no warning yet.
  for (int index = 0; index < std::ssize(model.subgraphs); ++index) {
    const std::vector<Operator>& operators = model.subgraphs[index].operators;
    for (int op = 0; op < std::ssize(operators); ++op) {
      if (is_built_in({index, op}) || find_operator(model, operators[op]) == nullptr) continue;
      found.push_back({Code::CustomOperator,
                       fmt::format("{}: {} needs a plugin for it", operator_label(model, index, op), profile.name),
                       {index, op},
                       Severity::Warning});
    }
  }
}

std::vector<Diagnostic> check_runtime(const Model& model, Runtime runtime, Purpose purpose,
                                      std::span<const Diagnostic> known, std::optional<int> first_trained) {
  const profiles::Profile profile = profiles::profile_of(runtime);
  std::vector<Diagnostic> found = profiles::check_each_operator(model, profile, purpose, known, first_trained);
  if (purpose != Purpose::Train) return found;
  if (profile.training.operators.empty()) {
    found.push_back({Code::RuntimeLimit, fmt::format("{} does not train models", profile.name)});
  }
  for (const profiles::ModelRule rule : profile.training.model_rules) {
    const std::vector<Diagnostic> more = rule(model, profile);
    found.insert(found.end(), more.begin(), more.end());
  }
  return found;
}

}  // namespace circlet
