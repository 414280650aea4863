#include <fmt/core.h>

#include <csignal>

#include "catch.h"
#include "data_sets.h"

namespace circlet::end_to_end {

TEST_CASE_METHOD(Training, "a run that is continued with more epochs writes the same bytes") {
  for (const char* flags : {"", "--optimizer sgd --momentum 0.9 --train 0=lower --train 5", "--train-last 1",
                            "--new-head --classes 6 --val-split 0.3 --keep-best --lr 0.3",
                            "--augment flip,shift --schedule step --step-epochs 3 --warmup 8"}) {
    CAPTURE(flags);
    const std::string base = cnn + "--batch-size 5 --threads 2 " + flags;
    const Floats curve = losses(base + " --epochs 5");
    const std::string whole = read("out.tflite");
    train(base + " --epochs 2 --checkpoint run.ckpt");
    CHECK(losses(base + " --epochs 5 --checkpoint run.ckpt --resume") == curve);
    CHECK((read("out.tflite") == whole));
    CHECK((trained_file(base + " --epochs 5 --checkpoint run.ckpt --resume") == whole));
  }
}

TEST_CASE_METHOD(Training, "a run that a signal stops resumes to the same bytes") {
  const std::string base = mlp + "--batch-size 1 --epochs 80 --schedule cosine --threads 1 ";
  const std::string whole = trained_file(base);
  for (const int signal : {SIGTERM, SIGKILL}) {
    CAPTURE(signal);
    const std::string job = fmt::format("{} --checkpoint {}.ckpt --checkpoint-every 50 --resume", base, signal);
    // The log outgrows the pipe, so the run cannot end before the signal.
    const Outcome stopped = shell(fmt::format(R"(rm -f log; mkfifo log
        circlet train -o never.tflite --log log {} &
        exec 3<log; for _ in $(seq 60); do read -r -u 3; done
        kill -{} $!; cat <&3 >rest; wait $!)",
                                              job, signal));
    CHECK(stopped.status == 128 + signal);
    CHECK(!files().contains("never.tflite"));
    const Outcome resumed = run("train -o out.tflite" + job);
    CHECK(contains(resumed.err, "Resuming"));
    CHECK((read("out.tflite") == whole));
  }
}

TEST_CASE_METHOD(Training, "a checkpoint's path that leads nowhere is named when resuming") {
  shell("ln -s loop loop");
  CHECK(
      contains(run("train -o out.tflite --checkpoint loop --resume " + mlp + "--lr 0.001").err, "cannot write 'loop'"));
}

TEST_CASE_METHOD(Training, "a checkpoint of another run is refused with what differs") {
  const std::string resume = "train -o out.tflite --checkpoint run.ckpt --resume ";
  text(resume + mlp + "--lr 0.001");
  const std::string saved = read("run.ckpt");
  write("other.tflite", read("out.tflite"));
  write_npy("other.npy", random_array({samples, 4}, 9));
  const std::vector<std::pair<std::string, std::string>> cases = {
      {mlp + "--lr 0.5", "--lr was 0.001 and is now 0.5"},
      {mlp + "--seed 1", "--seed"},
      {mlp + "--epochs 2", "--epochs"},
      {mlp + "--train-last 1", "selection"},
      {"mlp.tflite --input other.npy --target mlp_y.npy", "training data"},
      {"other.tflite --input mlp_x.npy --target mlp_y.npy", "another model"}};
  for (const auto& [arguments, cause] : cases) {
    const Outcome outcome = run(resume + arguments);
    CAPTURE(arguments, outcome.err);
    CHECK(outcome.status == 1);
    CHECK(contains(outcome.err, cause));
  }
  CHECK((read("run.ckpt") == saved));
}

TEST_CASE_METHOD(Training, "a damaged checkpoint is an error, and is left alone") {
  train(mlp + "--checkpoint run.ckpt");
  const std::string saved = read("run.ckpt");
  for (std::size_t at = 0; at < saved.size(); at += at < 20 ? 5 : saved.size() / 7) {
    std::string flipped = saved;
    flipped[at] ^= 1;
    for (const std::string& damaged : {flipped, saved.substr(0, at)}) {
      CAPTURE(at, damaged.size());
      write("run.ckpt", damaged);
      const Outcome outcome = run("train -o out.tflite --checkpoint run.ckpt --resume --json" + mlp);
      CHECK(Document(outcome.out).text("/error/code") == "bad-checkpoint");
      CHECK((read("run.ckpt") == damaged));
    }
  }
}

TEST_CASE_METHOD(Training, "a version 1 checkpoint resumes") {
  const std::string base = mlp + "--batch-size 8 --lr 0.01 --keep-best --epochs 4";
  const Floats whole = trained_weights(base);
  CHECK(contains(run("train -o out.tflite --checkpoint mlp_v1.ckpt --resume" + base).err, "after step 6"));
  CHECK(largest_difference(weights("out.tflite"), whole) < rounding);
}

TEST_CASE_METHOD(Training, "divergence, a size limit and a closed stdout leave earlier files as they were") {
  write("out.tflite", "earlier");
  const std::set<std::string> before = files();
  const std::string command = "circlet train -q -o out.tflite" + mlp;
  for (const std::string& script :
       {command + "--optimizer sgd --lr 1e30", "ulimit -f 1; " + command,
        "ulimit -f 1; " + command + "--checkpoint run.ckpt", command + ">&-", command + ">/dev/full"}) {
    CAPTURE(script);
    CHECK(shell(script).status == 1);
    CHECK(read("out.tflite") == "earlier");
    CHECK(files() == before);
  }
}

}  // namespace circlet::end_to_end
