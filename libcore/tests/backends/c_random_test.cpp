// Exported C against the CPU back end, on seeded random graphs.
#include "backends/c_agreement.h"
#include "data/data_files.h"
#include "jobs/export/export.h"
#include "support/random_model.h"

namespace circlet::test {
namespace {

// Where the two round a sum differently, a code may move by one, and later ones with it.
constexpr double float_agreement = 1e-4, code_agreement = 0.03;

RandomModel varied_model(unsigned seed) { return random_model(seed, 16, 6, Variety::Wide); }

Model in_int8(const RandomModel& random) {
  data_test::Floats values;
  for (const NdArrays& sample : random.inputs)
    values.insert(values.end(), sample[0].values.begin(), sample[0].values.end());
  Shape shape = random.inputs[0][0].shape;
  shape[0] = std::ssize(random.inputs);
  data_test::Files files;
  ExportSettings settings{.run = {.threads = 1}, .conversion = Conversion{}};
  settings.run.data.inputs = {files.add(data_test::npy(shape, values))};
  return export_model(random.model, settings, ignore_warning).model;
}

TrainSettings varied_settings(unsigned seed) {
  TrainSettings settings{.optimizer = {.optimizer = kernels::Optimizer::Sgd, .learning_rate = 0.02},
                         .batch_size = 1 + seed % 3};
  if (seed % 4 == 1) settings.optimizer.momentum = 0.5;
  // A large epsilon keeps Adam from blowing up the rounding errors of gradients near 0.
  if (seed % 4 == 2) settings.optimizer = {.learning_rate = 0.01, .epsilon = 0.01, .weight_decay = 0.01};
  if (seed % 4 == 3) settings.selection.train_last = 3;
  if (seed % 5 == 0) settings.clip_norm = 0.5;
  return settings;
}

void check_float_graph(unsigned seed) {
  const RandomModel random = varied_model(seed);
  if (seed % 2 == 0 || is_stream(random.model)) check_c_predicts(random.model, random.inputs, float_agreement);
  if (!is_stream(random.model)) check_c_trains(random.model, random.inputs, varied_settings(seed), float_agreement);
}

void check_quantized_graph(unsigned seed) {
  const RandomModel random = varied_model(seed);
  const Model model = in_int8(random);
  check_c_predicts(model, random.inputs, code_agreement);
  if (!is_stream(model)) check_c_trains(model, random.inputs, varied_settings(seed), code_agreement);
}

TEST_CASE("exported C: random float graphs predict and train as on the CPU") {
  const unsigned seed = GENERATE(range(0U, 4U));
  CAPTURE(seed);
  check_float_graph(seed);
}

TEST_CASE("exported C: random int8 graphs predict and train as on the CPU") {
  const unsigned seed = GENERATE(range(4U, 6U));
  CAPTURE(seed);
  check_quantized_graph(seed);
}

TEST_CASE("exported C: many more random graphs", "[.][c-sweep]") {
  const unsigned seed = GENERATE(range(6U, 46U));
  CAPTURE(seed);
  (seed % 7 < 4 ? check_float_graph : check_quantized_graph)(seed);
}

}  // namespace
}  // namespace circlet::test
