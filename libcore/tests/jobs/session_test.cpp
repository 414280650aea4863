// The loop over a data set, and what a session keeps from call to call.
#include "catch.h"
#include "data/data_files.h"
#include "jobs/session/kept_outputs.h"
#include "jobs/train/training.h"
#include "support/model_builder.h"

namespace circlet::data_test {
namespace {

// y = 2x, with a fixed batch of 2, on the 7 samples x = 0 to 6 whose targets are 3x.
struct Doubling {
  Doubling() {
    const int x = net.input({2, 1});
    net.output(net.op("FULLY_CONNECTED", {x, net.constant(test::filled({1, 1}, 2)), -1}));
    settings.run.data = {{files.add(npy({7, 1}))}, {files.add(npy({7, 1}, {0, 3, 6, 9, 12, 15, 18}))}};
  }
  Prepared prepared(const Selection* selection = nullptr) { return prepare(net.model(), settings.run, selection, {}); }

  Files files;
  test::ModelBuilder net;
  TrainSettings settings{.run = {.threads = 1}, .batch_size = 4};
};

TEST_CASE_METHOD(Doubling, "session: a range's samples come once each, in order, and without padding") {
  Prepared lowered = prepared();
  const auto data = lowered.data;
  KeptOutputs kept(std::move(lowered), settings.run, 2);
  const SampleOrder order = SampleOrder::shuffled(7, 1, 0);
  Floats found, expected;
  std::vector<Index> sizes;
  kept.infer({.data = *data, .order = order, .first = 2}, [&](const DataBatch& batch) {
    sizes.push_back(batch.count());
    std::ranges::copy(kept.values(0, 0, batch.count()), std::back_inserter(found));
  });
  for (Index position = 2; position < 7; ++position) expected.push_back(2 * static_cast<float>(order[position]));
  CHECK(sizes == std::vector<Index>{4, 1});
  CHECK(found == expected);
}

TEST_CASE_METHOD(Doubling, "session: those that share a plan have weights of their own") {
  const Training training = compile_training(prepared(&settings.selection), settings, std::nullopt, {});
  const NodeId weight = training.forward.parameters.at(0).variable;
  const SampleRange all{*training.data};
  Session first(training, Cluster::alone()), second(training, Cluster::alone());

  first.write(weight)[0] = 3;
  CHECK(first.infer(all)[metric::loss] == 0);
  CHECK(second.infer(all)[metric::loss] == Approx(0 + 1 + 4 + 9 + 16 + 25 + 36));

  // The gradient of the sum of (2x - 3x)^2 over x = 0 to 3 is -28.
  const kernels::UpdateRule sgd{.optimizer = kernels::Optimizer::Sgd, .learning_rate = 0.01};
  settings.optimizer = sgd;
  const Training with_sgd = compile_training(prepared(&settings.selection), settings, std::nullopt, {});
  Session third(with_sgd, Cluster::alone());
  third.step(DataBatch(all.data, all.order, 0, 4), 1, at_step(sgd, 1));
  CHECK(third.read(with_sgd.forward.parameters.at(0).variable)[0] == Approx(2.28));
}

}  // namespace
}  // namespace circlet::data_test
