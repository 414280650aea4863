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

}  // namespace circlet
