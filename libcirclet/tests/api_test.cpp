#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "../../libcore/tests/support/bundle_builder.h"
#include "catch.h"
#include "circlet/circlet.h"

namespace circlet::api {
namespace {

// mlp.tflite, and 16 samples whose two targets are their first two features.
struct Regression {
  Regression() {
    std::filesystem::create_directories(folder);
    std::ofstream inputs(folder + "/x.csv"), targets(folder + "/y.csv");
    for (int i = 0; i < 16; ++i) {
      inputs << i % 2 << ',' << i / 2 % 2 << ',' << i / 4 % 2 << ',' << i / 8 << '\n';
      targets << i % 2 << ',' << i / 2 % 2 << '\n';
    }
  }
  ~Regression() {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  }

  std::string folder = std::filesystem::temp_directory_path() / ("circlet-api-" + std::to_string(getpid()));
  Model model = load(CIRCLET_TESTDATA "/mlp.tflite");
  Options options{.data = {.inputs = {folder + "/x.csv"}, .targets = {folder + "/y.csv"}},
                  .learning_rate = 0.02,
                  .epochs = 20,
                  .batch_size = 8,
                  .threads = 1};
};

template <class Job>
std::string error_code(const Job& job) {
  try {
    job();
  } catch (const Error& error) {
    return error.diagnostic().code;
  }
  return "none";
}

TEST_CASE_METHOD(Regression, "the library trains by its plan, calls back, and saves what it learned") {
  CHECK(check(model).empty());
  Step last_step;
  int epochs = 0;
  const Trained trained = train(model, options,
                                {.on_step = [&](const Step& step) { last_step = step; },
                                 .on_epoch = [&](const Epoch& epoch) { CHECK(epoch.epoch == ++epochs); }});
  CHECK(last_step.step == 40);
  CHECK(epochs == 20);
  CHECK(trained.plan.total_bytes == plan(model, options).total_bytes);
  const double first_loss = trained.epochs.front().loss;
  CHECK(trained.epochs.back().loss < first_loss / 2);

  save(trained.model, folder + "/tuned.circle");
  CHECK(train(load(folder + "/tuned.circle"), options).epochs.front().loss < first_loss / 2);
  CHECK(train(model, options).epochs.front().loss == first_loss);
}

TEST_CASE_METHOD(Regression, "the library's options reach the run") {
  const std::int64_t all_bytes = plan(model, options).total_bytes;
  options.train_last = 1;
  CHECK(plan(model, options).total_bytes < all_bytes);
  options.val_split = 0.25;
  CHECK(train(model, options).epochs.back().val_loss.has_value());
  options.memory_budget = 1;
  CHECK(error_code([&] { plan(model, options); }) == "over-budget");
}

TEST_CASE_METHOD(Regression, "a callback's exception ends the run and reaches the caller") {
  options.threads = 2;
  const Callbacks give_up{.on_step = [](const Step&) { throw std::domain_error("enough"); }};
  CHECK_THROWS_AS(train(model, options, give_up), std::domain_error);
}

TEST_CASE_METHOD(Regression, "the library's messages name the members of Options") {
  CHECK_THROWS_WITH(train(model, {}),
                    "training needs data with targets: pass data.path, or both data.inputs and data.targets");
  CHECK_THROWS_WITH(plan(model, {.learning_rate = 0}), Catch::StartsWith("learning_rate expects a number above 0"));
  CHECK_THROWS_WITH(plan(model, {.freeze = {"@lr"}}), "freeze '@lr' matches no parameter");
}

TEST_CASE_METHOD(Regression, "the library plans with a label and no data, and with the largest budget") {
  const Options open_ended{.label = "kind", .memory_budget = std::numeric_limits<std::int64_t>::max()};
  CHECK(plan(model, open_ended).total_bytes == plan(model, {}).total_bytes);
}

TEST_CASE_METHOD(Regression, "the library leaves a bundle's other sections behind only for a caller who is told") {
  std::ostringstream decoder;
  decoder << std::ifstream(CIRCLET_TESTDATA "/decoder.tflite").rdbuf();
  std::ofstream(folder + "/all.litertlm")
      << test::bundle_of({{4, "a tokenizer"}, {3, decoder.str(), "tf_lite_prefill_decode"}});
  const Model bundled = load(folder + "/all.litertlm");
  CHECK(error_code([&] { save(bundled, folder + "/same.litertlm"); }) == "none");

  const std::string alone = folder + "/alone.tflite";
  CHECK(error_code([&] { save(bundled, alone); }) == "lossy-write");
  CHECK_FALSE(std::filesystem::exists(alone));
  std::string warned;
  save(bundled, alone, [&](const Diagnostic& warning) { warned = warning.code; });
  CHECK(warned == "lossy-write");
  CHECK(std::filesystem::exists(alone));
}

TEST_CASE_METHOD(Regression, "the library reports faults with their codes") {
  const std::vector<Diagnostic> faults = check(folder + "/x.csv");
  REQUIRE(faults.size() == 1);
  CHECK(faults[0].is_error);
  CHECK(error_code([&] { load(folder + "/x.csv"); }) == faults[0].code);
  CHECK(error_code([&] { save(model, folder + "/model.onnx"); }) == "usage");
  CHECK(error_code([&] { train(model, {}); }) != "none");
  for (const Options& bad :
       {Options{.val_split = 1}, Options{.val_split = 0}, Options{.learning_rate = -1}, Options{.momentum = 0.9},
        Options{.batch_size = 0}, Options{.train_last = 0}, Options{.threads = 0}}) {
    CHECK(error_code([&] { plan(model, bad); }) == "usage");
  }
}

}  // namespace
}  // namespace circlet::api
