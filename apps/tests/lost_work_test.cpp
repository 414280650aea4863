#include <fmt/core.h>

#include <csignal>

#include "catch.h"
#include "data_sets.h"
#include "manual.h"

namespace circlet::end_to_end {
namespace {

struct LostWork : Training {
  const std::string long_job = "circlet train --batch-size 1 --epochs 80 --threads 1 --checkpoint run.ckpt" + mlp;

  // Runs `meanwhile` while `job`, which is $!, is held up: its log outgrows the pipe.
  Outcome during(const std::string& job, const std::string& meanwhile) const {
    return shell(fmt::format(R"(mkfifo log; {} --log log &
        exec 3<log; for _ in $(seq 60); do read -r -u 3; done
        {}
        cat <&3 >rest; wait $!)",
                             job, meanwhile));
  }
};

}  // namespace

TEST_CASE_METHOD(LostWork, "lost work: a fresh run keeps the checkpoints of other runs") {
  train(mlp + "--checkpoint run.ckpt --epochs 4");
  const std::string first = read("run.ckpt");
  train(mlp + "--checkpoint run.ckpt --epochs 1 --lr 0.5");
  const std::string second = read("run.ckpt");
  for (int repeat = 0; repeat < 2; ++repeat) train(cnn + "--checkpoint run.ckpt --epochs 2");
  CHECK((read("run.ckpt.1") == first));
  CHECK((read("run.ckpt.2") == second));
  CHECK(!files().contains("run.ckpt.3"));
  CHECK(!files().contains(".run.ckpt.lock"));
}

TEST_CASE_METHOD(LostWork, "lost work: a repeat that is stopped early keeps the checkpoint that was further") {
  REQUIRE(shell(long_job + "-o out.tflite").status == 0);
  const std::string whole = read("run.ckpt");
  CHECK(during(long_job + "-o out.tflite", "kill $!").status == 128 + SIGTERM);
  CHECK((read("run.ckpt.1") == whole));
}

TEST_CASE_METHOD(LostWork, "lost work: a checkpoint replaces no other kind of file") {
  write("notes.csv", "mine");
  CHECK(run("train -o out.tflite --checkpoint notes.csv" + mlp).status == 1);
  CHECK(read("notes.csv") == "mine");
}

TEST_CASE_METHOD(LostWork, "lost work: two runs do not share a checkpoint") {
  const std::string second = "ln -s run.ckpt link; " + long_job + "--checkpoint link --resume -o second.tflite";
  const Outcome outcome = during(long_job + "-o out.tflite", second);
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.err, "in use by another run"));
  CHECK(!files().contains("second.tflite"));
}

TEST_CASE_METHOD(LostWork, "lost work: repeated signals still save") {
  const Outcome outcome = during(long_job + "-o out.tflite", "for _ in 1 2 3; do kill $!; sleep 0.01; done");
  CHECK(outcome.status == 128 + SIGTERM);
  CHECK(contains(outcome.err, "which is saved in"));
}

TEST_CASE_METHOD(LostWork, "lost work: a model that is overwritten during a run ends it, and a touched one does not") {
  const std::string model = read("mlp.tflite");
  const auto [meanwhile, status] = GENERATE(table<std::string, int>(
      {{"touch mlp.tflite", 0}, {"mv zeros mlp.tflite", 0}, {"cat zeros 1<>mlp.tflite", 1}, {": >mlp.tflite", 1}}));
  CAPTURE(meanwhile);
  write("zeros", std::string(model.size(), '\0'));
  CHECK(during(long_job + "--train-last 1 -o out.tflite", meanwhile).status == status);
  CHECK(files().contains("out.tflite") == (status == 0));
}

TEST_CASE_METHOD(LostWork, "lost work: no command writes over what it reads") {
  write_pictures("pictures", {"a", "b"}, 2);
  write("job.txt", "threads = 1");
  REQUIRE(shell(R"sh(ln -s mlp_x.npy x.tflite; ln -s out.tflite dangling; ln -s job.txt job.tflite
      picture=$(find pictures/a -type f | head -1); ln "$picture" hard.csv; ln -s "$picture" soft.tflite)sh")
              .status == 0);
  const std::string pictures = " cnn.tflite --data pictures ";
  for (const std::string& arguments :
       {"train -o x.tflite" + mlp, "train -o job.tflite --config job.txt" + mlp,
        "train -o out.tflite --log dangling" + mlp, "train -o ./mlp.tflite --checkpoint run.ckpt --resume" + mlp,
        "train -o soft.tflite" + pictures, "train -o out.tflite --log hard.csv" + pictures,
        "train -o out.tflite --report pictures/a/new.png" + pictures, "predict -o hard.csv" + pictures,
        "export --quantize int8 -o soft.tflite" + pictures,
        std::string("export mlp.tflite --config job.txt -o job.txt")}) {
    const Outcome outcome = run(arguments);
    CAPTURE(arguments, outcome.err);
    CHECK(outcome.status == 2);
    CHECK(contains(outcome.err, "would overwrite"));
  }
  CHECK(run("predict -o pictures/results.csv" + pictures).status == 0);
  CHECK(run("train -o mlp.tflite" + mlp).status == 0);
}

TEST_CASE_METHOD(LostWork, "lost work: a rename that fails is not reported as written, and undoes the others") {
  write("out.tflite", "earlier");
  const Outcome outcome = during(long_job + "-o out.tflite --report page.html", "mkdir page.html");
  CHECK(outcome.status == 1);
  CHECK(!contains(outcome.out, "Wrote"));
  CHECK(read("out.tflite") == "earlier");
  for (const std::string& name : files()) CHECK(!name.starts_with(".circlet"));
}

TEST_CASE_METHOD(LostWork, "lost work: a mount point is refused before training") {
  write("out.tflite", "earlier");
  const std::string mounted = "unshare -rm sh -c 'mount --bind out.tflite out.tflite && {}'";
  if (shell(fmt::format(fmt::runtime(mounted), "true")).status != 0) {
    WARN("not run, since this machine allows no private mount");
    return;
  }
  const Outcome outcome = shell(fmt::format(fmt::runtime(mounted), "circlet train -o out.tflite" + mlp));
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "mount point"));
  CHECK(!contains(outcome.err, "Epoch"));
}

TEST_CASE_METHOD(LostWork, "lost work: resuming notices the loss of a later output") {
  const std::string job = "train -o out.tflite --checkpoint run.ckpt --resume" + two_heads;
  text(job);
  CHECK(contains(run(job + "--loss mae").err, "the loss of the outputs after the first was mse and is now mae"));
}

TEST_CASE_METHOD(LostWork, "lost work: a run of many epochs ends with all of them saved") {
  const std::string job = mlp + "--epochs 300 --keep-best --checkpoint run.ckpt --resume";
  const std::string whole = trained_file(job);
  const Outcome again = run("train -o out.tflite" + job);
  CHECK(contains(again.err, "after step 300"));
  CHECK((read("out.tflite") == whole));
}

TEST_CASE_METHOD(LostWork, "lost work: the Slurm script saves, and then queues the job again") {
  std::string script = fenced_blocks("docs/guides/batch-jobs.md", "bash").at(0);
  const std::string job = "model.tflite --data data.npz --epochs 10";
  write("job.sh", script.replace(script.find(job), job.size(), mlp + "--epochs 1000000"));
  shell(R"(scontrol() { echo "$@" >queued; }; export -f scontrol
      SLURM_JOB_ID=7 bash job.sh 2>job.err &
      until [ -s run.ckpt ] || ! kill -0 $!; do sleep 0.01; done
      kill -USR1 $!; wait $!)");
  CHECK(contains(read("job.err"), "which is saved in"));
  CHECK(read("queued") == "requeue 7\n");
}

}  // namespace circlet::end_to_end
