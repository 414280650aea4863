// Recordings, clips as samples, and their augmentation.
#include <set>

#include "data/sound/recording.h"
#include "data/sound/waveform_changes.h"
#include "data_files.h"
#include "support/wav_file.h"

namespace circlet::data_test {
namespace {

using test::sine_wave;
using test::wav_file;

Floats heard(const std::string& path, Index at_once = 1000) {
  Recording recording(path, 16000);
  Floats all, block(at_once);
  while (const Index count = recording.read(block)) all.insert(all.end(), block.begin(), block.begin() + count);
  return all;
}

Dataset unlabelled_clips(const DataRequest& request, const Port& model_input, const StoredMetadata& stored = {}) {
  return {request, Ports{model_input}, Ports{port({1, 2})}, {.stored = stored, .reads_targets = false}};
}

double energy_between(const Floats& a, const Floats& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0, std::plus{},
                               [](double x, double y) { return (x - y) * (x - y); });
}

TEST_CASE("clips: a recording is mixed and resampled alike however it is read") {
  Files files;
  CHECK(heard(files.add(wav_file({0.5, 0, -1, 0.5, 3, 3}, 16000, 2))) == Floats{0.25, -0.25, 1});
  for (const int rate : {8000, 44100}) {
    const std::string path = files.add(wav_file(sine_wave(440, rate, rate), rate));
    const Floats samples = heard(path), wanted = sine_wave(440, 16000);
    REQUIRE(samples.size() == wanted.size());
    CHECK(energy_between(samples, wanted) < 0.01);
    CHECK(heard(path, 7) == samples);
    CHECK(heard(path, 20000) == samples);
  }
}

TEST_CASE("clips: a WAV that was written to a pipe is read to its end") {
  Files files;
  const Floats samples = sine_wave(440, 500);
  for (const std::uint32_t size : {0U, 0x7FFFF000U, 0xFFFFFFFFU}) {
    std::string file = wav_file(samples);
    for (const std::size_t offset : {std::size_t{4}, test::wav_size_offset}) {
      file.replace(offset, 4, reinterpret_cast<const char*>(&size), 4);
    }
    CHECK(heard(files.add(file)) == samples);
  }
}

TEST_CASE("clips: one error names every bad clip, even past the input's length") {
  Files files;
  const std::string good = wav_file(sine_wave(440, 500));
  Floats late_fault(9000);
  late_fault.back() = std::nanf("");
  const std::pair<std::string, std::string> faults[] = {{"", "an empty file"},
                                                        {wav_file({}), "no samples"},
                                                        {good.substr(0, 1000), "cut short"},
                                                        {std::string(99, 'x'), "other content"},
                                                        {wav_file(late_fault), "at sample 8999"},
                                                        {wav_file({20000}), "in -1..1"},
                                                        {wav_file({0}, 3), "a sample rate from"}};
  files.put("good.wav", good);
  for (std::size_t i = 0; i < std::size(faults); ++i) files.put(fmt::format("{}.wav", i), faults[i].first);
  const std::string told = refusal_of([&] { unlabelled_clips({.path = files.folder()}, port({100})); });
  check_holds(told, "7 of 8 clips");
  for (const auto& fault : faults) check_holds(told, fault.second);
}

TEST_CASE("clips: they are cut or padded to the input, from folders and from tables") {
  Files files;
  files.put("set/a/long.wav", wav_file({0.5, 0.25, 0.5, 1}));
  files.put("set/b/short.wav", wav_file({-0.5}));
  const std::string table = files.put("list.csv", "file,fold,word\nset/a/long.wav,1,a\nset/b/short.wav,2,b\n");
  for (const DataRequest& request :
       {DataRequest{.path = files.folder() + "/set"}, DataRequest{.path = table, .label = "word"}}) {
    const Dataset data(request, Ports{port({1, 3})}, Ports{port({1, 2})});
    CHECK(input(data, 0, 3) == Floats{0.5, 0.25, 0.5});
    CHECK(input(data, 1, 3) == Floats{-0.5, 0, 0});
    CHECK(labels_of(data, 2) == std::vector<Index>{0, 1});
    CHECK(data.sample_name(1).ends_with("short.wav"));
    Port open = port({1});
    open.shape_signature = {-1};
    CHECK(input_shapes_from_data(request, Ports{open})[0] == Shape{4});
  }
}

TEST_CASE("clips: frames have to fit the input") {
  Files files;
  const DataRequest waveform{.path = files.put("a.wav", wav_file(sine_wave(440, 900)))};
  DataRequest mels = waveform;
  mels.signals.features = "log-mel,mels=8";
  CHECK(input(unlabelled_clips(mels, port({1, 3, 8, 1})), 0, 24) ==
        input(unlabelled_clips(mels, port({1, 24})), 0, 24));
  check_refused([&] { unlabelled_clips(mels, port({1, 4, 6, 1})); }, "takes frames of 6");
  check_refused([&] { unlabelled_clips(mels, port({1, 8, 3})); }, "time has to be the first");
  check_refused([&] { unlabelled_clips(mels, port({1, 25})); }, "frames of 8 values");
  check_refused([&] { unlabelled_clips(waveform, port({1, 3, 8, 1})); }, "--features");
  Port unsigned_input = port({1, 24}, TensorType::Int8);
  unsigned_input.qparams = QuantParams{0.1F, -128, code_range(TensorType::Int8)};
  check_refused([&] { unlabelled_clips(waveform, unsigned_input); }, "--features");
  mels.path.reset();
  mels.inputs = {files.add(npy({1, 24}))};
  check_refused([&] { unlabelled_clips(mels, port({1, 24})); }, "--features is for sound");
}

TEST_CASE("clips: they get only the preprocessing that clips taught") {
  Files files;
  const DataRequest clip{.path = files.put("a.wav", wav_file({0.5}))}, array{.inputs = {files.add(npy({1, 1}, {0.5}))}};
  StoredMetadata stored{.record = {.arrays = {{{4, 0}}, "FLOAT32"}}};
  CHECK(input(unlabelled_clips(clip, port({1, 1}), stored), 0, 1) == Floats{0.5});
  stored.record.arrays.raw_type = raw_type_of_clips;
  CHECK(input(unlabelled_clips(clip, port({1, 1}), stored), 0, 1) == Floats{2});
  CHECK(input(unlabelled_clips(array, port({1, 1}), stored), 0, 1) == Floats{0.5});
}

TEST_CASE("clips: changes to a waveform stay in their ranges") {
  Files files;
  const Floats clean = sine_wave(440, 4000);
  const double energy = energy_between(clean, Floats(clean.size()));
  const NoiseBank synthetic, hum(files.put("hum.wav", wav_file(sine_wave(1000, 160))), 16000, {});
  std::set<Index> places;
  int noisy = 0;
  for (int epoch = 0; epoch < 20; ++epoch) {
    const auto changed = [&](Floats samples, Augmentation kinds, const NoiseBank& noise) {
      augment_waveform(samples, 16000, noise, {kinds, 1, epoch}, 0);
      return samples;
    };
    Floats click(4000);
    click[2000] = 0.25;
    click = changed(click, {.shift = true, .gain = true}, synthetic);
    const auto peak = std::ranges::max_element(click);
    places.insert(peak - click.begin());
    CHECK(std::abs(20 * std::log10(*peak / 0.25)) <= 6.001);
    for (const NoiseBank* noise : {&synthetic, &hum}) {
      const double added = energy_between(changed(clean, {.noise = true}, *noise), clean);
      if (added == 0) continue;
      ++noisy;
      CHECK(10 * std::log10(energy / added) == Approx(17.5).margin(14));
    }
  }
  CHECK(places.size() > 15);
  CHECK((*places.begin() >= 1500 && *places.rbegin() <= 2500));
  CHECK(noisy >= 20);
}

TEST_CASE("clips: augmentation follows its key, and its noise is part of the data") {
  Files files;
  const DataRequest request{.path = files.put("a.wav", wav_file(sine_wave(440, 900))),
                            .signals = {.features = "log-mel,mels=8"}};
  const Dataset plain = unlabelled_clips(request, port({1, 24}));
  const auto with_hum = [&](double hertz) {
    return plain.with_waveforms(files.put("hum.wav", wav_file(sine_wave(hertz, 500))), {});
  };
  const Dataset data = with_hum(100);
  const Augmentation all{.shift = true, .noise = true, .gain = true};
  const Floats first = input(data, 0, 24, {all, 1, 0});
  CHECK(input(data, 0, 24, {all, 1, 1}) != first);
  CHECK(input(data, 0, 24, {all, 1, 0}) == first);
  CHECK(input(data, 0, 24) == input(plain, 0, 24));
  CHECK(with_hum(100).checksum() == data.checksum());
  CHECK(with_hum(200).checksum() != data.checksum());
  check_refused([&] { with_hum(0); }, "found silence");
  check_refused([&] { data.check_augmentation({.flip = true}); }, "flip is for pictures");
  const Dataset pictures = unlabelled_clips({.inputs = {files.add(npy({1, 8, 8, 1}))}}, port({1, 8, 8, 1}));
  check_refused([&] { pictures.check_augmentation({.gain = true}); }, "gain is for sound");
}

}  // namespace
}  // namespace circlet::data_test
