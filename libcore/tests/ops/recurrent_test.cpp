#include <cmath>

#include "support/layer_oracles.h"
#include "support/operator_case.h"

namespace circlet::test {
namespace {

using Operands = std::vector<OperandSpec>;

// The oracles work on one sequence of the batch at a time, in vectors.
NdArray plus(const NdArray& a, const NdArray& b) { return b.values.empty() ? a : zip(a, b, std::plus<>()); }
NdArray times(const NdArray& a, const NdArray& b) { return zip(a, b, std::multiplies<>()); }
NdArray sigmoid(const NdArray& x) {
  return map(x, [](double v) { return 1 / (1 + std::exp(-v)); });
}
NdArray squashed(const NdArray& x) {
  return map(x, [](double v) { return std::tanh(v); });
}
NdArray complement(const NdArray& x) {
  return map(x, [](double v) { return 1 - v; });
}

NdArray block(const NdArray& x, Index index, Index size) {
  return {{size}, {x.values.begin() + index * size, x.values.begin() + (index + 1) * size}};
}

// Absent weights give nothing, and a vector is a diagonal.
NdArray product(const NdArray& weights, const NdArray& x) {
  if (weights.values.empty()) return {};
  if (weights.rank() == 1) return times(weights, x);
  NdArray y = filled({weights.shape[0]});
  for (std::size_t i = 0; i < weights.values.size(); ++i) {
    y.values[i / x.values.size()] += weights.values[i] * x.values[i % x.values.size()];
  }
  return y;
}

NdArray clipped(const NdArray& x, double bound) {
  return map(x, [&](double v) { return bound > 0 ? std::clamp(v, -bound, bound) : v; });
}

NdArray side_by_side(const NdArray& a, const NdArray& b) {
  Shape shape = a.shape;
  shape.back() += b.shape.back();
  return tabulate(shape, [&](Shape at) {
    if (at.back() < a.shape.back()) return a[at];
    at.back() -= a.shape.back();
    return b[at];
  });
}

// Calls step(row of the inputs, h, c) along each sequence, and collects h.
template <class Step>
NdArray scan(const NdArray& x, const NdArray& h0, const NdArray& c0, bool time_major, bool backwards, Step step) {
  const Index batch = h0.shape[0], width = h0.shape[1];
  const Index steps = element_count(x.shape) / batch / x.shape.back();
  Shape shape = x.shape;
  shape.back() = width;
  NdArray y = filled(shape);
  for (Index b = 0; b < batch; ++b) {
    NdArray h = block(h0, b, width), c = block(c0, b, c0.shape[1]);
    for (Index turn = 0; turn < steps; ++turn) {
      const Index t = backwards ? steps - 1 - turn : turn;
      const Index row = time_major ? t * batch + b : b * steps + t;
      step(row, h, c);
      std::ranges::copy(h.values, y.values.begin() + row * width);
    }
  }
  return y;
}

NdArray row_of(const NdArray& x, Index row) { return x.values.empty() ? x : block(x, row, x.shape.back()); }

// `in` has the 24 operands of one direction, then an auxiliary input and its four weights.
NdArray lstm_pass(NdArrays in, const Options& options, bool backwards) {
  in.resize(29);
  return scan(in[0], in[18], in[19], options.flag("time_major"), backwards, [&](Index row, NdArray& h, NdArray& c) {
    const auto gate = [&](int k, const NdArray& peephole) {
      NdArray sum = plus(product(in[1 + k], row_of(in[0], row)), product(in[5 + k], h));
      sum = plus(plus(sum, product(in[25 + k], row_of(in[24], row))), product(peephole, c));
      if (!in[20 + k].values.empty()) {
        const auto count = static_cast<double>(sum.values.size());
        double mean = 0, variance = 0;
        for (const double v : sum.values) mean += v / count;
        for (const double v : sum.values) variance += (v - mean) * (v - mean) / count;
        sum = times(map(sum, [&](double v) { return (v - mean) / std::sqrt(variance + 1e-8); }), in[20 + k]);
      }
      return plus(sum, in[12 + k]);
    };
    const NdArray forget = sigmoid(gate(1, in[10]));
    const NdArray admit = in[1].values.empty() ? complement(forget) : sigmoid(gate(0, in[9]));
    c = clipped(plus(times(forget, c), times(admit, with_activation(gate(2, {}), options))), options.real("cell_clip"));
    h = times(sigmoid(gate(3, in[11])), with_activation(c, options));
    if (!in[16].values.empty()) h = clipped(plus(product(in[16], h), in[17]), options.real("proj_clip"));
  });
}

NdArray lstm(const NdArrays& in, const Options& options) { return lstm_pass(in, options, false); }

NdArrays both(const NdArray& forwards, const NdArray& backwards, const Options& options) {
  return options.flag("merge_outputs") ? NdArrays{side_by_side(forwards, backwards)} : NdArrays{forwards, backwards};
}

NdArrays two_way_lstm(const NdArrays& in, const Options& options) {
  const auto pass = [&](Index k) {
    const bool reads_other = k == 1 && in[41].values.empty() && !in[39].values.empty();
    NdArrays own{in[reads_other ? 39 : 0]};
    own.insert(own.end(), in.begin() + 1 + 17 * k, in.begin() + 18 + 17 * k);
    own.insert(own.end(), {in[35 + 2 * k], in[36 + 2 * k], {}, {}, {}, {}, in[39]});
    own.insert(own.end(), in.begin() + 40 + 4 * k, in.begin() + 44 + 4 * k);
    return lstm_pass(own, options, k == 1);
  };
  return both(pass(0), pass(1), options);
}

// For a batch of 1.
NdArrays basic_lstm(const NdArrays& in) {
  const Index units = in[1].shape[1];
  const NdArray inputs = side_by_side(in[0], in[1]);
  const NdArray sums = plus(product(in[2], inputs), in[3]);
  const auto gate = [&](int k) { return sigmoid(block(sums, k, units)); };
  const NdArray c = plus(times(gate(2), in[4]), times(gate(0), squashed(block(sums, 1, units))));
  return {times(gate(3), squashed(c)), c, inputs, {{1, 4 * units}, sums.values}};
}

NdArray rnn_pass(NdArrays in, const Options& options, int k) {
  in.resize(12);
  const NdArray& x = in[k == 1 && in[10].values.empty() && !in[9].values.empty() ? 9 : 0];
  const NdArray& h0 = in[4 + 4 * k];
  return scan(x, h0, h0, options.flag("time_major"), k == 1, [&](Index row, NdArray& h, const NdArray&) {
    const NdArray sum = plus(product(in[1 + 4 * k], row_of(x, row)), product(in[2 + 4 * k], h));
    h = with_activation(plus(plus(sum, product(in[10 + k], row_of(in[9], row))), in[3 + 4 * k]), options);
  });
}

NdArray rnn(const NdArrays& in, const Options& options) { return rnn_pass(in, options, 0); }

NdArrays two_way_rnn(const NdArrays& in, const Options& options) {
  return both(rnn_pass(in, options, 0), rnn_pass(in, options, 1), options);
}

NdArray gru(const NdArrays& in, const Options& options) {
  const Index batch = in[5].shape[0], units = in[5].shape[1];
  const NdArray all = scan(in[0], in[5], in[5], true, false, [&](Index row, NdArray& h, const NdArray&) {
    const NdArray a = plus(product(in[1], row_of(in[0], row)), in[2]), b = plus(product(in[3], h), in[4]);
    const NdArray z = sigmoid(block(plus(a, b), 0, units)), r = sigmoid(block(plus(a, b), 1, units));
    h = plus(times(z, h), times(complement(z), squashed(plus(block(a, 2, units), times(r, block(b, 2, units))))));
  });
  const NdArray last{{1, batch, units}, block(all, all.shape[0] - 1, batch * units).values};
  return options.flag("return_sequences") ? all : last;
}

NdArray svdf(const NdArrays& in, const Options& options) {
  const Index rank = options.integer("rank"), filters = in[2].shape[0], memory = in[2].shape[1];
  NdArray sums = filled({in[0].shape[0], filters / rank});
  for_each_index({in[0].shape[0], filters, memory}, [&](const Shape& at) {
    const double feature = at[2] == memory - 1 ? product(in[1], row_of(in[0], at[0])).values[at[1]]
                                               : in[4][{at[0], at[1] * memory + at[2] + 1}];
    sums[{at[0], at[1] / rank}] += feature * in[2][{at[1], at[2]}];
  });
  return with_activation(plus(sums, in[3]), options);
}

struct Form {
  bool coupled = false, peepholes = false, projection = false, normalized = false, diagonal = false;
};

// Two features, a batch of 2 and four units.
Operands lstm_operands(const Shape& x, Form form = {}) {
  const Index outputs = form.projection ? 3 : 4;
  Operands operands{reals(x)};
  const auto add_gates = [&](int count, const Shape& shape, bool present = true) {
    for (int k = 0; k < count; ++k) operands.push_back(present && (k > 0 || !form.coupled) ? reals(shape) : absent());
  };
  add_gates(4, {4, 2});
  add_gates(4, form.diagonal ? Shape{4} : Shape{4, outputs});
  add_gates(3, {4}, form.peepholes);
  add_gates(4, {4});
  for (const Shape& shape : {Shape{3, 4}, Shape{3}}) operands.push_back(form.projection ? reals(shape) : absent());
  operands.insert(operands.end(), {state({2, outputs}), state({2, 4})});
  if (form.normalized) add_gates(4, {4});
  return operands;
}

Operands two_way_operands(const Shape& x, const OperandSpec& auxiliary, const OperandSpec& auxiliary_weights) {
  const Operands forwards = lstm_operands(x), backwards = lstm_operands(x, {.coupled = true, .projection = true});
  Operands operands(forwards.begin(), forwards.begin() + 18);
  operands.insert(operands.end(), backwards.begin() + 1, backwards.begin() + 18);
  operands.insert(operands.end(), {forwards[18], forwards[19], backwards[18], backwards[19], auxiliary});
  operands.resize(48, auxiliary_weights);
  operands[44] = absent();
  return operands;
}

Operands with(Operands operands, int position, const OperandSpec& replacement) {
  operands[position] = replacement;
  return operands;
}

const Options::Field time_major{"time_major", true};
const Options::Field merged{"merge_outputs", true};

const Cases lstm_cases("lstm", [] {
  const char* type = "UNIDIRECTIONAL_SEQUENCE_LSTM";
  const char* table = "UnidirectionalSequenceLSTMOptions";
  const char* two_way = "BIDIRECTIONAL_SEQUENCE_LSTM";
  const char* two_way_table = "BidirectionalSequenceLSTMOptions";
  const Options::Field squash = fused(fused_tanh);
  const Options plain{table, {squash}};
  const Options basic{"LSTMOptions", {squash, {"kernel_type", Index{1}}}};
  const Operands usual = lstm_operands({2, 3, 2});
  return CaseList{
      {type, plain, usual, lstm},
      {type,
       {table, {squash, time_major, {"cell_clip", 0.6}, {"proj_clip", 0.5}}},
       lstm_operands({3, 2, 2}, {.peepholes = true, .projection = true}),
       lstm},
      {type,
       plain,
       lstm_operands({2, 2, 2}, {.coupled = true, .peepholes = true, .normalized = true}),
       lstm,
       {.tolerance = 1e-4}},
      {type,
       {table, {fused(linear), {"diagonal_recurrent_tensors", true}}},
       lstm_operands({2, 2, 2}, {.diagonal = true}),
       lstm},
      {"LSTM",
       {"LSTMOptions", {squash}},
       with(with(lstm_operands({2, 2}), 18, reals({2, 4})), 19, reals({2, 4})),
       lstm},
      {"LSTM", basic, {reals({1, 3}), reals({1, 2}), reals({8, 5}), reals({8}), reals({1, 2})}, basic_lstm},
      {two_way,
       {two_way_table, {squash, merged}},
       two_way_operands({2, 2, 2}, reals({2, 2, 3}), reals({4, 3})),
       two_way_lstm},
      {two_way,
       {two_way_table, {squash, time_major}},
       two_way_operands({2, 2, 2}, reals({2, 2, 2}), absent()),
       two_way_lstm},
      {type, plain, with(usual, 5, absent()), Code::OperandCount},
      {type, plain, with(usual, 9, reals({4})), Code::OperandCount},
      {type, plain, with(usual, 13, absent()), Code::OperandCount},
      {type, plain, with(usual, 17, reals({4})), Code::OperandCount},
      {type, plain, with(usual, 0, reals({2, 2})), Code::RankMismatch},
      {type, plain, with(usual, 7, reals({4, 3})), Code::ShapeMismatch},
      {type, plain, with(usual, 19, state({1, 4})), Code::ShapeMismatch},
      {type, plain, with(usual, 12, integers({4}, 0, 1)), Code::TypeMismatch},
      {type, {table, {{"cell_clip", -1.0}}}, usual, Code::BadOption},
      {"LSTM", basic, lstm_operands({2, 2}), Code::OperandCount},
      {two_way, {two_way_table, {merged}}, two_way_operands({2, 2, 2}, absent(), reals({4, 3})), Code::OperandCount},
  };
});

const Cases recurrent_cases("recurrent", [] {
  const Options::Field squash = fused(fused_tanh);
  const char* one_way = "UNIDIRECTIONAL_SEQUENCE_RNN";
  const char* two_way = "BIDIRECTIONAL_SEQUENCE_RNN";
  const char* table = "BidirectionalSequenceRNNOptions";
  const Operands layer{reals({2, 3, 2}), reals({3, 2}), reals({3, 3}), reals({3}), state({2, 3})};
  Operands pair = layer;
  pair.insert(pair.end(), {reals({1, 2}), reals({1, 1}), reals({1}), state({2, 1}), absent(), absent(), absent()});
  const Operands stacked = with(with(with(pair, 9, reals({2, 3, 4})), 10, reals({3, 4})), 11, reals({1, 4}));
  const Operands gated{reals({3, 2, 3}), reals({6, 3}), reals({6}), reals({6, 2}), reals({6}), reals({2, 2})};
  const Operands filters{reals({2, 3}), reals({4, 3}), reals({4, 3}), reals({2}), reals({2, 12})};
  const auto ranked = [](Index rank) { return Options{"SVDFOptions", {{"rank", rank}, fused(relu)}}; };
  return CaseList{
      {"RNN", {"RNNOptions", {fused(relu)}}, with(with(layer, 0, reals({2, 2})), 4, reals({2, 3})), rnn},
      {one_way, {"SequenceRNNOptions", {squash}}, layer, rnn},
      {one_way, {"SequenceRNNOptions", {squash, time_major}}, with(layer, 0, reals({3, 2, 2})), rnn},
      {one_way, {"SequenceRNNOptions", {}}, with(layer, 0, reals({2, 0, 2})), rnn},
      {two_way, {table, {squash}}, pair, two_way_rnn},
      {two_way, {table, {squash, merged}}, stacked, two_way_rnn},
      {two_way, {table, {squash}}, with(pair, 9, reals({2, 3, 2})), two_way_rnn},
      {two_way, {table, {}}, pair, Code::OperandCount},
      {two_way, {table, {merged}}, with(stacked, 9, reals({2, 4, 4})), Code::ShapeMismatch},
      {"GRU", {"GRUOptions", {}}, gated, gru},
      {"GRU", {"GRUOptions", {{"return_sequences", true}}}, with(with(gated, 2, absent()), 4, absent()), gru},
      {"GRU", {"GRUOptions", {}}, with(gated, 1, reals({5, 3})), Code::ShapeMismatch},
      {"SVDF", ranked(2), filters, svdf},
      {"SVDF", ranked(1), {reals({1, 3}), reals({4, 3}), reals({4, 1}), absent(), state({1, 4})}, svdf},
      {"SVDF", ranked(3), filters, Code::ShapeMismatch},
      {"SVDF", ranked(0), filters, Code::BadOption},
  };
});

}  // namespace
}  // namespace circlet::test
