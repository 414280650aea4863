// export -o NAME.c, its training and its state, and plan-memory --exported-c.
#include <fmt/core.h>

#include <algorithm>

#include "catch.h"
#include "data_sets.h"
#include "format/flatbuffer/model_file.h"

namespace circlet::end_to_end {
namespace {

// Trains on the runs in x.bin and y.bin, from state.bin if there is one, and saves that. Its status is the failure.
constexpr std::string_view firmware = R"(#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "model.h"

static int learn(void* arena, void* input, void* target) {
  FILE *x = fopen("x.bin", "rb"), *y = fopen("y.bin", "rb"), *state = fopen("state.bin", "rb");
  const void *inputs[] = {input}, *targets[] = {target};
  int failure;
  model_init(arena);
  if (state != NULL && (fread(arena, 1, MODEL_STATE_BYTES, state) == 0 || fclose(state) != 0)) return 100;
  failure = model_check_state(arena);
  while (!failure && fread(input, MODEL_INPUT0_BYTES, 1, x) && fread(target, TARGET_BYTES, 1, y))
    failure = model_train(arena, inputs, targets, RATE, NULL);
  state = fopen("state.bin", "wb");
  fwrite(arena, 1, MODEL_STATE_BYTES, state);
  return fclose(state) || fclose(x) || fclose(y) ? 100 : failure;
}

int main(void) {
  void *arena = malloc(MODEL_ARENA_BYTES), *input = malloc(MODEL_INPUT0_BYTES), *target = malloc(TARGET_BYTES);
  const int failure = learn(memset(arena, 0xff, MODEL_ARENA_BYTES), input, target);
  free(arena);
  free(input);
  free(target);
  return failure;
}
)";

constexpr std::string_view strict_cc = "cc -std=c99 -pedantic -Wall -Wextra -Werror";

struct Device : Training {
  static constexpr double rate = 0.05;

  // A test model, the stem of its data's files, and whether the targets are labels.
  struct Task {
    std::string model, data;
    bool has_labels = false;
    Index samples_per_run = 1;
  };
  const Task regression{"mlp", "mlp"}, classes{"cnn", "cnn", true};

  template <class T>
  void write_values(const std::string& name, const std::vector<T>& values) const {
    write(name, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
  }

  void save(const Model& model, const std::string& name) const {
    OutputFile file(path(name));
    write_model(model, Format::Tflite, file);
    file.commit();
  }

  void give_samples(const Task& task, Index first, Index count) const {
    const Npy x = samples_of(read_npy(task.data + "_x.npy"), first, count);
    const Npy y = samples_of(read_npy(task.data + "_y.npy"), first, count);
    write_npy("x.npy", x);
    write_npy("y.npy", y);
    write_values("x.bin", x.values);
    if (!task.has_labels) return write_values("y.bin", y.values);
    write_values("y.bin", std::vector<std::int32_t>(y.values.begin(), y.values.end()));
  }

  Document flash(const Task& task, const std::string& flags) const {
    Document report = json(fmt::format("export {}.tflite --with-training {} -o model.c", task.model, flags));
    write("main.c", firmware);
    const Index targets = std::ssize(read_npy(task.data + "_y.npy").values) / samples * task.samples_per_run;
    const Outcome built = shell(fmt::format(
        "rm -f state.bin; {} -fsanitize=address,undefined -fno-sanitize-recover=all -DRATE={}f -DTARGET_BYTES={} "
        "model.c main.c -lm -o device",
        strict_cc, rate, 4 * targets));
    INFO(built.err);
    REQUIRE(built.status == 0);
    return report;
  }

  int run_device() const {
    const Outcome outcome = shell("./device");
    CHECK(outcome.err.empty());
    return outcome.status;
  }

  void check_learns_as_train(const Task& task, const std::string& flags, Index calls = 1,
                             const std::string& budget = "") const {
    INFO(flags);
    const std::string model = task.model + ".tflite";
    give_samples(task, 0, 8);
    flash(task, fmt::format("{} --batch-size {} {}", flags, calls, budget));
    REQUIRE(run_device() == 0);
    text("export " + model + " --checkpoint state.bin -o device.tflite");
    const Floats wanted = trained_weights(
        fmt::format("{} --input x.npy --target y.npy --epochs 1 --no-shuffle --lr {} {} --batch-size {}", model, rate,
                    flags, calls * task.samples_per_run));
    CHECK(largest_difference(wanted, weights(model)) > 100 * rounding);
    CHECK(largest_difference(wanted, weights("device.tflite")) < rounding);
  }

  void check_refuses(const std::string& arguments, std::string_view cause) const {
    const auto before = files();
    const Outcome outcome = run(arguments);
    INFO(arguments << "\n" << outcome.err);
    CHECK(outcome.status > 0);
    std::string message = outcome.err;
    std::ranges::replace(message, '\n', ' ');
    CHECK(contains(message, cause));
    CHECK(files() == before);
  }
};

}  // namespace

TEST_CASE_METHOD(Device, "exported C follows train's optimizer flags") {
  const std::string flags = GENERATE("sgd --momentum 0.9 --weight-decay 0.1 --clip-norm 0.2",
                                     "adamw --beta1 0.8 --beta2 0.9 --epsilon 0.01 --reduction sum");
  check_learns_as_train(regression, "--loss values=huber:3 --optimizer " + flags, 2);
}

TEST_CASE_METHOD(Device, "exported C follows train's loss flags") {
  check_learns_as_train(classes, "--optimizer sgd --label-smoothing 0.1 --class-weights 1,2,0.5,3", 4);
}

TEST_CASE_METHOD(Device, "exported C follows train's selection and ranks") {
  check_learns_as_train(classes, "--optimizer sgd --train 0=upper --train 1=bias --train 5=lower");
}

TEST_CASE_METHOD(Device, "what is learned up to --output goes back into the whole model") {
  check_learns_as_train(classes, "--optimizer sgd --output 13 --loss cross-entropy --train-last 1");
}

TEST_CASE_METHOD(Device, "exported C takes a file's fixed batch in one call") {
  check_learns_as_train({"fixed_batch", "fixed", true, 4}, "--optimizer sgd", 2);
}

TEST_CASE_METHOD(Device, "too small a budget names the least arena, in which exported C learns the same") {
  Model model = read_model(path("mlp.tflite"));
  Subgraph& graph = model.subgraphs[0];
  for (int added = 0; added < 12; ++added) {  // more activations to save, ahead of the last layer
    Operator tanh = graph.operators[1];
    int& hidden = graph.operators.back().inputs[0];
    tanh.inputs = {hidden};
    graph.tensors.push_back(graph.tensors[hidden]);
    hidden = static_cast<int>(graph.tensors.size()) - 1;
    tanh.outputs = {hidden};
    graph.operators.insert(graph.operators.end() - 1, tanh);
  }
  save(model, "deep.tflite");

  const std::string command = "export deep.tflite --with-training --optimizer sgd -o model.c";
  const Outcome refusal = run(command + " --memory-budget 100 --json");
  REQUIRE(refusal.status > 0);
  CHECK(!files().contains("model.h"));
  const std::string least = Document(refusal.out).text("/error/least_bytes");
  CHECK(json(command).number("/c/arena_bytes") > std::stod(least));
  const Document fitted = json(command + " --memory-budget " + least);
  CHECK(fitted.number("/c/arena_bytes") <= std::stod(least));
  CHECK(contains(fitted.text("/c/savings/0"), "recomput"));
  check_learns_as_train({"deep", "mlp"}, "--loss mse --optimizer sgd", 1, "--memory-budget " + least);
}

TEST_CASE_METHOD(Device, "a saved state resumes within a batch, and a failed call leaves it as it was") {
  flash(classes, "--batch-size 2 --train-last 1");
  give_samples(classes, 0, 6);
  REQUIRE(run_device() == 0);
  const std::string at_once = read("state.bin");

  REQUIRE(shell("rm state.bin").status == 0);
  give_samples(classes, 0, 3);
  REQUIRE(run_device() == 0);
  give_samples(classes, 3, 3);
  REQUIRE(run_device() == 0);
  CHECK(read("state.bin") == at_once);

  write_values("y.bin", std::vector<std::int32_t>{4});
  CHECK(contains(read("model.h"), fmt::format("#define MODEL_BAD_TARGET {} ", run_device())));
  CHECK(read("state.bin") == at_once);
}

TEST_CASE_METHOD(Device, "a version 1 state goes back into its model") {
  write_npy("x.npy", {{1, 4}, {1, -1, 0.5, 2}});
  write_npy("y.npy", {{1, 2}, {1, -1}});
  const Floats wanted = trained_weights("mlp.tflite --input x.npy --target y.npy --loss mse --epochs 1 --lr 0.05");
  text("export mlp.tflite --checkpoint mlp_v1.state -o device.tflite");
  CHECK(largest_difference(wanted, weights("mlp.tflite")) > 100 * rounding);
  CHECK(largest_difference(wanted, weights("device.tflite")) < rounding);
}

TEST_CASE_METHOD(Device, "a damaged state, or another model's, is refused") {
  flash(regression, "--loss mse");
  give_samples(regression, 0, 2);
  REQUIRE(run_device() == 0);
  std::string state = read("state.bin");
  text("export mlp.tflite --checkpoint state.bin -o tuned.tflite");
  check_refuses("export cnn.tflite --checkpoint state.bin -o out.tflite", "another model");
  check_refuses("export tuned.tflite --checkpoint state.bin -o out.tflite", "other weights");

  write("state.bin", state.substr(0, state.size() - 1));
  check_refuses("export mlp.tflite --checkpoint state.bin -o out.tflite", "cut short");
  state[state.size() / 2] ^= 1;
  write("state.bin", state);
  check_refuses("export mlp.tflite --checkpoint state.bin -o out.tflite", "checksum");
  CHECK(contains(read("model.h"), fmt::format("#define MODEL_DAMAGED_STATE {} ", run_device())));
}

TEST_CASE_METHOD(Device, "export, its header and plan-memory agree on the arena") {
  const std::string model = GENERATE("cnn.tflite", "cnn_int8.tflite");
  const std::string flags = GENERATE("", " --train-last 1", " --optimizer sgd --batch-size 4");
  const std::string command = "export " + model + " -o model.c" + (flags.empty() ? "" : " --with-training") + flags;
  const Document report = json(command);
  const std::string arena = report.text("/c/arena_bytes");
  CHECK(contains(read("model.h"), "#define MODEL_ARENA_BYTES " + arena + "\n"));
  CHECK(contains(read("model.h"), "#define MODEL_STATE_BYTES " + report.text("/c/state_bytes") + "\n"));
  CHECK(
      json("plan-memory --exported-c " + model + (flags.empty() ? " --mode inference" : flags)).text("/total_bytes") ==
      arena);
  CHECK(report.number("/c/predict_macs") == json("inspect " + model).number("/macs"));
  CHECK(report.number("/c/constant_bytes") > 0);
  const std::string printed = text(command);
  for (const char* line : {"\nRAM: ", "\nFlash: ", "\nMultiply-adds: 18,464 in model_predict"})
    CHECK(contains(printed, line));
}

TEST_CASE_METHOD(Device, "plan-memory chooses what a device trains within its budget") {
  const std::string budget = " --memory-budget 8KiB";
  check_refuses("export cnn.tflite --with-training -o model.c" + budget, "budget");
  const Document plan = json("plan-memory --exported-c --auto-select" + cnn + budget);
  std::string flags;
  for (int i = 0; plan.has(fmt::format("/selection/{}", i)); ++i)
    flags += " " + plan.text(fmt::format("/selection/{}", i));
  CHECK(json("export cnn.tflite --with-training -o model.c" + budget + flags).text("/c/arena_bytes") ==
        plan.text("/total_bytes"));
}

TEST_CASE_METHOD(Device, "a model's names stay within comments") {
  const std::string name = GENERATE("*/ int leaked; /*", "*\\\n/ int leaked; /*", "*?\?/\n/ int leaked; /*",
                                    "\xff\xfe\r#define leaked\n/", "a/*b*");
  Model model = read_model(path("cnn.tflite"));
  for (Tensor& tensor : model.subgraphs[0].tensors) tensor.name = name;
  model.signatures.clear();
  save(model, "named.tflite");
  text("export named.tflite --with-training -o model.c");
  const Outcome outcome = shell(fmt::format("{0} -fsyntax-only model.c && {0} -E -dD model.c", strict_cc));
  INFO(outcome.err);
  CHECK(outcome.status == 0);
  CHECK(!contains(outcome.out, "leaked"));
  CHECK(std::ranges::all_of(read("model.c") + read("model.h"),
                            [](char letter) { return letter == '\n' || (letter >= ' ' && letter <= '~'); }));
}

TEST_CASE_METHOD(Device, "a file's name does not clash with the names within it") {
  const std::string stem = GENERATE("train", "state", "step", "9-lives");
  text("export cnn.tflite --with-training -o " + stem + ".c");
  CHECK(shell(fmt::format("{} -fsyntax-only {}.c", strict_cc, stem)).err.empty());
}

TEST_CASE_METHOD(Device, "C and its header are written together or not at all") {
  REQUIRE(shell("mkdir one.h two.c").status == 0);
  write("one.c", "earlier");
  check_refuses("export mlp.tflite -o one.c", "one.h");
  check_refuses("export mlp.tflite -o two.c", "two.c");
  CHECK(read("one.c") == "earlier");
}

TEST_CASE_METHOD(Device, "flags that exported C cannot follow are refused") {
  check_refuses("export cnn.tflite --with-training -o out.tflite", "-o NAME.c");
  check_refuses("export cnn.tflite --train-last 1 -o model.c", "--with-training");
  check_refuses("export cnn.tflite --with-training --lr 0.1 -o model.c", "drop --lr");
  check_refuses("export cnn.tflite --with-training --class-weights balanced -o model.c", "no data");
  check_refuses("export cnn.tflite --with-training --auto-select --memory-budget 8KiB -o model.c", "plan-memory");
  check_refuses("plan-memory cnn.tflite --exported-c --threads 2", "--threads");
}

}  // namespace circlet::end_to_end
