// export -o NAME.cc.
#include "catch.h"
#include "scratch.h"

namespace circlet::end_to_end {

TEST_CASE_METHOD(Scratch, "a .cc file holds the tflite file, and its header registers each operator once") {
  text("export two_heads.tflite -o source.circle");
  text("export source.circle --offline-plan -o expected.tflite");
  const Document report = json("export source.circle --offline-plan -o 2-heads.cc");
  CHECK(report.text("/tflite_micro/prefix") == "model_2_heads");

  // In place of TFLite Micro's own.
  REQUIRE(shell("mkdir -p tensorflow/lite/micro").status == 0);
  write("tensorflow/lite/micro/micro_mutable_op_resolver.h", R"(
    enum TfLiteStatus { kTfLiteOk, kTfLiteError };
    namespace tflite {
    template <unsigned int Room>
    struct MicroMutableOpResolver {
      unsigned int room = Room, added = 0;
      TfLiteStatus add(unsigned int bit) { added += bit; return room-- > 0 ? kTfLiteOk : kTfLiteError; }
      TfLiteStatus AddConcatenation() { return add(1); }
      TfLiteStatus AddFullyConnected() { return add(2); }
      TfLiteStatus AddSoftmax() { return add(4); }
    };
    })");
  write("main.cc", R"(
    #include <stdio.h>
    #include "2-heads.h"
    int main() {
      model_2_heads_resolver resolver;
      if (model_2_heads_add_operators(resolver) != kTfLiteOk || resolver.added != 7 || resolver.room != 0) return 1;
      fwrite(model_2_heads_data, 1, MODEL_2_HEADS_DATA_BYTES, stdout);
      return reinterpret_cast<size_t>(model_2_heads_data) % 16 != 0;
    })");
  const Outcome outcome = shell("c++ -std=c++11 -pedantic -Wall -Wextra -Werror -I. main.cc 2-heads.cc && ./a.out");
  INFO(outcome.err);
  CHECK(outcome.status == 0);
  CHECK(outcome.out == read("expected.tflite"));
}

TEST_CASE_METHOD(Scratch, "a .cc file leaves out the class means of a new head") {
  write_pictures("pets", {"cat", "dog"}, 2);
  text("train cnn.tflite --data pets --new-head --lr 0.001 --epochs 1 -o pets.tflite");
  REQUIRE(contains(read("pets.tflite"), "CIRCLET_CLASS_MEANS"));
  const auto whole = static_cast<double>(read("pets.tflite").size());
  CHECK(json("export pets.tflite -o net.cc").number("/tflite_micro/bytes") < whole);
}

TEST_CASE_METHOD(Scratch, "a .cc file and its header are written together or not at all") {
  REQUIRE(shell("mkdir net.h").status == 0);
  const auto before = files();
  CHECK(run("export mlp.tflite -o net.cc").status == 1);
  CHECK(files() == before);
}

}  // namespace circlet::end_to_end
