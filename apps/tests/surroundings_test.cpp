#include <fmt/core.h>

#include "catch.h"
#include "data_sets.h"

namespace circlet::end_to_end {

TEST_CASE_METHOD(Training, "surroundings: a memory limit without room for OpenBLAS changes only the rounding") {
  if (shell("ulimit -v 150000; circlet --version").status != 0) {
    WARN("not run, since a sanitizer needs more address space");
    return;
  }
  const std::string job = cnn + "--threads 1 --optimizer sgd --epochs 1";
  const Floats unlimited = trained_weights(job);
  for (const char* limit : {"-d 100000", "-v 150000"}) {
    CAPTURE(limit);
    REQUIRE(shell(fmt::format("ulimit -t 20 {}; circlet train -o limited.tflite {}", limit, job)).status == 0);
    CHECK(largest_difference(weights("limited.tflite"), unlimited) < rounding);
  }
}

TEST_CASE_METHOD(Training, "surroundings: arrays can go to a pipe") {
  for (const auto& [command, extension] :
       {std::pair{"predict mlp.tflite --input mlp_x.npy", "npy"}, {"export mlp.tflite", "npz"}}) {
    CAPTURE(command);
    text(fmt::format("{} -o file.{}", command, extension));
    CHECK(shell(fmt::format("mkfifo pipe.{1}; circlet {0} -o pipe.{1} & cmp pipe.{1} file.{1} && wait $!", command,
                            extension))
              .status == 0);
  }
  CHECK(shell("ln -s /dev/stdout out.npy; circlet predict mlp.tflite --input mlp_x.npy -o out.npy | cmp - file.npy")
            .status == 0);
}

TEST_CASE_METHOD(Training, "surroundings: pages show no absolute path") {
  text(fmt::format("train {} --input {} --target {} --checkpoint {} -o {} --report page.html", path("mlp.tflite"),
                   path("mlp_x.npy"), path("mlp_y.npy"), path("run.ckpt"), path("out.tflite")));
  for (const std::string& page : {read("page.html"), text("inspect --format html " + path("mlp.tflite")),
                                  text("plan-memory --format html " + path("mlp.tflite"))}) {
    CHECK(contains(page, "mlp.tflite"));
    CHECK(!contains(page, path("")));
  }
}

TEST_CASE_METHOD(Training, "surroundings: deep TOML is refused, and dots in its text and numbers are not") {
  const auto repeated = [](const std::string& piece, int count = 50000) {
    std::string all;
    for (int i = 0; i < count; ++i) all += piece;
    return all;
  };
  const std::string key = repeated("a.") + "b";
  for (const std::string& toml :
       {key + " = 1", "[" + key + "]", "[[" + key + "]]", repeated("'a,'.") + "b = 1", "x = " + repeated("["),
        "x = " + repeated("{a="), R"(x = {a = """b"""", )" + key + " = 1}",
        "x = " + repeated("{a.a.a.a.a.a.a.a=", 250) + "1" + repeated("}", 250)}) {
    CAPTURE(toml.substr(0, 30));
    write("deep.toml", toml);
    CHECK(run("eval --config deep.toml" + mlp).status == 2);
  }
  const std::string dots = repeated("./", 20);
  write("job.toml",
        fmt::format("# {0}\ninput = '{0}mlp_x.npy'\ntarget = \"{0}mlp_y.npy\"\nmean = [0.1, 0.2, 0.3, 0.4]", dots));
  CHECK(run("eval mlp.tflite --config job.toml").status == 0);
}

}  // namespace circlet::end_to_end
