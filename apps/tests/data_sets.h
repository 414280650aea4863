// The test models with data for them, and a fixture that trains.
#pragma once

#include <string>

#include "scratch.h"

namespace circlet::end_to_end {

// Each model of testdata/ with the flags for its data.
inline const std::string mlp = " mlp.tflite --input mlp_x.npy --target mlp_y.npy ";
inline const std::string cnn = " cnn.tflite --input cnn_x.npy --target cnn_y.npy ";
inline const std::string fixed_batch = " fixed_batch.tflite --input fixed_x.npy --target fixed_y.npy ";
inline const std::string two_heads =
    " two_heads.tflite --input left.npy --input right.npy --target scores.npy --target value.npy ";

// A scratch folder with that data. The targets follow from the inputs, so there is something to learn.
struct DataSets : Scratch {
  static constexpr Index samples = 22;  // no multiple of a batch size that the tests use

  DataSets() {
    const Npy features = random_array({samples, 4}, 1);
    Npy signs{{samples, 2}};
    for (Index i = 0; i < samples * 2; ++i) signs.values.push_back(features.values[2 * i] > 0 ? 1 : 0);
    write_npy("mlp_x.npy", features);
    write_npy("mlp_y.npy", signs);

    write_classes("cnn_x.npy", "cnn_y.npy", random_array({samples, 8, 8, 3}, 2), 4);
    write_classes("fixed_x.npy", "fixed_y.npy", random_array({samples, 6}, 3), 3);
    write_classes("left.npy", "scores.npy", random_array({samples, 3}, 4), 3);
    const Npy right = random_array({samples, 5}, 5);
    write_npy("right.npy", right);
    write_npy("value.npy", {{samples, 1}, largest_of(right, 2).values});
  }

 private:
  void write_classes(const std::string& input, const std::string& target, const Npy& array, Index classes) const {
    write_npy(input, array);
    write_npy(target, largest_of(array, classes));
  }
};

constexpr double rounding = 2e-5;

struct Training : DataSets {
  Document train(const std::string& arguments) const { return json("train -o out.tflite " + arguments); }
  Floats losses(const std::string& arguments) const { return train(arguments).column("/epochs", "loss"); }

  Floats trained_weights(const std::string& arguments) const {
    train(arguments);
    return weights("out.tflite");
  }

  double difference(const std::string& one, const std::string& other) const {
    return largest_difference(trained_weights(one), trained_weights(other));
  }

  std::string trained_file(const std::string& arguments) const {
    train(arguments);
    return read("out.tflite");
  }
};

}  // namespace circlet::end_to_end
