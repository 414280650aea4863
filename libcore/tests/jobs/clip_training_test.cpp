// Streaming models learn from whole clips.
#include <cmath>
#include <random>

#include "catch.h"
#include "data/data_files.h"
#include "format/metadata/data_record.h"
#include "jobs/train/clip_windows.h"
#include "jobs/train/train.h"
#include "support/model_builder.h"
#include "support/run_model.h"
#include "support/wav_file.h"

namespace circlet::data_test {
namespace {

constexpr Index call_samples = 2;

// Its score reads only the state, which holds what a layer made of the last three calls.
struct ClipRun : TrainObserver {
  Files files;
  test::ModelBuilder net;
  std::mt19937 random{1};
  TrainSettings settings{.run = {.data = {.path = files.folder() + "/clips"}, .threads = 1}};
  TrainSettings chosen;
  std::vector<Floats> clips;
  std::vector<bool> is_word;
  int front = 0, back = 0;

  ClipRun() {
    const auto weights = [&](const Shape& shape) {
      return net.constant(test::tabulate(shape, [&](const Shape&) { return drawn(); }));
    };
    const int x = net.input({1, call_samples});
    const int handle = net.op("VAR_HANDLE", {}, {"VarHandleOptions", {{"shared_name", std::string("past")}}},
                              {TensorType::Resource, Shape{}});
    const int past = net.op("READ_VARIABLE", {handle}, {}, {TensorType::Float32, Shape{1, 3, 2}});
    const int heard = net.op("TANH", {net.op("FULLY_CONNECTED", {x, front = weights({2, call_samples}), -1})});
    const int kept = net.op("SLICE", {past, net.indexes({0, 1, 0}), net.indexes({1, 2, 2})});
    const int next = net.op("CONCATENATION", {kept, net.op("RESHAPE", {heard, net.indexes({1, 1, 2})})},
                            {"ConcatenationOptions", {{"axis", 1}}});
    net.op_with_outputs("ASSIGN_VARIABLE", {handle, next}, {}, {});
    const int row = net.op("RESHAPE", {past, net.indexes({1, 6})});
    net.output(net.op("LOGISTIC", {net.op("FULLY_CONNECTED", {row, back = weights({1, 6}), weights({1})})}));
  }

  void started(const TrainStart& start) override { chosen = *start.settings; }
  TrainResult run() { return train(net.model(), settings, *this, ignore_warning); }

  float drawn() { return static_cast<float>(random() % 2001) / 1000 - 1; }
  Floats noise(Index calls, float size = 1) {
    Floats samples(calls * call_samples);
    for (float& sample : samples) sample = size * drawn();
    return samples;
  }
  void add(const Floats& clip, bool word) {
    files.put(fmt::format("clips/{}/{:03}.wav", word ? "word" : "other", clips.size()), test::wav_file(clip));
    clips.push_back(clip);
    is_word.push_back(word);
  }

  static double highest(const Model& model, const Floats& clip, Index skipped) {
    test::Samples calls;
    for (std::size_t at = 0; at < clip.size(); at += call_samples)
      calls.push_back({{{1, 2}, {clip[at], clip[at + 1]}}});
    const test::Samples scores = test::run_stream(model, calls);
    double most = 0;
    for (Index call = skipped; call < std::ssize(scores); ++call) most = std::max(most, scores[call][0].values[0]);
    return most;
  }
  double streamed_loss(const Model& model, Index skipped) const {
    double sum = 0;
    for (std::size_t clip = 0; clip < clips.size(); ++clip) {
      const double score = highest(model, clips[clip], skipped);
      sum -= std::log(is_word[clip] ? score : 1 - score);
    }
    return sum / static_cast<double>(clips.size());
  }
  static Floats values_of(const Model& model, int tensor) {
    const Tensor& stored = model.subgraphs[0].tensors[tensor];
    Floats values(element_count(stored.shape));
    decode(stored.type, model.data_of(stored).data(), std::span(values));
    return values;
  }
};

}  // namespace

TEST_CASE_METHOD(ClipRun, "clips train by the gradient of their highest counted score, through the state") {
  for (const Index calls : {4, 9, 6, 12}) add(noise(calls), calls % 3 == 0 && calls > 6);
  constexpr double rate = 1e-2;
  settings.run.data.signals.skip_calls = 2;
  settings.run.micro_batch = GENERATE(1, 3);
  settings.optimizer = {.optimizer = kernels::Optimizer::Sgd, .learning_rate = rate};
  settings.epochs = 1;
  const int tensor = GENERATE(0, 1) == 0 ? front : back;
  settings.selection.train = {net.tensor(tensor).name = "trained"};
  const TrainResult result = run();

  const double before = streamed_loss(net.model(), 2);
  CHECK(std::abs(result.epochs[0].loss - before) < 1e-5);
  // A small step lowers the loss by its squared length over the rate, if it is the gradient's.
  const Floats first = values_of(net.model(), tensor), last = values_of(result.model, tensor);
  double expected = 0;
  for (std::size_t i = 0; i < first.size(); ++i) expected += std::pow(last[i] - first[i], 2) / rate;
  CHECK(std::abs((before - streamed_loss(result.model, 2)) / expected - 1) < 0.02);
  CHECK(stored_record(result.model, ignore_warning).signals.skip_calls == 2);
}

TEST_CASE_METHOD(ClipRun, "clips of the background are cut, and each of their calls counts once, after its past") {
  Floats recording = counting(1000 * call_samples);
  for (float& sample : recording) sample /= 2048;
  add(recording, false);
  add(noise(10), true);
  const Dataset data(settings.run.data, Ports{port({1, call_samples})}, Ports{port({1, 1})}, {.keeps_state = true});
  const std::vector sets{&data};
  const ClipModel model{.memory = 20};
  const ClipWindowShape shape = shape_of_windows(sets, model, 5, false);
  REQUIRE(shape.calls == 128);
  const ClipWindows windows(data, model, shape, false);

  Floats heard, calls(shape.calls * call_samples), counted(shape.calls);
  for (Index window = 0; windows.clip_of(window) == 0; ++window) {
    windows.read_calls(window, {}, calls);
    windows.read_counted(window, {}, counted);
    CHECK(std::ranges::find(counted, 1.0F) - counted.begin() == (window == 0 ? 5 : 20));
    for (Index i = 0; i < std::ssize(calls); ++i) {
      if (counted[i / call_samples] > 0) heard.push_back(calls[i]);
    }
  }
  CHECK(heard == Floats(recording.begin() + 5 * call_samples, recording.end()));
}

TEST_CASE_METHOD(ClipRun, "clips that are too short, or too long for a word, are refused by name") {
  add(noise(8), false);
  const bool is_long = GENERATE(false, true);
  add(noise(is_long ? 2001 : 4), true);
  settings.run.data.signals.skip_calls = 4;
  CHECK_THROWS_WITH(run(), Catch::Matchers::Matches(".*001.wav.*"));
}

TEST_CASE_METHOD(ClipRun, "clips teach a word under chosen settings, which is then found in a stream") {
  const auto spoken = [&](float sign) {
    Floats clip = noise(8, 0.05F);
    for (Index call = 3; call < 6; ++call) clip[call * call_samples] += sign * 0.9F;
    return clip;
  };
  for (int i = 0; i < 12; ++i) add(spoken(i < 3 ? 1 : -1), i < 3);
  settings.open = {.rate = true};
  settings.epochs = 400;  // its weights are random, and have far to go
  settings.batch_size = 3;
  const TrainResult result = run();
  CHECK(chosen.class_weights.balanced);
  CHECK(chosen.run.data.signals.skip_calls == 3);
  CHECK(stored_record(result.model, ignore_warning).signals.skip_calls == 3);

  Floats others, with_word;
  for (int i = 0; i < 5; ++i) {
    std::ranges::copy(spoken(-1), std::back_inserter(others));
    std::ranges::copy(spoken(i == 3 ? 1 : -1), std::back_inserter(with_word));
  }
  CHECK(highest(result.model, with_word, 3) > highest(result.model, others, 3) + 0.5);
}

TEST_CASE_METHOD(ClipRun, "clips in a chosen context resume to the same weights") {
  for (int i = 0; i < 6; ++i) add(noise(5 + i), i % 2 == 0);
  settings.open = {.rate = true};
  settings.epochs = 3;
  const Floats whole = values_of(run().model, front);
  settings.checkpoint = {.path = files.folder() + "/run.ckpt", .resume = true};
  settings.epochs = 1;
  CHECK(values_of(run().model, front) != whole);
  settings.epochs = 3;
  CHECK(values_of(run().model, front) == whole);
}

}  // namespace circlet::data_test
