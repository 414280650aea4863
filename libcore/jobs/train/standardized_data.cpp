#include "jobs/train/standardized_data.h"

#include <algorithm>

#include "data/files/odd_data.h"
#include "data/files/port_files.h"
#include "data/input_scaling.h"
#include "data/standardizing.h"
#include "edit/data_metadata.h"

namespace circlet {
namespace {

// Also of a float input that is quantized at once.
std::optional<QuantParams> rounding_of_input(const Workload& workload, const Port& input) {
  if (input.qparams) return input.qparams;
  const Subgraph& subgraph = workload.model.subgraphs[workload.entry.subgraph];
  for (const Operator& op : subgraph.operators) {
    if (workload.model.type_of(op) == "QUANTIZE" && op.inputs[0] == input.tensor)
      return qparams_of(subgraph.tensors[op.outputs[0]]);
  }
  return std::nullopt;
}

// Nothing where values around 0 with a deviation of 1 fit: most are in range, and a deviation has several codes.
std::optional<ValueRange> room_for_values(const Workload& workload, const Port& input) {
  constexpr double least_deviations = 2, coarsest_step = 0.25;
  if (workload.data->signals().reconstructs && workload.target_uses[0].is_probability) return ValueRange{0, 1};
  const std::optional<QuantParams> rounding = rounding_of_input(workload, input);
  if (!rounding) return std::nullopt;
  const ValueRange span{rounding->span().low, rounding->span().high};
  const bool fits = span.low <= -least_deviations && span.high >= least_deviations && rounding->scale <= coarsest_step;
  return fits ? std::nullopt : std::optional(span);
}

}  // namespace

void standardize_data(Workload& workload, const Warn& warn) {
  const std::vector<Port>& inputs = workload.entry.inputs;
  if (std::ranges::count_if(inputs, &Port::takes_reals) != 1) {
    fail(Code::BadData, "@standardize needs a model with one input of real numbers, found {}", describe_ports(inputs));
  }
  if (workload.data->holds_calls()) {
    fail(Code::BadData,
         "@standardize needs samples of one length, which a streaming model's clips lack; use @mean and @std");
  }
  const Port& input = inputs[workload.data->reading()->input];
  const std::optional<ValueRange> room = room_for_values(workload, input);
  if (room) {
    warn_of_odd_data(warn,
                     "the model holds values from {:.3g} to {:.3g}, so @standardize puts each column's mean in the "
                     "middle of that, and three deviations at each end",
                     room->low, room->high);
  }
  Preprocessing preprocessing = standardizing_of(*workload.data, input, room);
  // A model that scales its input itself is to come to the same numbers.
  const Scaling folded = read_stored_metadata(workload.model, workload.entry, ignore_warning).record.folded;
  if (!room && !folded.empty())
    preprocessing = as_preprocessing(one_after_another(as_scaling(preprocessing), inverse_of(folded)));
  for (std::shared_ptr<const Dataset>* data : {&workload.data, &workload.validation}) {
    if (*data) *data = std::make_shared<Dataset>((*data)->with_preprocessing(preprocessing));
  }
}

}  // namespace circlet
