// What predict and eval say about classes.
#include <algorithm>
#include <functional>

#include "catch.h"
#include "commands/eval/evaluation_report.h"
#include "data_sets.h"
#include "format/flatbuffer/model_file.h"
#include "format/metadata/stored_metadata.h"
#include "jobs/infer/predict_ranking.h"

namespace circlet::end_to_end {
namespace {

std::string item(const std::string& array, Index index) { return array + "/" + std::to_string(index); }

struct Results : DataSets {
  // Writes named.tflite.
  void name_classes(const std::string& model_name, const std::vector<std::string>& names) const {
    Model model = read_model(path(model_name));
    store_class_names(model, names, [](const Diagnostic& warning) { FAIL(warning.message.text()); });
    OutputFile file(path("named.tflite"));
    write_model(model, Format::Tflite, file);
    file.commit();
  }
};

}  // namespace

TEST_CASE_METHOD(Results, "predict ranks the scores that it writes, with a padded batch and two outputs too") {
  for (const std::string model : {" cnn.tflite --input cnn_x.npy ", " fixed_batch.tflite --input fixed_x.npy ",
                                  " two_heads.tflite --input left.npy --input right.npy "}) {
    INFO(model);
    text("predict -o scores=out.npy" + model);
    const Npy scores = read_npy("out.npy");
    const Document result = json("predict --top 2 --threads 2" + model);
    REQUIRE(result.column("/predictions", "score").size() == 2 * samples);
    for (Index row = 0; row < 2 * samples; ++row) {
      const Floats own = samples_of(scores, row / 2, 1).values;
      Floats sorted = own;
      std::ranges::sort(sorted, std::greater());
      const std::string guess = item("/predictions", row);
      CHECK(result.number(guess + "/sample") == Index{row / 2});
      CHECK(result.number(guess + "/score") == Approx(sorted[row % 2]));
      CHECK(own[std::stoi(result.text(guess + "/class"))] == sorted[row % 2]);
    }
    const std::vector<std::string> lines = split(text("predict" + model), '\n');
    REQUIRE(lines.size() == 1 + samples);
    CHECK(lines[0] == "Sample  Class  Score");
    CHECK(split(lines[1], ' ')[1] == result.text("/predictions/0/class"));
  }
}

TEST_CASE_METHOD(Results, "predict does not pass other outputs off as probabilities") {
  CHECK(contains(run("predict mlp.tflite --input mlp_x.npy").err, "no probability"));

  text("predict two_heads.tflite --input left.npy --input right.npy -o value=out.csv -o value=out.npy");
  const std::vector<std::string> rows = split(read("out.csv"), '\n');
  CHECK(rows[0] == "file,value");
  CHECK(std::stof(split(rows.back(), ',')[1]) == read_npy("out.npy").values.back());

  const std::string feature_map = json("inspect cnn.tflite").text("/subgraphs/0/operators/0/outputs/0");
  const Outcome outcome = run("predict cnn.tflite --input cnn_x.npy --output " + feature_map);
  CHECK(outcome.status == 2);
  CHECK(contains(outcome.err, "-o OUT.npy writes any output"));
}

TEST_CASE("a single output stands for two classes") {
  const auto data = std::make_shared<Dataset>(DataRequest{}, std::span<const Port>(), std::span<const Port>());
  const auto best = [&](RankedScore kind, float output) {
    Ranking ranking{.data = data, .kind = kind, .guesses = {Guess{}}};
    add_guesses(ranking, 0, std::span<const float>(&output, 1));
    return std::pair(ranking.class_name(ranking.guesses[0].class_index), ranking.guesses[0].score);
  };
  using Best = std::pair<std::string, double>;
  CHECK(best(RankedScore::Probability, 0.75F) == Best("1", 0.75));
  CHECK(best(RankedScore::Probability, 0.125F) == Best("0", 0.875));
  CHECK(best(RankedScore::Probability, 0.5F) == Best("0", 0.5));
  CHECK(best(RankedScore::Raw, -3) == Best("0", 3));
}

TEST_CASE_METHOD(Results, "the training page holds class names as text, and the settings as they were typed") {
  name_classes("cnn.tflite", {"</script><b>", "<!--", "c", "d"});
  text("train named.tflite --input cnn_x.npy --target cnn_y.npy --rescale 1/127.5,-1 -o out.tflite --report out.html");
  const std::string page = read("out.html");
  CHECK(contains(page, R"("\u003c/script>\u003cb>")"));
  CHECK_FALSE(contains(page, "<!--"));
  CHECK(contains(page, "<dd>1/127.5,-1</dd>"));
}

TEST_CASE_METHOD(Results, "class names stay text on the terminal, in JSON and in a spreadsheet") {
  name_classes("cnn.tflite", {"=1+1", "a,\"b\"", "\x1b[2J", "猫"});
  const std::string arguments = "predict named.tflite --input cnn_x.npy --top 9";
  CHECK(contains(text(arguments), R"(\x1b[2J)"));
  CHECK(contains(text(arguments + " --json"), R"("class":"=1+1","class_index":0)"));
  text(arguments + " -o out.csv");
  const std::string csv = read("out.csv");
  CHECK(csv.starts_with("\uFEFFfile,class,score\n"));
  CHECK(split(csv, '\n').size() == 1 + 4 * samples);
  for (const char* field : {R"("0","'=1+1",0.)", R"(,"a,""b""",)", R"(,"\x1b[2J",)", R"(,"猫",)"}) {
    CHECK(contains(csv, field));
  }
  CHECK_FALSE(contains(text("eval named.tflite --input cnn_x.npy --target cnn_y.npy"), "\x1b"));
}

TEST_CASE_METHOD(Results, "predict names a picture's file, and scores it as it does the same pixels in an array") {
  write("@photo.png", png_pixel_of_200);
  write_npy("pixels.npy", {{1, 8, 8, 3}, Floats(192, 200)});
  const Document picture = json("predict cnn.tflite --rescale 1/255 --data @photo.png -o out.csv");
  const Document array = json("predict cnn.tflite --rescale 1/255 --input pixels.npy");
  CHECK(picture.text("/predictions/0/file") == "@photo.png");
  CHECK(picture.number("/predictions/0/score") == Approx(array.number("/predictions/0/score")));
  CHECK(read("out.csv").starts_with("file,class,score\n\"'@photo.png\","));
  CHECK(contains(run("predict cnn.tflite").err, "pass --data or --input"));
}

TEST_CASE_METHOD(Results, "a failed predict leaves every file as it was") {
  write("table.csv", "1,2,3,4\n");
  CHECK(contains(run("predict mlp.tflite --data table.csv -o ./table.csv").err, "would overwrite"));
  CHECK(contains(run("predict mlp.tflite --input mlp_x.npy -o values=mlp_x.npy").err, "would overwrite"));

  Npy broken = read_npy("cnn_x.npy");
  std::fill_n(broken.values.begin() + 17 * 192, 192, NAN);
  write_npy("broken.npy", broken);
  const std::set<std::string> before = files();
  const Outcome outcome = run("predict cnn.tflite --input broken.npy -o table.csv -o out.npy");
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "sample 17"));
  CHECK(files() == before);
  CHECK(read("table.csv") == "1,2,3,4\n");
}

TEST_CASE_METHOD(Results, "eval counts by class what predict gives") {
  name_classes("fixed_batch.tflite", {"ant", "bee", "cat"});
  const std::string arguments = " named.tflite --input fixed_x.npy ";
  const Floats guesses = json("predict" + arguments).column("/predictions", "class_index");
  const Floats labels = read_npy("fixed_y.npy").values;
  Index counts[3][3] = {};
  for (Index i = 0; i < samples; ++i) ++counts[std::lround(labels[i])][std::lround(guesses[i])];

  const Document result = json("eval --target fixed_y.npy" + arguments);
  CHECK(result.text("/classes/1/name") == "bee");
  for (int actual = 0; actual < 3; ++actual) {
    for (int guess = 0; guess < 3; ++guess) {
      CHECK(result.number(item(item("/confusion_matrix", actual), guess)) == counts[actual][guess]);
    }
    const auto check_share = [&](const char* key, const Floats& among) {
      const std::string pointer = item("/classes", actual) + key;
      const auto whole = static_cast<double>(std::ranges::count(among, actual));
      CHECK((whole == 0 ? result.text(pointer) == "null" : result.number(pointer) == counts[actual][actual] / whole));
    };
    check_share("/precision", guesses);
    check_share("/recall", labels);
  }
  CHECK(contains(text("eval --target fixed_y.npy" + arguments), "ant  bee  cat\n"));
  const Document labels_at_once = json("eval" + mlp + "--loss binary-cross-entropy");
  CHECK(labels_at_once.has("/classes/1/auc"));
  CHECK_FALSE(labels_at_once.has("/confusion_matrix/0/0"));
  CHECK_FALSE(json("eval" + mlp + "--loss mse").has("/classes/0/name"));
}

TEST_CASE("eval's text stays short with a thousand classes, and leads with the weakest") {
  constexpr Index classes = 1000;
  Evaluation evaluation{.samples = 10 * classes, .confusion = std::vector(classes, std::vector<Index>(classes))};
  for (Index i = 0; i < classes; ++i) {
    const Index wrong = i == 617 ? 9 : 1;
    evaluation.classes.push_back({"kind" + std::to_string(i), 10, i == 618 ? 18 : i == 617 ? 2 : 10, 10 - wrong});
    evaluation.confusion[i][i] = 10 - wrong;
    evaluation.confusion[i][(i + 1) % classes] = wrong;
  }
  const std::vector<std::string> lines = split(app::evaluation_text(evaluation, "cross-entropy", false), '\n');
  REQUIRE(lines.size() == 36);
  CHECK(split(lines[3], ' ') == std::vector<std::string>{"kind617", "50.00%", "10.00%", "16.67%", "10"});
  CHECK(split(lines[26], ' ') == std::vector<std::string>{"kind617", "kind618", "9"});
  CHECK(split(app::evaluation_text(evaluation, "cross-entropy", true), '\n').size() == 6 + 2 * classes);
}

}  // namespace circlet::end_to_end
