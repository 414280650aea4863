#include <cmath>

#include "catch.h"
#include "data_sets.h"
#include "format/flatbuffer/model_file.h"

namespace circlet::end_to_end {
namespace {

using Phrases = std::vector<std::string>;

void check_says(const std::string& text, const Phrases& phrases) {
  for (const std::string& phrase : phrases) {
    CAPTURE(text, phrase);
    CHECK(contains(text, phrase));
  }
}

struct Failures : DataSets {
  // In text and in JSON: status 1, the message, and not a file more or less. Returns stderr.
  std::string check_fails(const std::string& arguments, const std::string& code, const Phrases& phrases) const {
    CAPTURE(arguments);
    const std::set<std::string> before = files();
    const Outcome as_text = run(arguments), as_json = run(arguments + " --json");
    CHECK(as_text.status == 1);
    CHECK(as_text.out.empty());
    check_says(as_text.err, {"circlet: error: ", "circlet: hint: "});
    check_says(as_text.err, phrases);
    CHECK(as_json.status == 1);
    CHECK(Document(as_json.out).text("/error/code") == code);
    check_says(Document(as_json.out).text("/error/message"), phrases);
    CHECK(files() == before);
    return as_text.err;
  }
};

// Each lacks only its model.
const Phrases commands_that_run = {"plan-memory ", "train --input mlp_x.npy --target mlp_y.npy -o out.circle ",
                                   "eval --input mlp_x.npy --target mlp_y.npy ",
                                   "predict --input mlp_x.npy -o out.npy "};

}  // namespace

TEST_CASE_METHOD(DataSets, "every command reports as text that fits a terminal, and as JSON") {
  struct Case {
    std::string arguments;
    Phrases phrases;
    std::string pointer, value;
  };
  const std::vector<Case> cases = {
      {"inspect cnn.tflite", {"DEPTHWISE_CONV_2D", "[-1,8,8,3]", "filter=2x2", "340 parameters"}, "/parameters", "340"},
      {"inspect mlp.tflite", {"96 multiply-adds"}, "/subgraphs/0/operators/1/type", "TANH"},
      {"inspect cnn.tflite --backward", {"Backward pass", "backprop"}, "/backward/0/gradients/0/class", "backprop"},
      {"validate cnn.tflite mlp.tflite --for train", {"cnn.tflite: fit to train", "2 passed"}, "/files/1/ok", "true"},
      {"plan-memory cnn.tflite --threads 1 -v", {"Total: ", "trainable", "layer_scope"}, "/threads", "1"},
      {"train -o out.circle --epochs 5" + cnn, {"Wrote out.circle", "5 epochs", "accuracy"}, "/epochs/4/epoch", "5"},
      {"export cnn.tflite -o out.circle", {"Wrote out.circle"}, "/format", "circle"},
      {"eval" + cnn, {"22 samples", "cross-entropy", "accuracy"}, "/samples", "22"},
      {"predict cnn.tflite --input cnn_x.npy -o out.npy", {"scores", "[22,4]"}, "/outputs/0/shape/0", "22"},
  };
  for (const auto& [arguments, phrases, pointer, value] : cases) {
    INFO(arguments);
    const std::string report = text(arguments);
    check_says(report, phrases);
    CHECK_FALSE(contains(report, "\x1b"));
    for (const std::string& line : split(report, '\n')) CHECK(line == line.substr(0, 80));
    const Document document = json(arguments);
    CHECK(document.number("/schema_version") == 1);
    CHECK(document.text(pointer) == value);
  }
}

TEST_CASE_METHOD(DataSets, "progress is a line an epoch on stderr, unless quiet") {
  const std::string arguments = "train -o out.circle --epochs 2" + mlp;
  const std::string progress = run(arguments).err;
  check_says(progress, {"114 parameters", "Plan: ", "\nEpoch 1/2", "\nEpoch 2/2"});
  CHECK_FALSE(contains(progress, "\r"));
  CHECK(run(arguments + "-q").err.empty());
}

TEST_CASE_METHOD(DataSets, "the backward pass stops at the first trained operator") {
  CHECK(json("inspect mlp.tflite --backward").column("/backward", "operator") == Floats{2, 1, 0});
  CHECK(json("inspect mlp.tflite --backward --train-last 1").column("/backward", "operator") == Floats{2});
}

TEST_CASE_METHOD(DataSets, "inspect lists the nodes of a training step") {
  const std::string command = "inspect mlp.tflite --backward --train-last 1";
  CHECK_THAT(run(command + " --nodes").out, Catch::Matchers::Contains("%0 = constant() from=float32 | float32["));
  const Document listed = json(command + " --nodes");
  CHECK(listed.text("/nodes/0/primitive") == "constant");
  CHECK(listed.text("/nodes/0/attributes/from") == "float32");
  CHECK(listed.text("/nodes/0/phase") == "once");
  CHECK_FALSE(json(command).has("/nodes"));
}

TEST_CASE_METHOD(DataSets, "export converts both ways, and the model stays the same") {
  text("export cnn.tflite -o there.circle");
  text("export there.circle -o back.tflite");
  text("export cnn.tflite -o direct.tflite");
  CHECK(read("there.circle").substr(4, 4) == "CIR0");
  CHECK(read("back.tflite").substr(4, 4) == "TFL3");
  CHECK((read("back.tflite") == read("direct.tflite")));
  CHECK(weights("back.tflite") == weights("cnn.tflite"));

  text("predict cnn.tflite --input image=cnn_x.npy -o before.npy");
  text("predict there.circle --input image=cnn_x.npy -o after.npy");
  CHECK(read_npy("after.npy").values == read_npy("before.npy").values);
}

TEST_CASE_METHOD(DataSets, "eval agrees with predict, with a padded batch and two outputs too") {
  const auto cross_entropy = [&](const std::string& labels) {
    const Npy scores = read_npy("out.npy");
    REQUIRE(scores.shape == Shape{samples, 3});
    double sum = 0;
    Index row = 0;
    for (const float label : read_npy(labels).values) sum -= std::log(scores.values[3 * row++ + std::lround(label)]);
    return sum / samples;
  };
  text("predict fixed_batch.tflite --input fixed_x.npy -o out.npy");
  const Floats guesses = largest_of(read_npy("out.npy"), 3).values, labels = read_npy("fixed_y.npy").values;
  double correct = 0;
  for (Index i = 0; i < samples; ++i) correct += guesses[i] == labels[i] ? 1 : 0;
  const Document score = json("eval" + fixed_batch);
  CHECK(score.number("/loss") == Approx(cross_entropy("fixed_y.npy")));
  CHECK(score.number("/accuracy") == Approx(correct / samples));

  text("predict two_heads.tflite --input left.npy --input right.npy -o value=out_value.npy -o scores=out.npy");
  const Floats values = read_npy("out_value.npy").values, targets = read_npy("value.npy").values;
  double squares = 0;
  for (Index i = 0; i < samples; ++i) squares += std::pow(values.at(i) - targets[i], 2);
  CHECK(json("eval" + two_heads).number("/loss") == Approx(cross_entropy("scores.npy") + squares / samples));
}

TEST_CASE_METHOD(Failures, "every command refuses a missing, empty, truncated or foreign model") {
  write("empty.tflite", "");
  write("truncated.tflite", read("mlp.tflite").substr(0, 1000));
  write("foreign.tflite", "<!DOCTYPE html><html>Not found</html>");
  Phrases commands = commands_that_run;
  commands.insert(commands.end(), {"inspect ", "export -o out.circle "});
  const std::map<std::string, std::string> codes = {{"missing.tflite", "io"},
                                                    {"empty.tflite", "not-a-model"},
                                                    {"truncated.tflite", "corrupt-file"},
                                                    {"foreign.tflite", "not-a-model"}};
  for (const auto& [model, code] : codes) {
    for (const std::string& command : commands) check_fails(command + model, code, {model});
    const Outcome verdict = run("validate --json mlp.tflite " + model);
    CHECK(verdict.status == 1);
    CHECK(Document(verdict.out).text("/files/0/ok") == "true");
    CHECK(Document(verdict.out).text("/files/1/diagnostics/0/code") == code);
  }
}

TEST_CASE_METHOD(Failures, "unsupported operators are listed at once, and stop only what runs the model") {
  Model model = read_model(path("mlp.tflite"));
  int op = 0;
  for (const OperatorCode& code : {OperatorCode{"CUSTOM", "Sparkle"}, {"HASHTABLE_FIND"}}) {
    model.subgraphs[0].operators[op].code = model.operator_codes.size();
    model.subgraphs[0].operators[op++].options = {};
    model.operator_codes.push_back(code);
  }
  OutputFile file(path("odd.tflite"));
  write_model(model, Format::Tflite, file);
  file.commit();

  for (const std::string& command : commands_that_run) {
    check_fails(command + "odd.tflite", "unsupported-operator",
                {"'Sparkle' (operator 0)", "HASHTABLE_FIND (operator 1)"});
  }
  const Outcome verdict = run("validate odd.tflite --for run");
  CHECK(verdict.status == 1);
  check_says(verdict.out, {"Sparkle", "HASHTABLE_FIND", "not fit to run"});
  check_says(text("validate odd.tflite"), {"warning", "odd.tflite: fit to load"});
  text("export odd.tflite -o odd.circle");
  check_says(text("inspect odd.circle"), {"Sparkle", "HASHTABLE_FIND"});
}

TEST_CASE_METHOD(Failures, "data that does not fit is refused, with what was expected and found") {
  write_npy("few.npy", samples_of(read_npy("mlp_y.npy"), 0, 7));
  write("cut.npy", read("mlp_x.npy").substr(0, 200));
  write("empty.npy", "");
  const std::string train = "train -o out.circle ";
  const std::vector<std::pair<std::string, Phrases>> cases = {
      {train + "mlp.tflite --input right.npy --target mlp_y.npy", {"right.npy", "4]", "found [22,5]"}},
      {train + "mlp.tflite --input mlp_x.npy --target left.npy", {"left.npy", "2]", "found [22,3]"}},
      {train + "mlp.tflite --input mlp_x.npy --target few.npy", {"few.npy", "22", "7"}},
      {train + "mlp.tflite --input cut.npy --target mlp_y.npy", {"cut.npy", "cut short"}},
      {train + "mlp.tflite --input empty.npy --target mlp_y.npy", {"empty.npy"}},
      {train + mlp + "--val-input right.npy --val-target mlp_y.npy", {"right.npy", "found [22,5]"}},
      {train + "fixed_batch.tflite --input fixed_x.npy --target cnn_y.npy", {"cnn_y.npy", "sample "}},
      {train + "two_heads.tflite --input left.npy --target scores=scores.npy", {"no --input for", "right"}},
      {"eval mlp.tflite --input right.npy --target mlp_y.npy", {"right.npy", "found [22,5]"}},
      {"predict mlp.tflite --input right.npy -o out.npy", {"right.npy", "found [22,5]"}},
  };
  for (const auto& [arguments, phrases] : cases) check_fails(arguments, "bad-data", phrases);
  check_fails(train + "mlp.tflite --input missing.npy --target mlp_y.npy", "io", {"missing.npy"});
}

TEST_CASE_METHOD(Failures, "an unwritable output is found before the work starts") {
  CHECK_FALSE(contains(check_fails("train -o no/out.circle --log log" + mlp, "io", {"no/out.circle"}), "Epoch"));
  CHECK_FALSE(contains(check_fails("train -o out.circle --log no/log" + mlp, "io", {"no/log"}), "Epoch"));
  check_fails("export mlp.tflite -o no/out.circle", "io", {"no/out.circle"});
  check_fails("predict two_heads.tflite --input left.npy --input right.npy -o a.npy -o no/b.npy", "io", {"no/b.npy"});
}

TEST_CASE_METHOD(Failures, "a selection that trains nothing is refused") {
  check_fails("train -o out.circle --train CONV_2D" + mlp, "bad-selector", {"--train 'CONV_2D'"});
  check_fails("train -o out.circle --freeze *" + mlp, "nothing-trains", {"frozen"});
}

TEST_CASE_METHOD(Failures, "a run that diverges writes nothing, and keeps an earlier output") {
  const std::string diverging = "train -o out.circle --optimizer sgd --lr 1e12 --epochs 20" + mlp;
  check_says(check_fails(diverging, "diverged", {"at step "}), {"--lr"});
  write("out.circle", "earlier");
  CHECK(run(diverging).status == 1);
  CHECK(read("out.circle") == "earlier");
}

TEST_CASE_METHOD(Scratch, "a bad command line has status 2") {
  const Outcome outcome = run("train mlp.tflite --epoch 2 --json");
  CHECK(outcome.status == 2);
  CHECK(Document(outcome.out).text("/error/code") == "usage");
  check_says(outcome.err, {"--epochs", "circlet train --help"});
  check_says(run("train -o out.circle --val-input x.npy" + mlp).err, {"needs --val-target"});
  check_says(text("train --help"), {"--epochs"});
}

}  // namespace circlet::end_to_end
