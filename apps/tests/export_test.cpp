#include <cstring>
#include <filesystem>

#include "catch.h"
#include "data/files/npy_header.h"
#include "data_sets.h"
#include "format/flatbuffer/model_file.h"
#include "format/metadata/metadata.h"
#include "format/metadata/stored_metadata.h"
#include "format/zip/zip_files.h"
#include "io/mapped_file.h"

namespace circlet::end_to_end {
namespace {

struct Exports : DataSets {
  const std::string mlp_data = " --input mlp_x.npy --target mlp_y.npy ";

  void save(const std::string& name, const Model& model) const {
    OutputFile file(path(name));
    write_model(model, format_of_path(name), file);
    file.commit();
  }

  void pack(const std::string& manifest) const {
    std::filesystem::create_directories(path("package/metadata"));
    write("package/net.tflite", read("mlp.tflite"));
    write("package/metadata/MANIFEST", manifest);
  }

  void save_with_settings(const std::string& name, const Bytes& settings) const {
    Model model = read_model(path("mlp.tflite"));
    set_metadata(model, training_entry, settings);
    save(name, model);
  }

  StoredTraining settings_in(const std::string& name) const {
    const Model model = read_model(path(name));
    const Metadata* entry = find_metadata(model, training_entry);
    REQUIRE(entry != nullptr);
    return std::get<StoredTraining>(decode_metadata(model, *entry));
  }

  Floats trained_weights(const std::string& arguments) const {
    text("train " + arguments + mlp_data + "-o trained.circle");
    return weights("trained.circle");
  }

  std::vector<std::string> arrays_in(const std::string& name) const {
    std::vector<std::string> names;
    for (const ZipListing::File& file : list_zip(map_file(path(name))).files) names.push_back(file.name);
    return names;
  }

  void check_refused(const std::string& arguments, int status, const std::string& cause) const {
    const std::set<std::string> before = files();
    const Outcome outcome = run(arguments);
    CAPTURE(arguments, cause, outcome.err);
    CHECK(outcome.status == status);
    CHECK(contains(outcome.err, cause));
    CHECK(files() == before);
  }
};

// What a .npy file of these values holds.
template <class T>
std::string npy_file_of(TensorType type, const Shape& shape, const std::vector<T>& values) {
  return npy_header(type, shape).append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

}  // namespace

TEST_CASE_METHOD(Exports, "an nnpackage stands for its model in every command") {
  pack("\xEF\xBB\xBF{\r\n\"major-version\": \"1\", \"models\": [\"net.tflite\"]}");
  CHECK(json("inspect package/").text("/parameters") == json("inspect mlp.tflite").text("/parameters"));
  CHECK(json("validate package").text("/files/0/path") == "package");
  CHECK(text("plan-memory package --json") == text("plan-memory mlp.tflite --json"));
  CHECK(text("eval package" + mlp_data) == text("eval" + mlp));
  CHECK(trained_weights("package") == trained_weights("mlp.tflite"));
  for (const std::string model : {"package", "mlp.tflite"}) {
    text(fmt::format("export {0} -o {0}.circle", model));
    text(fmt::format("predict {0} --input mlp_x.npy -o {0}.npy", model));
  }
  CHECK(read("package.circle") == read("mlp.tflite.circle"));
  CHECK(read("package.npy") == read("mlp.tflite.npy"));
}

TEST_CASE_METHOD(Exports, "a folder that is no nnpackage with one model is refused with the cause") {
  check_refused("inspect .", 1, "no metadata/MANIFEST");
  const std::pair<std::string, std::string> cases[] = {{"", "not JSON"},
                                                       {"[]", "lists no model"},
                                                       {R"({"models": [3]})", "found a JSON number"},
                                                       {R"({"models": ["gone.circle"]})", "package/gone.circle"},
                                                       {std::string(2 << 20, ' '), "at most"},
                                                       {R"({"models": ["net.tflite", "b.circle"]})", "found 2"}};
  for (const auto& [manifest, cause] : cases) {
    pack(manifest);
    check_refused("inspect package", 1, cause);
    CHECK(run("validate package").status == 1);
  }
  const Document both(run("validate package --json").out);
  CHECK(both.text("/files/0/ok") == "false");
  CHECK(both.text("/files/1/ok") == "true");
}

TEST_CASE_METHOD(Exports, "circle+ settings train as their flags do, and flags win") {
  const std::string rest = " --loss mse --reduction sum --epochs 2 --batch-size 8 ";
  for (const std::string& flags : {rest + "--optimizer sgd", rest + "--beta1 0.8 --beta2 0.9 --epsilon 1e-3"}) {
    text("export mlp.tflite --circle-plus --lr 0.01 --train-last 1 -o plus.circle" + flags);
    CHECK(trained_weights("plus.circle") == trained_weights("mlp.tflite --lr 0.01 --train-last 1" + flags));
    CHECK(trained_weights("plus.circle --lr 0.001 --train *") == trained_weights("mlp.tflite --lr 0.001" + flags));
  }
  CHECK(contains(run("plan-memory plus.circle").err, "--batch-size 8"));
  text("export cnn.tflite --circle-plus --optimizer sgd --loss mse -o cnn.circle");
  CHECK(json("eval cnn.circle --input cnn_x.npy --target cnn_y.npy").number("/loss") ==
        json("eval --loss mse" + cnn).number("/loss"));
  CHECK_FALSE(json("inspect plus.circle --backward").has("/backward/1/operator"));
  CHECK(json("inspect mlp.tflite --backward").has("/backward/1/operator"));
}

TEST_CASE_METHOD(Exports, "circle+ lists a tail of the operators, and keeps what no flag replaces") {
  text("export cnn.tflite --circle-plus --train-last 1 --lr 0.5 -o plus.circle");
  text("export plus.circle --circle-plus --epochs 9 -o plus.circle");
  const StoredTraining stored = settings_in("plus.circle");
  CHECK(stored.trainable_operators == std::vector<Index>{5, 6});
  CHECK(stored.loss == "cross_entropy");
  CHECK(stored.learning_rate == 0.5F);
  CHECK(stored.epochs == 9);
  CHECK(contains(run("export cnn.tflite --circle-plus --freeze 5 -o plus.circle").err, "onert refuses"));

  save_with_settings("sparse.circle",
                     encode_training({.optimizer = "sgd", .loss = "sparse_cross_entropy", .reduction = "mean"}));
  text("export sparse.circle --circle-plus --epochs 9 -o plus.circle");
  CHECK(settings_in("plus.circle").loss == "sparse_cross_entropy");
}

TEST_CASE_METHOD(Exports, "zeros in circle+ settings mean defaults, and nonsense needs a flag") {
  StoredTraining stored{.optimizer = "adam", .loss = "mse", .reduction = "mean"};
  save_with_settings("plus.circle", encode_training(stored));
  CHECK(trained_weights("plus.circle") == trained_weights("mlp.tflite --lr 0.001 --loss mse --epsilon 1e-7"));

  stored.learning_rate = -1.0F;
  stored.trainable_operators = {3};
  save_with_settings("plus.circle", encode_training(stored));
  check_refused("plan-memory plus.circle", 1, "--lr is -1");
  check_refused("plan-memory plus.circle --lr 1", 1, "an operator below 3");
  CHECK(run("plan-memory plus.circle --lr 1 --train 0").status == 0);
  CHECK(run("plan-memory plus.circle --mode inference").status == 0);

  save_with_settings("plus.circle", encode_training(stored).slice(0, 12));
  CHECK(contains(run("plan-memory plus.circle").err, "settings are ignored"));
}

TEST_CASE_METHOD(Exports, "what circle+ cannot hold is refused") {
  const std::string plus = "export cnn.tflite --circle-plus -o plus.circle ";
  check_refused(plus + "--optimizer adamw", 1, "adamw");
  check_refused(plus + "--loss huber", 1, "--loss");
  check_refused(plus + "--train 5=bias", 1, "whole operators");
  check_refused(plus + "--freeze *", 1, "train");
  check_refused(plus + "--beta1 0", 1, "--beta1");
  check_refused(plus + "--momentum 0.9", 2, "--momentum");
  check_refused("export cnn.tflite --lr 0.1 -o plus.circle", 2, "add --circle-plus");
  check_refused("export cnn.tflite --circle-plus -o weights.npz", 2, "--circle-plus");
}

TEST_CASE_METHOD(Exports, "circlet's checkpoint gives the trained model, and fits no other") {
  text("train" + mlp + "--checkpoint run.ckpt -o trained.tflite");
  text("export mlp.tflite --checkpoint run.ckpt -o applied.tflite");
  CHECK(read("applied.tflite") == read("trained.tflite"));
  text("export mlp.tflite --checkpoint run.ckpt -o applied.npz");
  text("export trained.tflite -o trained.npz");
  CHECK(read("applied.npz") == read("trained.npz"));

  check_refused("export cnn.tflite --checkpoint run.ckpt -o out.circle", 1, "model");
  check_refused("export trained.tflite --checkpoint run.ckpt -o out.circle", 1, "model");
  check_refused("export mlp.tflite --checkpoint mlp_x.npy -o out.circle", 1, "expected a checkpoint");
  write("run.npz", read("run.ckpt"));
  check_refused("export mlp.tflite --checkpoint run.npz -o run.npz", 2, "overwrite");
}

TEST_CASE_METHOD(Exports, "an .npz has each constant under a safe name of its own") {
  Model model = read_model(path("mlp.tflite"));
  std::vector<Tensor>& tensors = model.subgraphs[0].tensors;
  tensors[1].name = tensors[2].name = "dense/kernel";
  tensors[3].name = "../up";
  const std::vector<std::int8_t> codes{1, -2, 3, -4};
  tensors[4] = {.type = TensorType::Int8,
                .shape = {2, 2},
                .buffer = tensors[4].buffer,
                .quantization = Quantization{.scale = {0.5, 2}, .zero_point = {0, 0}}};
  model.buffers[tensors[4].buffer].data = Bytes(codes);
  save("named.tflite", model);

  CHECK(json("export named.tflite -o weights.NPZ").number("/arrays") == 6);
  CHECK(arrays_in("weights.NPZ") == std::vector<std::string>{"dense/kernel.npy", "dense/kernel#2.npy", "_./up.npy",
                                                             "tensor_4.npy", "tensor_4.scale.npy",
                                                             "tensor_4.zero_point.npy"});
  const std::string archive = read("weights.NPZ");
  const Floats last_layer = weights("mlp.tflite", 2);
  CHECK(contains(archive, npy_file_of(TensorType::Float32, {2, 16}, Floats(last_layer.begin(), last_layer.end() - 2))));
  CHECK(contains(archive, npy_file_of(TensorType::Int8, {2, 2}, codes)));
  CHECK(contains(archive, npy_file_of(TensorType::Float32, {2, 1}, Floats{0.5, 2})));
}

TEST_CASE_METHOD(Exports, "class names are written a line each, as they are") {
  write("labels.txt", "earlier");
  check_refused("export cnn.tflite -o labels.txt", 1, "found none");
  CHECK(read("labels.txt") == "earlier");

  Model model = read_model(path("cnn.tflite"));
  store_class_names(model, {"cat", "=1+1", "a, \"b\"", "猫"},
                    [](const Diagnostic& warning) { FAIL(warning.message.text()); });
  save("named.tflite", model);
  CHECK(json("export named.tflite -o labels.txt").number("/classes") == 4);
  CHECK(read("labels.txt") == "cat\n=1+1\na, \"b\"\n猫\n");
  check_refused("export named.tflite -o labels.csv", 2, ".npz or .txt");
}

}  // namespace circlet::end_to_end
