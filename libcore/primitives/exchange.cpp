#include "primitives/exchange.h"

#include "primitives/host.h"
#include "primitives/nest.h"

namespace circlet {
namespace {

class Stage : public Primitive {
 public:
  Stage(int port, bool is_target, Element element)
      : Primitive({.name = is_target ? "target" : "input"}), port_(port), is_target_(is_target), element_(element) {}

  void run(const Call& call) const override {
    const Batch& batch = *call.host->batch;
    const auto [begin, end] = call.part.of(call.samples);
    for (Index sample = begin; sample < end; ++sample) {
      const Index run = call.host->first_run + sample;
      if (is_target_) {
        batch.read_target(port_, run, std::span(call.out(sample), call.output.stride));
      } else {
        with_type(element_, [&]<class T>(T) {
          batch.read_input(port_, run, std::span(call.out<T>(sample), call.output.stride));
        });
      }
    }
  }

 private:
  int port_;
  bool is_target_;
  Element element_;
};

class Emit : public Primitive {
 public:
  Emit(int port, Value value)
      : Primitive({.name = "output", .has_effect = true}),
        port_(port),
        element_(value.node().element),
        count_(value.count()) {}

  void run(const Call& call) const override {
    const kernels::Range samples = call.part.of(call.samples);
    with_type(element_, [&]<class T>(T) {
      for (Index sample = samples.begin; sample < samples.end; ++sample) {
        call.host->sink->write(port_, call.host->first_run + sample, std::span(call.in<T>(0, sample), count_));
      }
    });
  }

 private:
  int port_;
  Element element_;
  Index count_;
};

// Inputs: the prediction and the target.
class Loss : public Primitive {
 public:
  Loss(const LossTerm& term, const Shape& shape)
      : Primitive({.name = "loss", .overwrites = {1}, .has_effect = true}),
        term_(term),
        count_(element_count(shape)),
        classes_(shape.empty() ? 1 : shape.back()) {}

  void run(const Call& call) const override {
    Host& host = *call.host;
    const Index size = count_ / host.batch->samples_per_run();
    const auto [begin, end] = call.part.of(call.samples);
    for (Index run = begin; run < end; ++run) {
      const Index used = host.batch->samples_in(host.first_run + run) * size;
      for (Index at = 0; at < used; at += size) {
        score(host, size, call.in(0, run) + at, call.in(1, run) + at, call.out(run) + at);
      }
      std::fill(call.out(run) + used, call.out(run) + count_, 0.0F);
    }
  }

 private:
  void score(Host& host, Index size, const float* prediction, const float* target, float* gradient) const {
    const bool categorical = term_.kind == kernels::Loss::CrossEntropy;
    const Index width = categorical ? std::min(classes_, size) : size;
    if (term_.counts_accuracy) {
      host.metrics.correct += categorical ? kernels::categorical_accuracy(size / width, width, prediction, target)
                                          : kernels::binary_accuracy(size, 0, prediction, target);
    }
    host.metrics.loss += kernels::loss(term_.kind, size / width, width, prediction, target, host.loss_weight, gradient);
  }

  LossTerm term_;
  Index count_;
  Index classes_;
};

}  // namespace

Value model_input(Graph& graph, int input, const Shape& shape, Element element) {
  return graph.add({std::make_shared<Stage>(input, false, element), {}, shape, element, Phase::Pass});
}

Value model_target(Graph& graph, int output, const Shape& shape) {
  return graph.add({std::make_shared<Stage>(output, true, Element::Real), {}, shape, Element::Real, Phase::Pass});
}

void emit_output(Value value, int output) {
  value.graph->add({std::make_shared<Emit>(output, value), {value.id}, {0}, Element::Real, Phase::Pass});
}

Value loss(const LossTerm& term, Value prediction, Value target) {
  return prediction.graph->add(
      {std::make_shared<Loss>(term, prediction.shape()), {prediction.id, target.id}, prediction.shape()});
}

}  // namespace circlet
