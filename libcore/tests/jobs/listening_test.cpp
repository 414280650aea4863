// Recordings as a model's calls: how they are cut, and what predicting and evaluating make of them.
#include <cmath>

#include "catch.h"
#include "data/data_files.h"
#include "data/sound/front_end.h"
#include "jobs/infer/evaluate.h"
#include "jobs/infer/predict.h"
#include "support/model_builder.h"
#include "support/wav_file.h"

namespace circlet::data_test {
namespace {

constexpr int listening_rate = 8000;
constexpr Index listened_samples = 800;  // a call, which is a tenth of a second

// Its state is half of what it was, plus the call's mean. Its score is 0.5 where that is 0.5.
struct Listening {
  Files files;
  test::ModelBuilder net;
  RunSettings settings{.data = {.path = files.folder(), .signals = {.sample_rate = listening_rate}}, .threads = 2};

  Listening() {
    const auto number = [&](double value) { return net.constant({{1, 1}, {value}}); };
    const int x = net.input({1, listened_samples});
    const int handle = net.op("VAR_HANDLE", {}, {"VarHandleOptions", {{"shared_name", std::string("level")}}},
                              {TensorType::Resource, Shape{}});
    const int past = net.op("READ_VARIABLE", {handle}, {}, {TensorType::Float32, Shape{1, 1}});
    const int mean = net.op("MEAN", {x, net.indexes({1})}, {"ReducerOptions", {{"keep_dims", true}}});
    const int level = net.op("ADD", {net.op("MUL", {past, number(0.5)}), mean});
    net.op_with_outputs("ASSIGN_VARIABLE", {handle, level}, {}, {});
    net.output(net.op("LOGISTIC", {net.op("ADD", {net.op("MUL", {level, number(10)}), number(-5)})}));
  }

  static double score_at(double level) { return 1 / (1 + std::exp(5 - 10 * level)); }

  // Silent but for these calls, with half a call more at its end.
  void add(const std::string& name, Index calls, const std::vector<Index>& loud, float level = 0.75F) const {
    Floats samples(calls * listened_samples + listened_samples / 2);
    for (const Index call : loud) std::fill_n(samples.begin() + call * listened_samples, listened_samples, level);
    files.put(name, test::wav_file(samples, listening_rate));
  }

  Prediction predicted() { return predict(net.model(), settings, {}, no_warning); }
  Evaluation evaluated() { return evaluate(net.model(), settings, no_warning); }
  static void no_warning(const Diagnostic& warning) { FAIL(warning.message.text()); }
};

Floats listening_tone(Index count) {
  Floats samples(count);
  for (Index i = 0; i < count; ++i) samples[i] = static_cast<float>(std::sin(i * 0.1) * static_cast<double>(i) / count);
  return samples;
}

Dataset tone_as_calls(const Files& files, const std::string& features, const Shape& input, DataContext context) {
  context.reads_targets = false;
  return {
      {.path = files.folder(), .signals = {.features = features}}, Ports{port(input)}, Ports{port({1, 1})}, context};
}

TEST_CASE("listening: a front end runs on through a long recording, and zeros follow the last call") {
  const Files files;
  const Floats samples = listening_tone(36000);
  files.put("tone.wav", test::wav_file(samples));
  const Dataset data = tone_as_calls(files, "micro-wake-word", {1, 3, 40}, {.keeps_state = true});
  REQUIRE(data.calls(0) == 74);
  CHECK(data.seconds_per_call() == Approx(0.03));
  const auto front_end = make_front_end("micro-wake-word", 16000);
  Floats expected(75 * 120), found(75 * 120, 1);
  front_end->compute(std::span(samples).first(front_end->samples_for(74 * 3)), std::span(expected).first(74 * 120));
  data.read_calls(0, 0, found);
  CHECK(found == expected);

  const Dataset changing = data.with_waveforms(std::nullopt, {});
  const EpochAugmentation louder{.kinds = {.gain = true}, .seed = 1};
  Floats part(2 * 120);
  changing.read_calls(0, 0, found, louder);
  changing.read_calls(0, 30, part, louder);
  CHECK(found != expected);
  CHECK(std::ranges::equal(part, std::span(found).subspan(30 * 120, part.size())));

  const std::uint32_t checksum = data.checksum();
  Floats other = samples;
  other[35000] = 1;
  files.put("tone.wav", test::wav_file(other));
  CHECK(tone_as_calls(files, "micro-wake-word", {1, 3, 40}, {.keeps_state = true}).checksum() != checksum);
}

TEST_CASE("listening: without state the input slides by a fifth, and each window is a clip to the front end") {
  const Files files;
  const Floats samples = listening_tone(6000);
  files.put("a.wav", test::wav_file(samples));
  files.put("short.wav", test::wav_file(listening_tone(100)));
  for (const char* features : {"mlperf-kws", "mfcc,window=30,hop=20,coefficients=10"}) {
    const Dataset data = tone_as_calls(files, features, {1, 10, 10}, {.streams = true});
    CHECK(data.calls(0) == 5);
    CHECK(data.calls(1) == 1);
    const auto front_end = make_front_end(features, 16000);
    Floats expected(100), found(100);
    front_end->compute(std::span(samples).subspan(3 * 2 * 320, front_end->samples_for(10)), expected);
    data.read_calls(0, 3, found);
    CHECK(found == expected);
  }
}

TEST_CASE_METHOD(Listening, "listening: a clip starts from the first state, and scores its highest counted call") {
  add("a.wav", 4, {2, 3});
  add("b.wav", 3, {0});
  add("c.wav", 3, {});
  for (const int threads : {1, 2}) {
    settings.threads = threads;
    settings.data.signals.skip_calls = 0;
    const std::vector<Guess> guesses = predicted().ranking->guesses;
    CHECK(guesses[0].score == Approx(score_at(1.125)));
    CHECK(guesses[1].score == Approx(score_at(0.75)));
    CHECK(guesses[2].score == Approx(1 - score_at(0)));
    settings.data.signals.skip_calls = 1;
    CHECK(predicted().ranking->guesses[1].score == Approx(1 - score_at(0.375)));
  }
  settings.data.signals.skip_calls = 3;
  const std::string refusal = refusal_of([&] { predicted(); });
  check_holds(refusal, "b.wav: expected at least 0.4 s");
  check_holds(refusal, "c.wav");
}

TEST_CASE_METHOD(Listening, "listening: a stream has a row a call, and tells where the word is") {
  add("a.wav", 30, {0, 5, 9, 25});
  add("b.wav", 3, {2});
  settings.entry.stream = true;
  settings.data.signals.skip_calls = 1;
  const Prediction result = predicted();
  std::vector<std::pair<Index, Index>> loud;
  result.calls->for_each_guess(*result.ranking, [&](Index clip, Index call, const Guess& guess) {
    if (guess.class_index == 1) loud.emplace_back(clip, call);
  });
  CHECK(result.calls->calls() == 33);
  CHECK(loud == std::vector<std::pair<Index, Index>>{{0, 0}, {0, 5}, {0, 9}, {0, 25}, {1, 2}});
  std::vector<Shape> words;
  for (const HeardWord& word : *result.calls->heard()) words.push_back({word.clip, word.first_call, word.last_call});
  CHECK(words == std::vector<Shape>{{0, 5, 9}, {0, 25, 25}, {1, 2, 2}});
  CHECK(result.calls->time_of(25) == 2.5);
}

TEST_CASE_METHOD(Listening, "listening: evaluating counts false accepts a second apart, and misses") {
  add("alexa/loud.wav", 3, {1});
  add("alexa/soft.wav", 3, {1}, 0.25F);
  add("background/quiet.wav", 6, {});
  add("not_alexa/long.wav", 30, {2, 11, 20});
  const Evaluation result = evaluated();
  CHECK(result.classes[1].name == "alexa");
  CHECK(result.confusion == std::vector<std::vector<Index>>{{1, 1}, {1, 1}});
  const double loudest = 0.75 * (1 + std::pow(0.5, 9) + std::pow(0.5, 18));
  CHECK(result.loss ==
        Approx(-std::log(score_at(0.75) * score_at(0.25) * (1 - score_at(0)) * (1 - score_at(loudest))) / 4));
  const WakeWordErrors& errors = *result.wake_word;
  const WakeWordErrors::AtThreshold &half = errors.rows[4], &strictest = errors.rows.back();
  CHECK(half.threshold == 0.5);
  CHECK(errors.false_accepts_per_hour(half).value() == Approx(2 * 3600 / 3.6));
  CHECK(errors.miss_rate(half) == 0.5);
  CHECK(strictest.false_accepts == 0);
  CHECK(strictest.misses == 2);
}

TEST_CASE_METHOD(Listening, "listening: folders that do not tell the wake word need its name") {
  add("jo/a.wav", 2, {1});
  add("radio/a.wav", 2, {});
  check_refused([&] { evaluated(); }, "--class-names");
  settings.data.class_names = "radio,jo";
  CHECK(evaluated().accuracy == 1);
}

}  // namespace
}  // namespace circlet::data_test
