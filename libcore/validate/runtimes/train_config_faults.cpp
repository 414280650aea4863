#include "validate/runtimes/train_config_faults.h"

#include <algorithm>
#include <utility>

#include "validate/runtimes/check_runtime.h"

namespace circlet {
namespace {

std::vector<std::string_view> rank_faults(std::string_view type, TrainRank train_rank) {
  if (type == "GRU" && train_rank != TrainRank::All) return {"ignores this operator's rank"};
  if (train_rank != TrainRank::Upper && train_rank != TrainRank::Lower) return {};
  if (type != "FULLY_CONNECTED" && type != "CONV_2D") return {"ignores a half rank on this operator"};
  std::vector<std::string_view> faults;
  if (train_rank == TrainRank::Lower) faults.emplace_back("silently updates the wrong weights at the rank lower");
  if (type == "FULLY_CONNECTED") faults.emplace_back("overruns its heap at a half rank on a dense layer");
  return faults;
}

std::vector<Diagnostic> find_faults(const Model& model, const TrainConfig& config) {
  std::vector<Diagnostic> faults;
  for (const auto& [op, train_rank] : config) {
    for (const std::string_view fault : rank_faults(model.type_of(model.subgraphs[0].operators[op]), train_rank)) {
      faults.push_back(
          {Code::RuntimeWrongResult, fmt::format("{}: onert-micro {}", operator_label(model, 0, op), fault), {0, op}});
    }
  }
  const int first_trained = config.begin()->first;
  for (Diagnostic& fault : check_runtime(model, Runtime::OnertMicro, Purpose::Train, {}, first_trained)) {
    if (fault.place.op < 0 || fault.place.op >= first_trained) faults.push_back(std::move(fault));
  }
  return faults;
}

// The message without its place.
std::string cause_of(const Model& model, const Diagnostic& fault) {
  const auto [subgraph, op, tensor] = fault.place;
  const std::string label = op >= 0       ? operator_label(model, subgraph, op)
                            : tensor >= 0 ? tensor_label(model, subgraph, tensor)
                                          : "";
  const std::string& text = fault.message.text();
  return text.starts_with(label) ? text.substr(label.size()) : text;
}

}  // namespace

void warn_of_onert_micro_faults(const Model& model, const TrainConfig& config, const Warn& warn) {
  std::vector<Diagnostic> faults = find_faults(model, config);
  std::map<std::string, int> counts;
  for (const Diagnostic& fault : faults) ++counts[cause_of(model, fault)];
  for (Diagnostic& fault : faults) {
    const int count = std::exchange(counts[cause_of(model, fault)], 0);
    if (count == 0) continue;
    if (count > 1) fault.message += fmt::format(" (and at {} more)", count - 1);
    fault.severity = Severity::Warning;
    warn(fault);
  }
}

}  // namespace circlet
