#include "support/case_trial.h"

#include <cmath>

namespace circlet::test {
namespace {

NdArray values_of(const OperandSpec& spec, std::mt19937& random) {
  if (!spec.values.empty())
    return map({spec.shape, spec.values},
               [&](double value) { return is_float(spec.type) ? static_cast<float>(value) : value; });
  if (is_float(spec.type) || is_complex(spec.type)) return draw(spec.shape, spec.low, spec.high, random);
  return map(draw(spec.shape, spec.low, spec.high + 1, random),
             [&](double value) { return std::min(std::floor(value), spec.high); });
}

bool varies(Feed feed) { return feed == Feed::Input || feed == Feed::Activation; }

}  // namespace

Feeds feeds_with(const OperatorCase& test, std::size_t chosen, Feed one, Feed rest) {
  Feeds feeds;
  for (const OperandSpec& spec : test.operands) {
    Feed feed = feeds.size() == chosen ? one : rest;
    const bool can_train = spec.type == TensorType::Float32 && element_count(spec.shape) > 0;
    if ((feed == Feed::Parameter || feed == Feed::Activation) && !can_train)
      feed = feed == Feed::Parameter ? Feed::Constant : Feed::Input;
    feeds.push_back(spec.role == OperandSpec::Data ? feed : Feed::Constant);
  }
  return feeds;
}

NdArray draw(const Shape& shape, double low, double high, std::mt19937& random) {
  return map(filled(shape), [&](double) { return static_cast<float>(low + (high - low) * std::ldexp(random(), -32)); });
}

Trial::Trial(const OperatorCase& test, const Feeds& feeds, int samples)
    : test_(test), feeds_(feeds), operands_(samples) {
  std::mt19937 random(1);
  for (std::size_t position = 0; position < feeds.size(); ++position) {
    for (int sample = 0; sample < samples; ++sample) {
      const bool is_new = sample == 0 || varies(feeds[position]);
      operands_[sample].push_back(is_new ? values_of(test.operands[position], random) : operands_[0][position]);
    }
  }
  build();
}

void Trial::build() {
  inputs_ = Samples(operands_.size());
  trained_.clear();
  trained_operands_.clear();
  ModelBuilder builder;
  if (test_.details.add_subgraphs) test_.details.add_subgraphs(builder);
  std::vector<int> tensors(feeds_.size());
  for (int position = 0; position < std::ssize(feeds_); ++position) tensors[position] = add_operand(builder, position);

  std::vector<OutputSpec> outputs = test_.details.outputs;
  const Outcome& outcome = test_.outcome;
  if (outputs.empty() && outcome.oracle) outputs.resize(outcome.oracle(operands_[0], test_.options).size());
  if (outputs.empty()) outputs.resize(outcome.refusal ? 1 : outcome.listed.size());
  for (const int output : builder.op_with_outputs(test_.type, tensors, test_.options, outputs)) builder.output(output);
  model_ = builder.model();
}

int Trial::add_operand(ModelBuilder& builder, int position) {
  const OperandSpec& spec = test_.operands[position];
  const Feed feed = feeds_[position];
  if (spec.role == OperandSpec::Absent) return -1;
  if (spec.role == OperandSpec::State) return builder.variable(spec.shape, spec.type);
  if (feed == Feed::Constant) return builder.constant(operands_[0][position], spec.type);

  const auto parameter = [&](const NdArray& values) {
    trained_operands_.push_back(position);
    return trained_.emplace_back(TensorRef{0, builder.constant(values)}).tensor;
  };
  if (feed == Feed::Parameter) return parameter(operands_[0][position]);
  for (std::size_t sample = 0; sample < inputs_.size(); ++sample)
    inputs_[sample].push_back(operands_[sample][position]);
  const int input = builder.input(spec.shape, spec.type);
  if (is_complex(spec.type)) builder.tensor(input).shape.pop_back();
  return feed == Feed::Input ? input : builder.op("ADD", {input, parameter(filled(spec.shape))});
}

bool Trial::has_float_output(int position) const {
  const TensorType type = model_.subgraphs[0].tensors[model_.subgraphs[0].outputs[position]].type;
  return is_float(type) || is_complex(type);
}

Samples Trial::expected_outputs() const {
  const Outcome& outcome = test_.outcome;
  Samples outputs;
  for (const NdArrays& operands : operands_) {
    outputs.push_back(outcome.oracle ? outcome.oracle(operands, test_.options) : outcome.listed);
  }
  return outputs;
}

// The targets are those at which the mean squared error has the weights as its gradient.
NdArrays Trial::gradients(const Samples& outputs, const Samples& weights, const Strategy& strategy) const {
  Samples targets(outputs.size(), NdArrays(outputs[0].size()));
  for (std::size_t sample = 0; sample < outputs.size(); ++sample) {
    for (int position = 0; position < std::ssize(outputs[sample]); ++position) {
      if (!has_float_output(position)) continue;
      NdArray& target = targets[sample][position] = outputs[sample][position];
      const double half_count = static_cast<double>(target.values.size()) / 2;
      for (std::size_t i = 0; i < target.values.size(); ++i) {
        target.values[i] -= weights[sample][position].values[i] * half_count;
      }
    }
  }
  try {
    return run_backward(model_, trained_, inputs_, targets, strategy).of_tensor;
  } catch (const Error& error) {
    if (error.code() != Code::NothingTrains) throw;
    return NdArrays(trained_.size());
  }
}

Samples Trial::outputs_after_move(int operand, const NdArray& direction, double step) const {
  Trial moved = *this;
  for (NdArrays& operands : moved.operands_) {
    for (std::size_t i = 0; i < direction.values.size(); ++i) operands[operand].values[i] += step * direction.values[i];
  }
  if (test_.outcome.oracle) return moved.expected_outputs();
  moved.build();
  return moved.run({});
}

}  // namespace circlet::test
