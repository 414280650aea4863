#include "catch.h"
#include "data_sets.h"

namespace circlet::end_to_end {
namespace {

const std::string sample_config_data =
    " --rescale 1/2,-1 --mean 0.1,0.2,0.3 --std 2 --threads 1 --input cnn_x.npy --target cnn_y.npy ";

}  // namespace

TEST_CASE_METHOD(DataSets, "the first release's config file means what its flags mean") {
  text("train cnn.tflite --config job_v1.toml");
  text(
      "train cnn.tflite -o flags.tflite --optimizer sgd --lr 0.05 --momentum 0.9 --epochs 2 --batch-size 8 "
      "--no-shuffle --train CONV_2D --train FULLY_CONNECTED=bias --class-weights 1,2,1,0.5 --memory-budget 4MiB" +
      sample_config_data);
  CHECK(weights("tuned.tflite") == weights("flags.tflite"));
  CHECK(weights("tuned.tflite") != weights("cnn.tflite"));
  CHECK(text("eval cnn.tflite --config job_v1.toml") == text("eval cnn.tflite --loss mse" + sample_config_data));

  const Outcome predicted = run("predict cnn.tflite --config job_v1.toml");
  CHECK(split(predicted.out, '\n').size() == 1 + 2 * samples);
  CHECK(contains(predicted.err, "predict does not use target, [train], [eval]"));
}

TEST_CASE_METHOD(DataSets, "the command line replaces a config file's values, and what cannot go with its own") {
  write("job.toml",
        "data = 'absent.npz'\no = 'first.tflite'\nepochs = 9\nfreeze = ['*']\nverbose = true\nformat = 'text'\n"
        "optimizer = 'sgd'\nmomentum = 0.9\nschedule = 'step'\nstep-epochs = 2\nlr = 0.5\n[train]\nlr = 0.01\n");
  const std::string flags = mlp + "--epochs 2 --freeze 0 -q --optimizer adam --schedule cosine";
  CHECK(json("train -o second.tflite" + flags + " --config job.toml").column("/epochs", "loss").size() == 2);
  text("train -o flags.tflite --lr 0.01" + flags);
  CHECK(weights("second.tflite") == weights("flags.tflite"));
  CHECK_FALSE(files().contains("first.tflite"));
}

TEST_CASE_METHOD(Training, "a --no- flag turns off what a config file turns on, with what belongs to it") {
  write("job.toml",
        "lr = 0.01\nbatch-size = 4\nno-shuffle = true\nnew-head = true\nhead-init = 'random'\nquiet = true\n");
  const std::string configured = mlp + "--config job.toml --no-new-head ", plain = mlp + "--lr 0.01 --batch-size 4 ";
  const Floats shuffled = trained_weights(plain), in_order = trained_weights(plain + "--no-shuffle");
  REQUIRE(shuffled != in_order);
  CHECK(trained_weights(configured) == in_order);
  CHECK(trained_weights(configured + "--shuffle") == shuffled);
  CHECK(trained_weights(configured + "--no-shuffle --no-no-shuffle") == shuffled);
  CHECK(trained_weights(configured + "--shuffle --no-shuffle") == in_order);
  CHECK(run("train -o out.tflite --no-verbose" + configured).err.empty());
  CHECK(contains(run("train -o out.tflite --no-quiet" + configured).err, "Epoch"));
  CHECK(contains(run("train -o out.tflite --no-lr" + configured).err, "--lr takes a value"));
}

TEST_CASE_METHOD(DataSets, "a config file is read however it was saved and spelled") {
  const std::string expected = text("eval" + cnn + "--input-shape 2,8,8,3 --rescale 0.5");
  for (const std::string config :
       {"\xEF\xBB\xBFinput-shape = [2, 8, 8, 3]\r\n\r\nrescale = 0.5 # é\r\n",
        "input_shape = ['image=2,8,8,3']\n--rescale = '1/2'",
        "input-shape.image = [2, 8, 8, 3]\neval.rescale = [5e-1, 0]\nmean = []\nformat = 'Text'"}) {
    INFO(config);
    write("job.toml", config);
    CHECK(text("eval" + cnn + "--config job.toml") == expected);
  }
  write("job.toml", "");
  CHECK(text("eval" + cnn + "--config job.toml") == text("eval" + cnn));
}

TEST_CASE_METHOD(DataSets, "a fault in a config file is named with its line and key") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"epoch = 3", "job.toml:2: the key 'epoch' is no flag of train; did you mean epochs?"},
      {"shuffle = false", "did you mean no-shuffle?"},
      {"epochs = 2.5", "job.toml:2: epochs expects a whole number"},
      {"epochs = [1, 2]", "job.toml:2: epochs expects N as a number or as text in quotes, found an array"},
      {"lr = nan", "job.toml:2: lr expects a number above 0"},
      {"optimizer = 'lion'", "job.toml:2: optimizer expects sgd, adam or adamw, found 'lion'"},
      {"resume = 'yes'", "job.toml:2: resume expects true or false"},
      {"log = 2024-01-02", "found a date or time"},
      {R"(log = "a\u0000b")", "job.toml:2: log holds a NUL"},
      {"rescale = 1/255", "job.toml:2:12: "},
      {"lr = 0,01", "lr = 0,01"},
      {"seed = 1\nseed = 2", "job.toml:3:"},
      {"batch-size = 1\nbatch_size = 2", "job.toml:3: 'batch_size' repeats 'batch-size' of job.toml:2"},
      {"[optimizer]\nlr = 0.1", "job.toml:2: the table [optimizer] is not named after a command"},
      {"[eval]\nlr = 0.1", "job.toml:3: the key 'lr' is no flag of eval"},
      {"momentum = 0.9", "job.toml:2: sets momentum"},
      {"config = 'job.toml'", "cannot name another"},
      {"model = 'mlp.tflite'", "give MODEL on the command line"},
      {"log = 'job.toml'", "would overwrite"},
  };
  for (const auto& [line, message] : cases) {
    write("job.toml", "# A job\n" + line + "\n");
    const Outcome outcome = run("train -o out.tflite --config job.toml" + mlp);
    CAPTURE(line, outcome.err);
    CHECK(outcome.status == 2);
    CHECK(contains(outcome.err, message));
  }
  CHECK(contains(run("inspect mlp.tflite --config absent.toml").err, "cannot read 'absent.toml'"));
  CHECK(contains(run("inspect mlp.tflite --config a.toml --config b.toml").err, "takes one file"));
}

}  // namespace circlet::end_to_end
