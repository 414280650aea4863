// Flags whose work libcore's tests cover, from the command line to the result.

#include "catch.h"
#include "commands/commands.h"
#include "data_sets.h"
#include "format/flatbuffer/model_file.h"

namespace circlet::end_to_end {

TEST_CASE_METHOD(Training, "flags: a table with --label, and an .npz, hold what the arrays do") {
  const Npy x = read_npy("fixed_x.npy"), y = read_npy("fixed_y.npy");
  std::string table = "kind,a,b,c,d,e,f\n";
  for (Index row = 0; row < samples; ++row) {
    table += fmt::format("{}", y.values[row]);
    for (const float value : samples_of(x, row, 1).values) table += fmt::format(",{}", value);
    table += '\n';
  }
  write("table.csv", table);
  write_npz("set.npz", {{"x", "fixed_x.npy"}, {"y", "fixed_y.npy"}});

  const std::string expected = text("eval" + fixed_batch);
  CHECK(text("eval fixed_batch.tflite --data table.csv --label kind") == expected);
  CHECK(text("eval fixed_batch.tflite --data set.npz") == expected);
  CHECK(contains(run("eval fixed_batch.tflite --data table.csv --label sort").err, "kind"));

  const auto validation = [&](const std::string& flags) {
    return train(fixed_batch + flags).column("/epochs", "val_loss");
  };
  CHECK(validation("--val-data set.npz") == validation("--val-input fixed_x.npy --val-target fixed_y.npy"));
}

TEST_CASE_METHOD(Training, "flags: --target takes IDX, also gzipped") {
  std::string labels{0, 0, 8, 1, 0, 0, 0, samples};  // bytes, along one axis
  for (const float label : read_npy("cnn_y.npy").values) labels += static_cast<char>(label);
  write("labels-ubyte", labels);
  REQUIRE(shell("gzip -k labels-ubyte").status == 0);
  for (const char* file : {"labels-ubyte", "labels-ubyte.gz"}) {
    CHECK(text(fmt::format("eval cnn.tflite --input cnn_x.npy --target {}", file)) == text("eval" + cnn));
  }
}

TEST_CASE_METHOD(Training, "flags: the defaults are those that scripts count on") {
  write_npy("x.npy", random_array({40, 8, 8, 3}, 6));  // more than a batch
  write_npy("y.npy", largest_of(read_npy("x.npy"), 4));
  const std::string job = "cnn.tflite --input x.npy --target y.npy ";
  CHECK(trained_file(job + "--loss cross-entropy --reduction mean --optimizer adam --lr 0.001 --schedule constant "
                           "--epochs 5 --batch-size 32 --seed 0 --train *=all") == trained_file(job + "--lr 0.001"));
  CHECK(text("plan-memory cnn.tflite --mode train --format text") == text("plan-memory cnn.tflite"));
}

TEST_CASE_METHOD(Training, "flags: --val-split holds out its share of each class") {
  write_pictures("pictures", {"a", "b", "c", "d"}, 4);
  CHECK(contains(run("train cnn.tflite --data pictures --val-split 0.25 -o out.tflite").err,
                 "on 12 samples, and validating on 4"));
}

TEST_CASE_METHOD(Training, "flags: --rescale comes first, then --mean and --std by channel") {
  Npy images = read_npy("cnn_x.npy");
  constexpr float mean[] = {0.5, 1, -2}, deviation[] = {2, 4, 0.5};
  for (std::size_t i = 0; i < images.values.size(); ++i) {
    images.values[i] = (images.values[i] / 2 + 1 - mean[i % 3]) / deviation[i % 3];
  }
  write_npy("ready.npy", images);
  text("predict cnn.tflite --input ready.npy -o expected.npy");
  text("predict cnn.tflite --input cnn_x.npy --rescale 1/2,1 --mean 0.5,1,-2 --std 2,4,0.5 -o found.npy");
  CHECK(largest_difference(read_npy("found.npy").values, read_npy("expected.npy").values) < rounding);
}

TEST_CASE_METHOD(Training, "flags: each --augment changes the result, and repeats") {
  std::set<std::string> results{trained_file(cnn)};
  for (const char* kinds : {"flip", "shift", "flip,shift", "shift,flip"}) {
    results.insert(trained_file(fmt::format("{} --augment {}", cnn, kinds)));
  }
  CHECK(results.size() == 4);
}

TEST_CASE_METHOD(Training, "flags: --input-shape sets what the model leaves open") {
  const auto planned = [&](const std::string& flags) {
    return json("plan-memory cnn.tflite --threads 1 --micro-batch 1 " + flags).number("/total_bytes");
  };
  CHECK(planned("--input-shape image=4,8,8,3") > planned(""));
  CHECK(planned("--input-shape 1,8,8,3") == planned(""));
  CHECK(run("plan-memory cnn.tflite --input-shape 1,8,8").status == 1);
}

TEST_CASE_METHOD(Training, "flags: --output trains ahead of a tensor, and --signature picks by name") {
  write_npy("features.npy", random_array({samples, 8}, 6));
  train("cnn.tflite --output 12 --input cnn_x.npy --target features.npy");
  CHECK(weights("out.tflite", 0) != weights("cnn.tflite", 0));
  CHECK(weights("out.tflite", 5) == weights("cnn.tflite", 5));

  CHECK(trained_file(mlp + "--signature serving_default") == trained_file(mlp));
  CHECK(contains(run("eval --signature other" + mlp).err, "serving_default"));
}

TEST_CASE_METHOD(Training, "flags: --shared-constants splits a shared bias, or ties it") {
  Model model = read_model(path("cnn.tflite"));
  std::vector<Operator>& operators = model.subgraphs[0].operators;
  operators[1].inputs[2] = operators[0].inputs[2];
  OutputFile file(path("shared.tflite"));
  write_model(model, Format::Tflite, file);
  file.commit();

  const auto shares_after = [&](const std::string& flags) {
    train("shared.tflite --input cnn_x.npy --target cnn_y.npy " + flags);
    const Document written = json("inspect out.tflite");
    return written.text("/subgraphs/0/operators/0/inputs/2") == written.text("/subgraphs/0/operators/1/inputs/2");
  };
  CHECK_FALSE(shares_after(""));
  CHECK_FALSE(shares_after("--shared-constants split"));
  CHECK(shares_after("--shared-constants tie"));
}

TEST_CASE_METHOD(Training, "flags: a size takes each unit") {
  const std::pair<const char*, double> sizes[] = {{"900000B", 9e5}, {"900KB", 9e5},    {"900KiB", 900 << 10},
                                                  {"1.5MB", 1.5e6}, {"2MiB", 2 << 20}, {"1GB", 1e9},
                                                  {"1GiB", 1 << 30}};
  for (const auto& [size, bytes] : sizes) {
    CHECK(json(fmt::format("plan-memory mlp.tflite --memory-budget {}", size)).number("/budget_bytes") == bytes);
  }
}

TEST_CASE_METHOD(Training, "flags: each --runtime judges by its own limits") {
  CHECK(run("validate cnn.tflite --for train --runtime onert").status == 0);
  CHECK(run("validate two_heads.tflite --for train --runtime onert").status == 1);
  for (const char* runtime : {"onert-micro", "tflite-micro"}) {
    CHECK(run(fmt::format("validate cnn.tflite --for load --runtime {}", runtime)).status == 0);
    CHECK(run(fmt::format("validate cnn.tflite --for train --runtime {}", runtime)).status == 1);
  }
}

TEST_CASE_METHOD(Training, "flags: colour needs a terminal, and no NO_COLOR") {
  const auto is_coloured = [&](const std::string& script) {
    const Outcome outcome = shell("unset NO_COLOR; export TERM=xterm; " + script);
    REQUIRE(contains(outcome.out, "Operators"));
    return contains(outcome.out, "\x1b[");
  };
  const std::string on_terminal = "script -qec 'circlet inspect mlp.tflite' /dev/null < /dev/null";
  CHECK(is_coloured(on_terminal));
  CHECK_FALSE(is_coloured("NO_COLOR=1 " + on_terminal));
  CHECK_FALSE(is_coloured("circlet inspect mlp.tflite"));
}

TEST_CASE_METHOD(Training, "flags: every command has its help, the version, and --format json") {
  const std::string version = text("--version");
  CHECK(version.starts_with("circlet "));
  for (const app::Command& command : app::all_commands()) {
    CAPTURE(command.name);
    CHECK(contains(text(command.name + " --help"), command.examples.at(0).line));
    CHECK(text(command.name + " --version") == version);
    CHECK(Document(run(command.name + " --format json").out).text("/error/code") == "usage");
  }
}

}  // namespace circlet::end_to_end
