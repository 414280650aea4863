#include "manual_files.h"

#include <zlib.h>

#include <filesystem>

#include "../../libcore/tests/support/bundle_builder.h"
#include "../../libcore/tests/support/wav_file.h"
#include "format/flatbuffer/model_file.h"
#include "format/one/onert_slots.h"
#include "manual.h"

namespace circlet::end_to_end {
namespace {

template <class T>
std::string raw_bytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// With the model's own constants, and without Adam's moments. format/one/one_checkpoint.cpp has the layout.
std::string onert_checkpoint_for(const Model& model) {
  const auto slots = onert_slots(model);
  const std::size_t start = 4 * (5 + slots.size());
  std::vector<std::uint32_t> header{429 | 1 << 16, 0, 0, 0, static_cast<std::uint32_t>(slots.size())};
  std::string constants;
  for (const OperatorConstant& slot : slots) {
    header.push_back(start + constants.size());
    const Bytes data = model.data_of(model.subgraphs[0].tensors[slot.tensor]);
    constants.append(reinterpret_cast<const char*>(data.data()), data.size());
  }
  header[1] = header[3] = start + constants.size();
  return raw_bytes(header) + constants + raw_bytes<std::uint32_t>({20, 0});
}

void write_manual_data(const Scratch& folder) {
  const Npy images = random_array({8, 8, 8, 3}, 6), labels = largest_of(images, 4);
  for (const std::string prefix : {"", "val_", "test_"}) {
    folder.write_npy(prefix + "x.npy", images);
    folder.write_npy(prefix + "y.npy", labels);
  }
  folder.write("x.bin", raw_bytes(images.values));
  folder.write("y.bin", raw_bytes(labels.values));
  folder.write_npz("data.npz", {{"x", "x.npy"}, {"y", "y.npy"}});
  folder.write_npy("samples.npy", random_array({16, 28, 28, 1}, 7));

  folder.write("photo.jpg", png_pixel_of_200);  // pictures are told apart by content
  for (const char* root : {"pictures", "photos", "test"}) folder.write_pictures(root, {"boot", "sandal", "sneaker"}, 3);
  for (const std::string root : {"labelled", "held-out"}) {
    folder.write_labelled_boxes(root, 3);
    folder.write(root + "/classes.txt", "bolt\nnut\n");
  }
  folder.write_pictures("new_pictures", {"bird"}, 3);
  double hertz = 200;
  for (const std::string name : {"words/left", "words/right", "backgrounds"}) {
    std::filesystem::create_directories(folder.path(name));
    for (const char* file : {"/a.wav", "/b.wav"})
      folder.write(name + file, test::wav_file(test::sine_wave(hertz += 300, 1600)));
  }
  folder.write("clip.wav", folder.read("words/left/a.wav"));
  folder.write("buffers.csv", "id,lower,upper,size\na,0,2,64\nb,1,3,32\nc,2,4,64\n");
  folder.write("job.toml", fenced_blocks("docs/config.md", "toml").at(0));
}

// As IDX files. Whether they are gzipped is told by content.
void write_manual_fashion(const Scratch& folder) {
  using namespace std::string_literals;
  constexpr std::size_t count = 20;
  std::filesystem::create_directory(folder.path("fashion-mnist"));
  folder.write("fashion-mnist/train-images-idx3-ubyte.gz",
               "\0\0\x08\3\0\0\0\x14\0\0\0\x1c\0\0\0\x1c"s + std::string(count * 28 * 28, 'x'));
  folder.write("fashion-mnist/train-labels-idx1-ubyte.gz", "\0\0\x08\1\0\0\0\x14"s + std::string(count, '\2'));
  std::filesystem::create_directory(folder.path("testdata"));
  folder.write("testdata/fashion.tflite", folder.read("fashion.tflite"));
}

void write_manual_logs(const Scratch& folder) {
  for (const std::string motion : {"idle", "walk"}) {
    std::filesystem::create_directories(folder.path("motions/" + motion));
    for (int log = 1; log <= 5; ++log) {
      std::string text = "time,ax,ay,az\n";
      for (int row = 0; row < 16; ++row)
        text += fmt::format("{},{},{},{}\n", row, row % 3, log, motion == "walk" ? row : -1);
      folder.write(fmt::format("motions/{}/00{}.csv", motion, log), text);
    }
  }
  folder.write("motion.tflite", folder.read("fixed_batch.tflite"));
}

void write_manual_models(const Scratch& folder) {
  std::filesystem::create_directory(folder.path("models"));
  for (const char* name :
       {"model.tflite", "classifier.tflite", "resnet8.tflite", "mobilenet_v2.tflite", "models/model.tflite"}) {
    folder.write(name, folder.read("cnn.tflite"));
  }
  folder.write("int8.tflite", folder.read("cnn_int8.tflite"));
  folder.text("new --data words --features micro-speech -o keywords.tflite");
  folder.text("export model.tflite -o model.circle");
  folder.text("train model.tflite --data pictures --epochs 1 --checkpoint run.ckpt -o tuned.tflite");
  folder.text("export tuned.tflite -o tuned.circle");
  folder.text("train fashion.tflite --data pictures --lr 0.001 --epochs 1 --new-head -o mine.tflite");
  folder.write("onert.ckpt", onert_checkpoint_for(read_model(folder.path("model.circle"))));
}

// A size, and then a zlib stream.
std::string packed_tokenizer(const std::string& json) {
  uLongf size = compressBound(json.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(json.data()), json.size());
  return raw_bytes<std::uint64_t>({json.size()}) + packed.substr(0, size);
}

void write_manual_text(const Scratch& folder) {
  const auto field = [](int number, const std::string& bytes) {
    return std::string{static_cast<char>(number << 3 | 2), static_cast<char>(bytes.size())} + bytes;
  };
  const std::string stop_token = field(2, field(2, "<|im_end|>"));
  const std::string chat_template = field(7, "{% for turn in messages %}{{ turn.content + eos_token }}{% endfor %}");
  folder.write("model.litertlm",
               test::bundle_of({{5, stop_token + chat_template},
                                {6, packed_tokenizer(folder.read("decoder_tokenizer/tokenizer.json"))},
                                {3, folder.read("decoder.tflite"), "tf_lite_prefill_decode"}}));
  std::filesystem::copy(folder.path("decoder_tokenizer"), folder.path("tokenizer"));
  std::string chats;
  for (int number = 0; number < 6; ++number) {
    chats += fmt::format(
        R"({{"messages": [{{"role": "user", "content": "{}+1"}}, {{"role": "assistant", "content": "{}"}}]}})"
        "\n",
        number, number + 1);
  }
  folder.write("chats.jsonl", chats);
  folder.write("texts.jsonl", R"({"text": "The quick brown fox."})");
}

}  // namespace

ManualFiles::ManualFiles() {
  write_manual_data(*this);
  write_manual_fashion(*this);
  write_manual_logs(*this);
  write_manual_text(*this);
  write_manual_models(*this);
}

}  // namespace circlet::end_to_end
