// `circlet new`, and the training that it proposes.
#include <fmt/format.h>

#include <cmath>
#include <filesystem>

#include "../../libcore/tests/support/wav_file.h"
#include "catch.h"
#include "scratch.h"

namespace circlet::end_to_end {
namespace {

struct NewModels : Scratch {
  // Columns and values of very unlike scales.
  NewModels() {
    const Floats z = random_array({120, 2}, 1).values;
    std::string table = "id,volts,rpm,state,grade,price,wear\n";
    for (std::size_t i = 0; i < z.size(); i += 2) {
      const float sum = z[i] + z[i + 1];
      table += fmt::format("m{},{},{},{},{},{:.0f},{}\n", i, 230 + z[i], 3000 + 800 * z[i + 1],
                           sum > 0 ? "good" : "worn", i % 3, 5000 + 300 * sum, 7 + 100 * z[i]);
    }
    write("motors.csv", table);
  }

  // Also checks that TFLite Micro takes the model, and that the command which it proposes runs.
  Document made(const std::string& flags) const {
    Document report = json("new -o new.tflite " + flags);
    text("validate new.tflite --for run --runtime tflite-micro --strict");
    std::string command = "--epochs 1 --lr 0.001";
    for (int word = 1; report.has(fmt::format("/next_command/{}", word)); ++word)
      command += " " + report.text(fmt::format("/next_command/{}", word));
    text(command);
    return report;
  }

  const std::string motors = "--data motors.csv --columns volts,rpm ";
};

}  // namespace

TEST_CASE_METHOD(NewModels, "new: words and a few small numbers are classes, and other numbers values") {
  const Document states = made(motors + "--label state");
  CHECK(states.text("/class_names/1") == "worn");
  CHECK(states.text("/architecture") == "mlp");
  CHECK(made(motors + "--label grade").number("/output_shape/1") == 3);
  CHECK(made(motors + "--label price").text("/task") == "values");
  CHECK(made(motors + "--label grade --loss mse").text("/task") == "values");
}

TEST_CASE_METHOD(NewModels, "new: a table's scaling is in the graph, and does not train") {
  text("new -o new.tflite --width 8 --depth 1 --label price,wear " + motors);
  text("train new.tflite --data motors.csv --lr 0.02 --epochs 40 -o out.tflite");
  for (const int op : {0, 1, 4, 5}) {
    CHECK(weights("out.tflite", op).size() == 2);
    CHECK(weights("out.tflite", op) == weights("new.tflite", op));
  }
  write_npy("raw.npy", {{1, 2}, {230.5F, 3400}});
  text("predict out.tflite --input raw.npy -o out.npy");
  CHECK(largest_difference(read_npy("out.npy").values, {5300, 57}) < 40);
}

TEST_CASE_METHOD(NewModels, "new: values of unlike scales count alike, and their error keeps its unit") {
  const Floats z = random_array({120, 2}, 3).values;
  Floats y(z.size());
  for (std::size_t i = 0; i < z.size(); ++i) y[i] = z[i] * (i % 2 == 0 ? 1e5F : 1e-2F);
  write_npy("x.npy", {{120, 2}, z});
  write_npy("y.npy", {{120, 2}, y});
  const std::string data = " --input x.npy --target y.npy";
  text("new --width 8 --depth 1 -o new.tflite" + data);
  text("train new.tflite --lr 0.02 --epochs 40 -o out.tflite" + data);
  text("predict out.tflite --input x.npy -o out.npy");
  const Floats found = read_npy("out.npy").values;
  double of_large = 0, of_small = 0;
  for (std::size_t i = 0; i < y.size(); ++i) (i % 2 == 0 ? of_large : of_small) += std::abs(found[i] - y[i]) / 120;
  CHECK(of_large < 0.05 * 1e5);
  CHECK(of_small < 0.05 * 1e-2);
  const Document scores = json("eval out.tflite" + data);
  CHECK(scores.number("/loss") < 0.01);
  CHECK(std::abs(scores.number("/mae") / (of_large / 2) - 1) < 0.01);
  CHECK_FALSE(contains(text("export out.tflite --quantize float16 --input x.npy -o half.tflite"), "top class"));
}

TEST_CASE_METHOD(NewModels, "new: labels of -1 and 1 are classes, in a table and in arrays") {
  write("signs.csv", "x,y\n-2,-1\n-1,-1\n1,1\n2,1\n");
  write_npy("x.npy", {{4, 1}, {-2, -1, 1, 2}});
  write_npy("y.npy", {{4}, {-1, -1, 1, 1}});
  for (const std::string data : {"--data signs.csv --label y", "--input x.npy --target y.npy"}) {
    CAPTURE(data);
    CHECK(json("new --width 8 -o new.tflite " + data).text("/class_names/0") == "-1");
    text("train new.tflite --lr 0.05 --epochs 20 -o out.tflite " + data);
    text("predict out.tflite --input x.npy -o out.npy");
    CHECK(largest_difference(read_npy("out.npy").values, {1, 0, 1, 0, 0, 1, 0, 1}) < 0.1);
    CHECK(json("new --loss mse -o new.tflite " + data).text("/task") == "values");
  }
}

TEST_CASE_METHOD(NewModels, "new: a model can be its own teacher, whose files are counted once") {
  write_pictures("pets", {"cat", "dog"}, 2);
  text("new --data pets --input-shape 1,4,4,1 --architecture mlp --width 4 -o new.tflite");
  const std::string log =
      run("train new.tflite --teacher new.tflite --data pets --lr 0.01 --epochs 1 -o out.tflite").err;
  CHECK(contains(log, "Decoded 4 files"));
  CHECK(log.find("Decoded") == log.rfind("Decoded"));
}

TEST_CASE_METHOD(NewModels, "new: training's own preprocessing does not scale the data twice") {
  const auto first_loss = [&](const std::string& of_new, const std::string& of_train) {
    text("new -o new.tflite --label price " + motors + of_new);
    return json("train new.tflite --data motors.csv --lr 0.01 --epochs 1 -o out.tflite " + of_train)
        .number("/epochs/0/loss");
  };
  const std::string flags = "--mean 230,3000 --std 1,800";
  CHECK(std::abs(first_loss("", "--standardize") / first_loss("", "") - 1) < 0.01);
  CHECK(std::abs(first_loss(flags, flags) / first_loss(flags, "") - 1) < 0.01);
}

TEST_CASE_METHOD(NewModels, "new: the seed decides the weights") {
  for (const char* flags : {"-o a.tflite", "-o b.tflite", "-o c.tflite --seed 1"})
    text(fmt::format("new --label state {}{}", motors, flags));
  CHECK(read("a.tflite") == read("b.tflite"));
  CHECK(weights("a.tflite") != weights("c.tflite"));
}

TEST_CASE_METHOD(NewModels, "new: an autoencoder's error is in deviations of each column") {
  CHECK(made(motors + "--architecture autoencoder").text("/task") == "reconstruction");
  CHECK(std::abs(json("eval new.tflite --data motors.csv").number("/loss") - 1) < 0.5);
}

TEST_CASE_METHOD(NewModels, "new: each architecture takes arrays of each rank") {
  const Shape shape = GENERATE(Shape{6}, Shape{6, 9}, Shape{6, 12, 2}, Shape{6, 7, 7}, Shape{6, 3, 6, 5});
  write_npy("x.npy", random_array(shape, 2));
  write_npy("y.npy", {{6}, {0, 1, 2, 0, 1, 2}});
  for (const std::string architecture : {"mlp", "cnn", "ds-cnn"}) {
    CAPTURE(shape, architecture);
    CHECK(made("--input x.npy --target y.npy --width 4 --architecture " + architecture).text("/task") == "classes");
  }
}

TEST_CASE_METHOD(NewModels, "new: pictures, clips and logs give the input its shape") {
  write_pictures("pets", {"cat", "dog"}, 2);
  CHECK(made("--data pets").number("/input_shape/3") == 1);
  CHECK(made("--data pets --input-shape 1,8,6,3").text("/architecture") == "cnn");

  for (const std::string name : {"high", "low"}) {
    for (const char* root : {"words/", "motions/"}) std::filesystem::create_directories(path(root + name));
    for (int clip = 0; clip < 3; ++clip) {
      const int length = name == "low" && clip == 0 ? 16000 : 1600;
      write(fmt::format("words/{}/{}.wav", name, clip), test::wav_file(test::sine_wave(300 + 200 * clip, length)));
    }
    write(fmt::format("motions/{}/1.csv", name), "time,ax,ay\n0,1,2\n1,3,4\n2,5,6\n3,7,9\n");
  }
  const Document words = made("--data words --width 4");
  CHECK(words.text("/features").starts_with("log-mel"));
  CHECK(words.number("/input_shape/1") == 8);  // 25 ms every 10, in 100 ms
  CHECK(made("--data motions --columns ax,ay --window 2").number("/input_shape/2") == 2);
  CHECK(contains(run("new --data motions -o new.tflite").err, "--window"));
}

TEST_CASE_METHOD(NewModels, "new: refusals name what to do, and write nothing") {
  for (const auto& [flags, part] : std::initializer_list<std::pair<std::string, std::string>>{
           {"", "--data"},
           {"motors.csv", "takes no MODEL"},
           {motors, "--label"},
           {"--data motors.csv --label state", "--columns choose"},
           {motors + "--reconstruct --architecture cnn", "autoencoder"},
           {motors + "--label state --width 4096 --depth 32 --input-shape 1,100000", "at most"}}) {
    const Outcome outcome = run("new -o refused.tflite " + flags);
    CAPTURE(flags, outcome.err);
    CHECK(contains(outcome.err, part));
    CHECK_FALSE(files().contains("refused.tflite"));
  }
}

}  // namespace circlet::end_to_end
