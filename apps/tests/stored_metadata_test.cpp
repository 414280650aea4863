// What a written model stores of the data that taught it.
#include <filesystem>

#include "catch.h"
#include "data_sets.h"
#include "format/flatbuffer/model_file.h"
#include "io/output_file.h"

namespace circlet::end_to_end {
namespace {

struct StoringMetadata : Training {
  StoringMetadata() {
    Npy raw = random_array({12, 8, 8, 3}, 4);
    write_npy("y.npy", largest_of(raw, 4));
    for (float& value : raw.values) value = (value + 1) / 2;
    write_npy("unit.npy", raw);
    for (float& value : raw.values) value *= 255;
    write_npy("raw.npy", raw);
    write_pictures("photos", {"a", "b", "c", "d"}, 1);
  }

  Floats scores(const std::string& arguments) const {
    text("predict " + arguments + " -o scores.npy");
    return read_npy("scores.npy").values;
  }
  double loss(const std::string& arguments) const { return json("eval " + arguments).number("/loss"); }
};

TEST_CASE_METHOD(StoringMetadata, "stored metadata: arrays teach preprocessing, through every export") {
  train("cnn.tflite --input raw.npy --target y.npy --rescale 1/255 --epochs 1");
  const int hidden = read_model(path("out.tflite")).subgraphs[0].operators[0].outputs[0];
  text("export out.tflite --quantize int8 --input raw.npy -o int8.tflite");
  text("export int8.tflite --dequantize -o float.tflite");
  text("export out.tflite -o cut.tflite --output " + std::to_string(hidden));
  for (const std::string model : {"out.tflite", "int8.tflite", "float.tflite", "cut.tflite"}) {
    CAPTURE(model);
    CHECK(largest_difference(scores(model + " --input raw.npy"), scores(model + " --input unit.npy --rescale 1")) <
          0.01);
    CHECK(scores(model + " --data photos") == scores(model + " --data photos --rescale 1/255"));
    const Outcome twice = run("predict " + model + " --input unit.npy");
    CHECK(twice.status == 1);
    CHECK((contains(twice.err, "Give the raw data") && contains(twice.err, "--rescale 1")));
  }
  CHECK(largest_difference(scores("int8.tflite --input raw.npy"), scores("out.tflite --input raw.npy")) < 0.03);
}

TEST_CASE_METHOD(StoringMetadata, "stored metadata: new preprocessing leaves no stale one") {
  text("train cnn.tflite --data photos --rescale 1/255 --epochs 1 -o pictures.tflite");
  CHECK(scores("pictures.tflite --input unit.npy") == scores("pictures.tflite --input unit.npy --rescale 1"));
  text("train pictures.tflite --input raw.npy --target y.npy --rescale 1/127.5,-1 --epochs 1 -o arrays.tflite");
  CHECK(scores("arrays.tflite --data photos") == scores("arrays.tflite --data photos --rescale 1/127.5,-1"));
  train("arrays.tflite --data photos --rescale 1/255 --epochs 1");
  CHECK(scores("out.tflite --input unit.npy") == scores("out.tflite --input unit.npy --rescale 1"));
}

TEST_CASE_METHOD(StoringMetadata,
                 "stored metadata: an 8-bit input takes plain pixels, with its preprocessing folded in") {
  text("export cnn_int8.tflite --dequantize -o unfolded.tflite");
  for (const std::string steps : {" --rescale 1/510", " --rescale 1/400,0.3", " --mean -9,50,120 --std 400,300,500"}) {
    CAPTURE(steps);
    const double trained = train("cnn_int8.tflite --data photos --epochs 1 --lr 1e-9 --checkpoint run.ckpt" + steps)
                               .number("/written/loss");
    CHECK(loss("out.tflite --data photos") == Approx(trained).margin(0.01));
    CHECK(loss("out.tflite --data photos" + steps) == Approx(trained).margin(0.01));
    text("export out.tflite --dequantize -o float.tflite");
    CHECK(loss("float.tflite --data photos") == Approx(loss("unfolded.tflite --data photos" + steps)).margin(0.01));
    text("export cnn_int8.tflite --checkpoint run.ckpt -o again.tflite");
    CHECK((read("again.tflite") == read("out.tflite")));
    std::filesystem::remove(path("run.ckpt"));

    Model bare = read_model(path("out.tflite"));
    bare.metadata.clear();
    OutputFile file(path("bare.tflite"));
    write_model(bare, Format::Tflite, file);
    file.commit();
    CHECK(loss("bare.tflite --data photos") == loss("out.tflite --data photos"));
  }
}

TEST_CASE_METHOD(StoringMetadata, "stored metadata: pixels that a quantized input cannot hold are refused") {
  const Outcome outcome = run("predict cnn_int8.tflite --input raw.npy");
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "--rescale"));
}

}  // namespace
}  // namespace circlet::end_to_end
