// Gradients that leave for other processes while the backward pass goes on.
#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <utility>
#include <vector>

#include "catch.h"
#include "data/data_files.h"
#include "jobs/session/session.h"
#include "jobs/train/training.h"
#include "support/model_builder.h"

namespace circlet::data_test {
namespace {

// The first of two processes, whose peer adds nothing. A bucket holds NaNs while it travels.
class QuietPeer : public Cluster {
 public:
  int size() const override { return 2; }
  void advance_sums() override { nodes_after_first_bucket += sent_.empty() ? 0 : 1; }

  void start_sum(std::span<const std::span<float>> bucket) override {
    ++buckets;
    for (const std::span<float> piece : bucket) {
      sent_.emplace_back(piece, Floats(piece.begin(), piece.end()));
      std::ranges::fill(piece, std::numeric_limits<float>::quiet_NaN());
    }
  }

  void finish_sums() override {
    for (const auto& [piece, values] : sent_) std::ranges::copy(values, piece.begin());
    sent_.clear();
  }

  int buckets = 0, nodes_after_first_bucket = 0;

 private:
  std::vector<std::pair<std::span<float>, Floats>> sent_;
};

Floats ripple(Index count) {
  Floats values(count);
  for (Index i = 0; i < count; ++i) values[i] = static_cast<float>(i * 7 % 11 - 5) / 8;
  return values;
}

TEST_CASE("buckets leave during the backward pass, each with its whole sum") {
  constexpr Index width = 140, samples = 10;
  test::ModelBuilder net;
  int x = net.input({1, width});
  for (int layer = 0; layer < 3; ++layer) {
    x = net.op("FULLY_CONNECTED", {x, net.constant(test::filled({width, width}, 0.01 * (layer + 1))), -1});
  }
  net.output(x);
  Files files;
  const std::string data = files.add(npy({samples, width}, ripple(samples * width)));

  const auto weights_after = [&](Cluster& cluster, int threads, Index batch) {
    TrainSettings settings{.run = {.data = {{data}, {data}}, .threads = threads, .micro_batch = 1, .cluster = &cluster},
                           .optimizer = {.optimizer = kernels::Optimizer::Sgd, .learning_rate = 1},
                           .batch_size = samples};
    const Training training =
        compile_training(prepare(net.model(), settings.run, &settings.selection, {}), settings, std::nullopt, {});
    Session session(training, cluster);
    const SampleOrder order = SampleOrder::in_file_order(samples);
    session.step(DataBatch(*training.data, order, 0, batch), 1, at_step(settings.optimizer, 1));
    Floats all;
    for (const Parameter& parameter : training.forward.parameters) {
      std::ranges::copy(session.read(parameter.variable), std::back_inserter(all));
    }
    return all;
  };

  // A share of one sample leaves a thread without any.
  for (const Index share : {5, 1}) {
    const Floats alone = weights_after(Cluster::alone(), 1, share);
    for (const int threads : {1, 2}) {
      CAPTURE(share, threads);
      QuietPeer peer;
      const Floats found = weights_after(peer, threads, 2 * share);
      CHECK(std::ranges::equal(found, alone, [](float a, float b) { return std::abs(a - b) < 1e-5; }));
      CHECK(peer.buckets == 4);
      CHECK(peer.nodes_after_first_bucket > 0);
    }
  }
}

}  // namespace
}  // namespace circlet::data_test
