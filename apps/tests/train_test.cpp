#include <cmath>

#include "catch.h"
#include "data_sets.h"

namespace circlet::end_to_end {
namespace {

double distance(const Floats& a, const Floats& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += std::pow(a[i] - b.at(i), 2);
  return std::sqrt(sum);
}

}  // namespace

TEST_CASE_METHOD(Training, "training lowers each loss with each optimizer, in the written model too") {
  for (const std::string loss : {"mse", "mae", "huber", "cross-entropy", "binary-cross-entropy"}) {
    const std::string data = (loss == "cross-entropy" ? "--input fixed_x.npy --target fixed_y.npy --loss "
                                                      : "--input mlp_x.npy --target mlp_y.npy --loss ") +
                             loss;
    const std::string model_and_data = (loss == "cross-entropy" ? " fixed_batch.tflite " : " mlp.tflite ") + data;
    const double before = json("eval" + model_and_data).number("/loss");
    for (const char* optimizer : {"sgd --lr 0.1", "sgd --lr 0.03 --momentum 0.9", "adam --lr 0.02 --beta1 0.8",
                                  "adamw --lr 0.02 --weight-decay 0.01"}) {
      CAPTURE(loss, optimizer);
      const Floats curve = losses(model_and_data + " --epochs 20 --batch-size 8 --optimizer " + optimizer);
      REQUIRE(curve.size() == 20);
      CHECK(curve.back() < 0.8 * curve.front());
      CHECK(json("eval out.tflite " + data).number("/loss") < 0.8 * before);
    }
  }
}

TEST_CASE_METHOD(Training, "every optimizer flag changes the result") {
  const std::string base = mlp + "--epochs 3 --lr 0.05 ";
  const Floats plain = trained_weights(base);
  for (const char* flag : {"--beta1 0.5", "--beta2 0.5", "--epsilon 0.1", "--weight-decay 0.5", "--optimizer sgd"}) {
    CAPTURE(flag);
    CHECK(largest_difference(trained_weights(base + flag), plain) > 1e-3);
  }
  CHECK(difference(base + "--weight-decay 0.5", base + "--weight-decay 0.5 --optimizer adamw") > 1e-3);
  CHECK(difference(base + "--optimizer sgd", base + "--optimizer sgd --momentum 0.9") > 1e-3);
}

TEST_CASE_METHOD(Training, "a summed loss is the mean times the batch's size") {
  const std::string base = mlp + "--optimizer sgd --batch-size 11 --epochs 1 ";
  const std::string sum = base + "--reduction sum --lr 0.01", mean = base + "--lr 0.11";
  CHECK(losses(sum)[0] == Approx(11 * losses(mean)[0]).epsilon(1e-4));
  CHECK(difference(sum, mean) < rounding);
}

TEST_CASE_METHOD(Training, "clipping bounds the global norm, and leaves smaller gradients alone") {
  const std::string one_step = mlp + "--optimizer sgd --lr 1 --epochs 1 ";
  const Floats initial = weights("mlp.tflite");
  CHECK(distance(trained_weights(one_step), initial) > 0.1);
  CHECK(distance(trained_weights(one_step + "--clip-norm 0.01"), initial) == Approx(0.01).epsilon(1e-3));
  CHECK(difference(one_step + "--clip-norm 1000", one_step) < rounding);
}

TEST_CASE_METHOD(Training, "the seed alone decides the written bytes") {
  const std::string base = cnn + "--batch-size 8 --epochs 2 --threads 2 ";
  const std::string first = trained_file(base + "--seed 1");
  CHECK((trained_file(base + "--seed 1") == first));
  CHECK((trained_file(base + "--seed 2") != first));
  CHECK((trained_file(base + "--seed 1 --no-shuffle") == trained_file(base + "--seed 2 --no-shuffle")));
}

TEST_CASE_METHOD(Training, "threads and micro-batches change only the rounding") {
  for (const std::string& model : {mlp, cnn, fixed_batch, two_heads}) {
    const std::string base =
        model + "--optimizer sgd --momentum 0.9 --lr 0.05 --clip-norm 1 --batch-size 9 --epochs 2 ";
    const Floats serial = trained_weights(base + "--threads 1 --micro-batch 1");
    for (const char* strategy : {"--threads 1 --micro-batch 9", "--threads 2 --micro-batch 1",
                                 "--threads 3 --micro-batch 2", "--threads 2 --micro-batch 64", "--threads 4"}) {
      CAPTURE(model, strategy);
      CHECK(largest_difference(trained_weights(base + strategy), serial) < rounding);
    }
  }
}

TEST_CASE_METHOD(Training, "a short last batch is a step of its own, averaged over its own size") {
  const std::string flags = " --optimizer sgd --lr 0.1 --epochs 1 --no-shuffle --batch-size 16";
  const Floats at_once = trained_weights(mlp + flags);
  write("out.tflite", read("mlp.tflite"));
  for (const auto& [first, count] : {std::pair{0, 16}, {16, 6}}) {
    write_npy("x.npy", samples_of(read_npy("mlp_x.npy"), first, count));
    write_npy("y.npy", samples_of(read_npy("mlp_y.npy"), first, count));
    train("out.tflite --input x.npy --target y.npy" + flags);
  }
  CHECK(largest_difference(weights("out.tflite"), at_once) < rounding);
}

TEST_CASE_METHOD(Training, "the padding of a fixed batch reaches neither the loss nor the weights") {
  // The same 22 samples twice over fill 11 runs of 4, and have the same mean gradient.
  for (const std::string name : {"fixed_x.npy", "fixed_y.npy"}) {
    const Npy once = read_npy(name);
    Npy twice = once;
    twice.shape[0] *= 2;
    twice.values.insert(twice.values.end(), once.values.begin(), once.values.end());
    write_npy("twice_" + name, twice);
  }
  const std::string flags = " --optimizer sgd --lr 0.5 --batch-size 44";
  const std::string unpadded = "fixed_batch.tflite --input twice_fixed_x.npy --target twice_fixed_y.npy" + flags;
  CHECK(largest_difference(losses(fixed_batch + flags), losses(unpadded)) < rounding);
  CHECK(difference(fixed_batch + flags, unpadded) < rounding);
}

TEST_CASE_METHOD(Training, "inputs and targets go by order or by name") {
  const std::string named = "two_heads.tflite --input right=right.npy --input left=left.npy --target value=value.npy ";
  CHECK((trained_file(named + "--target scores=scores.npy") == trained_file(two_heads)));

  constexpr int scores_head = 2, value_head = 4;
  train(named + "--weight-decay 0.1");
  CHECK(weights("out.tflite", scores_head) == weights("two_heads.tflite", scores_head));
  CHECK(weights("out.tflite", value_head) != weights("two_heads.tflite", value_head));
}

TEST_CASE_METHOD(Training, "validation scores the model as eval does, and does not train it") {
  const Npy images = random_array({9, 8, 8, 3}, 9);
  write_npy("x.npy", images);
  write_npy("y.npy", largest_of(images, 4));
  const std::string base = cnn + "--epochs 2 --lr 0.05 --rescale 1/2,1 ";
  const std::string unvalidated = trained_file(base);
  const Document report = train(base + "--val-input x.npy --val-target y.npy");
  const Document score = json("eval out.tflite --input x.npy --target y.npy --rescale 1/2,1");
  CHECK(report.number("/epochs/1/val_loss") == Approx(score.number("/loss")));
  CHECK(report.number("/epochs/1/val_accuracy") == Approx(score.number("/accuracy")));
  CHECK((read("out.tflite") == unvalidated));
}

TEST_CASE_METHOD(Training, "the log has a line for each step and each epoch") {
  const Floats epoch_losses = losses(mlp + "--epochs 2 --batch-size 16 --log log.jsonl");
  const std::vector<std::string> lines = split(read("log.jsonl"), '\n');
  REQUIRE(lines.size() == 6);
  for (const int epoch : {0, 1}) {
    const Document full(lines[3 * epoch]), rest(lines[3 * epoch + 1]), end(lines[3 * epoch + 2]);
    CHECK(full.text("/event") == "step");
    CHECK(rest.number("/step") == 2 * epoch + 2);
    CHECK(end.text("/event") == "epoch");
    CHECK(end.number("/loss") == Approx(epoch_losses[epoch]));
    CHECK(end.number("/loss") == Approx((16 * full.number("/loss") + 6 * rest.number("/loss")) / samples));
  }
}

TEST_CASE_METHOD(Training, "only the selected operators change") {
  const std::vector<std::pair<std::string, std::set<int>>> cases = {
      {"", {0, 1, 5}},          {"--train *", {0, 1, 5}},
      {"--train 1", {1}},       {"--train 0-4", {0, 1}},
      {"--train CONV_2D", {0}}, {"--train 0 --train 5", {0, 5}},
      {"--freeze 1", {0, 5}},   {"--train 0-1 --freeze 0", {1}},
      {"--train-last 1", {5}},  {"--train-last 2", {1, 5}},
  };
  const std::string base = cnn + "--epochs 1 --optimizer adamw --weight-decay 0.1 ";
  for (const auto& [selection, trained] : cases) {
    train(base + selection);
    for (const int op : {0, 1, 5}) {
      CAPTURE(selection, op);
      CHECK((weights("out.tflite", op) != weights("cnn.tflite", op)) == trained.contains(op));
    }
  }
}

TEST_CASE_METHOD(Training, "train executes the plan that plan-memory prints") {
  const auto planned = [&](const std::string& arguments) {
    return json("plan-memory " + arguments).number("/total_bytes");
  };
  for (const std::string& model_and_data : {cnn, fixed_batch, two_heads}) {
    const std::string model = split(model_and_data, ' ')[0];
    for (const std::string flags : {" --batch-size 8", " --threads 3 --micro-batch 2 --batch-size 16 --optimizer sgd",
                                    " --train-last 1 --clip-norm 1 --threads 1 --batch-size 64"}) {
      CAPTURE(model, flags);
      const double executed = train(model_and_data + flags).number("/planned_bytes");
      CHECK(planned(model_and_data + flags) == executed);
      CHECK(planned(model + flags + " --samples 22") == executed);
      // Knowing nothing of the data, a plan has room for a whole batch.
      const double without_data = planned(model + flags);
      CHECK((flags.ends_with("64") ? without_data >= executed : without_data == executed));
    }
  }
}

}  // namespace circlet::end_to_end
