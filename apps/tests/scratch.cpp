#include "scratch.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "data/files/npy_header.h"
#include "format/flatbuffer/model_file.h"
#include "format/zip/zip_writer.h"
#include "io/mapped_file.h"

namespace circlet::end_to_end {
namespace {

void require(bool condition, const std::string& complaint) {
  if (!condition) throw std::runtime_error(complaint);
}

void append_floats(Floats& values, const void* bytes, std::size_t size) {
  if (size == 0) return;
  const std::size_t start = values.size();
  values.resize(start + size / sizeof(float));
  std::memcpy(&values[start], bytes, size / sizeof(float) * sizeof(float));
}

Index sample_size(const Npy& array) { return std::ssize(array.values) / array.shape[0]; }

}  // namespace

Npy random_array(const Shape& shape, unsigned seed) {
  std::mt19937 random(seed);
  Floats values(element_count(shape));
  for (float& value : values) value = static_cast<float>(random() % 2001) / 1000 - 1;
  return {shape, values};
}

Npy samples_of(const Npy& array, Index first, Index count) {
  const auto begin = array.values.begin() + first * sample_size(array);
  Npy part{array.shape, Floats(begin, begin + count * sample_size(array))};
  part.shape[0] = count;
  return part;
}

Npy largest_of(const Npy& array, Index classes) {
  Npy labels{{array.shape[0]}};
  for (auto sample = array.values.begin(); sample != array.values.end(); sample += sample_size(array)) {
    labels.values.push_back(std::max_element(sample, sample + classes) - sample);
  }
  return labels;
}

double largest_difference(const Floats& a, const Floats& b) {
  if (a.size() != b.size()) return INFINITY;
  float largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (std::isnan(a[i] - b[i])) return INFINITY;
    largest = std::max(largest, std::abs(a[i] - b[i]));
  }
  return largest;
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) {
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

Document::Document(const std::string& json) {
  const nlohmann::json flat = nlohmann::json::parse(json).flatten();
  for (const auto& [pointer, value] : flat.items()) {
    values_[pointer] = value.is_string() ? value.get<std::string>() : value.dump();
  }
}

const std::string& Document::text(const std::string& pointer) const {
  require(has(pointer), "the document has no " + pointer);
  return values_.at(pointer);
}

Floats Document::column(const std::string& array, const std::string& key) const {
  const auto pointer = [&](std::size_t row) { return array + "/" + std::to_string(row) + "/" + key; };
  Floats values{static_cast<float>(number(pointer(0)))};
  while (has(pointer(values.size()))) values.push_back(number(pointer(values.size())));
  return values;
}

Scratch::Scratch() : root_(std::filesystem::temp_directory_path() / "circlet-XXXXXX") {
  require(mkdtemp(root_.data()) != nullptr, "cannot make " + root_);
  std::filesystem::copy(CIRCLET_TESTDATA, path(""), std::filesystem::copy_options::recursive);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

Outcome Scratch::run(const std::string& arguments) const {
  std::vector<std::string> words = split(arguments, ' ');
  words.insert(words.begin(), CIRCLET_PROGRAM);
  return spawn(std::move(words));
}

Outcome Scratch::shell(const std::string& script) const {
  return spawn({"bash", "-c", "PATH=$0:$PATH\n" + script, std::filesystem::path(CIRCLET_PROGRAM).parent_path()});
}

Outcome Scratch::spawn(std::vector<std::string> words) const {
  words.insert(words.begin(), {"env", "COLUMNS=80"});
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, path("").c_str());
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "../out", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "../err", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);

  int status = 0;
  require(error == 0 && waitpid(child, &status, 0) == child, "cannot run " CIRCLET_PROGRAM);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), read("../out"), read("../err")};
}

std::string Scratch::text(const std::string& arguments) const {
  const Outcome outcome = run(arguments);
  require(outcome.status == 0, "circlet " + arguments + " failed:\n" + outcome.err);
  return outcome.out;
}

std::set<std::string> Scratch::files() const {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(path(""))) names.insert(entry.path().filename());
  return names;
}

std::string Scratch::read(const std::string& name) const {
  std::ifstream file(path(name), std::ios::binary);
  require(file.is_open(), "cannot read " + name);
  return {std::istreambuf_iterator<char>(file), {}};
}

void Scratch::write(const std::string& name, std::string_view bytes) const {
  std::ofstream file(path(name), std::ios::binary);
  require((file << bytes).flush().good(), "cannot write " + name);
}

Npy Scratch::read_npy(const std::string& name) const {
  const std::string bytes = read(name);
  const NpyHeader header = parse_npy_header(bytes, name);
  require(header.type == TensorType::Float32, name + " does not hold float32");
  Npy array{header.shape};
  append_floats(array.values, bytes.data() + header.bytes, bytes.size() - header.bytes);
  return array;
}

void Scratch::write_npy(const std::string& name, const Npy& array) const {
  const auto* bytes = reinterpret_cast<const char*>(array.values.data());
  write(name, npy_header(TensorType::Float32, array.shape).append(bytes, array.values.size() * sizeof(float)));
}

void Scratch::write_npz(const std::string& name, const std::map<std::string, std::string>& arrays) const {
  std::vector<ZipMember> members;
  members.reserve(arrays.size());
  for (const auto& [array, file] : arrays) members.push_back({array + ".npy", {map_file(path(file))}});
  OutputFile file(path(name));
  write_zip(members, file);
  file.commit();
}

void Scratch::write_pictures(const std::string& folder, const std::vector<std::string>& classes, int count) const {
  for (const std::string& name : classes) {
    const std::filesystem::path subfolder = std::filesystem::path(folder) / name;
    std::filesystem::create_directories(path(subfolder));
    for (int i = 0; i < count; ++i) write(subfolder / (std::to_string(i) + ".png"), png_pixel_of_200);
  }
}

void Scratch::write_labelled_boxes(const std::string& folder, int count) const {
  for (const char* part : {"/images", "/labels"}) std::filesystem::create_directories(path(folder + part));
  std::string lines;
  for (int picture = 0; picture < count; ++picture) {
    lines += fmt::format("{} 0.{} 0.{} 0.3 0.4\n", picture % 2, 2 + picture % 7, 7 - picture % 5);
    write(fmt::format("{}/images/{}.png", folder, picture), png_pixel_of_200);
    write(fmt::format("{}/labels/{}.txt", folder, picture), lines);
  }
}

Floats Scratch::weights(const std::string& model, int op) const {
  const Model parsed = read_model(path(model));
  const Subgraph& graph = parsed.subgraphs.at(0);
  Floats values;
  for (int index = 0; index < std::ssize(graph.operators); ++index) {
    if (op >= 0 && index != op) continue;
    for (const int input : graph.operators[index].inputs) {
      if (input < 0 || graph.tensors[input].type != TensorType::Float32) continue;
      const Bytes data = parsed.data_of(graph.tensors[input]);
      append_floats(values, data.data(), data.size());
    }
  }
  require(!values.empty(), model + " has no such weights");
  return values;
}

}  // namespace circlet::end_to_end
