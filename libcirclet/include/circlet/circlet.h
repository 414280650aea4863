// circlet as a library: load, check, plan, train and save .tflite and .circle models.
//
// Later versions add fields and enumerators at the end, and remove none, so set options by name.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace circlet::api {

// "MAJOR.MINOR.PATCH".
std::string_view version();

struct Diagnostic {
  std::string code;  // stable, such as "over-budget"; diagnostics.md lists them
  std::string message;
  std::string remedy;
  bool is_error = true;  // otherwise a warning
};

// A faulty model, bad data or options, a budget that cannot be met, or a file that cannot be read or written.
class Error : public std::runtime_error {
 public:
  explicit Error(Diagnostic diagnostic) : std::runtime_error(diagnostic.message), diagnostic_(std::move(diagnostic)) {}

  const Diagnostic& diagnostic() const { return diagnostic_; }

 private:
  Diagnostic diagnostic_;
};

// Never changes, and is cheap to copy. It maps its file, which may be replaced but not rewritten in place meanwhile.
class Model {
 public:
  struct Contents;  // opaque

  explicit Model(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}
  const Contents& contents() const { return *contents_; }

 private:
  std::shared_ptr<const Contents> contents_;
};

// A .tflite, .circle or .litertlm file, or an nnpackage folder with one model. Throws at the first fault of its
// structure.
Model load(const std::string& path);

// In the format of the extension: .tflite, .circle, or .litertlm for a model that came from one. The file is written
// whole or not at all. To leave the rest of a .litertlm file behind is an error, unless `on_warning` is there to be
// told.
void save(const Model& model, const std::string& path, const std::function<void(const Diagnostic&)>& on_warning = {});

enum class Purpose { Load, Run, Train };

// Every fault that is found, as `circlet validate` reports them. A file that cannot be read is one, and not thrown.
std::vector<Diagnostic> check(const std::string& path, Purpose purpose = Purpose::Train);
std::vector<Diagnostic> check(const Model& model, Purpose purpose = Purpose::Train);

// Either `inputs` and `targets`, or `path`.
struct Data {
  std::vector<std::string> inputs;   // .npy, IDX, CSV or raw files: "PATH" in the model's order, or "NAME=PATH"
  std::vector<std::string> targets;  // likewise, for its outputs
  std::optional<std::string> path;   // a folder with a subfolder of pictures a class, an .npz file, or CSV
};

enum class Loss { MeanSquaredError, MeanAbsoluteError, Huber, CrossEntropy, BinaryCrossEntropy };
enum class Optimizer { Sgd, Adam, AdamW };

struct Rescale {
  double scale = 1;
  double offset = 0;
};

// Each means what the flag of `circlet train` with its name does, in a run that gives its rate. Where an optional is
// empty, circlet chooses.
struct Options {
  Data data;
  Data validation;
  std::optional<double> val_split;
  std::optional<std::string> label;  // the column of a CSV `path` that holds the targets
  std::optional<Rescale> rescale;

  std::optional<Loss> loss;
  Optimizer optimizer = Optimizer::Adam;
  double learning_rate = 1e-3;
  double momentum = 0;
  double weight_decay = 0;
  int epochs = 5;
  int batch_size = 32;
  std::uint64_t seed = 0;
  bool keep_best = false;

  std::vector<std::string> train;  // selectors, such as "3-7" or "CONV_2D=bias"; all parameters without any
  std::vector<std::string> freeze;
  std::optional<int> train_last;
  bool new_head = false;

  std::optional<int> threads;
  std::optional<std::int64_t> memory_budget;  // bytes

  std::function<void(const Diagnostic&)> on_warning;
};

struct MemoryPlan {
  std::int64_t total_bytes = 0;  // of all tensors
  int threads = 1;
  int micro_batch = 1;
};

// The plan that train() executes under the same options. The data may be left out.
MemoryPlan plan(const Model& model, const Options& options);

// Steps and epochs count from 1, and steps run on across epochs.
struct Step {
  std::int64_t step = 0;
  int epoch = 0;
  double loss = 0;  // of the batch, before the update
};

struct Epoch {
  int epoch = 0;
  double loss = 0;
  std::optional<double> accuracy, val_loss, val_accuracy;
};

// Called on the thread that called train(). To give up a run, throw from one: train() passes the exception on.
struct Callbacks {
  std::function<void(const Step&)> on_step;
  std::function<void(const Epoch&)> on_epoch;
};

struct Trained {
  Model model;
  std::vector<Epoch> epochs;
  MemoryPlan plan;
};

Trained train(const Model& model, const Options& options, const Callbacks& callbacks = {});

}  // namespace circlet::api
