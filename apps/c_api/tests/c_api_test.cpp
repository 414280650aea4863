#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "catch.h"
#include "circlet/circlet_c.h"

namespace {

using ModelHandle = std::unique_ptr<circlet_model, decltype(&circlet_model_free)>;
using JobHandle = std::unique_ptr<circlet_job, decltype(&circlet_job_free)>;

// For mlp.tflite: the two targets of a sample are its first two features.
constexpr std::array<float, 16> features{0, 0, 1, 0, 0, 1, 0, 1, 1, 0, 1, 1, 1, 1, 0, 0};
constexpr std::array<float, 8> targets{0, 0, 0, 1, 1, 0, 1, 1};
constexpr std::array<std::int64_t, 2> feature_shape{4, 4}, target_shape{4, 2};
constexpr circlet_array x{nullptr, features.data(), CIRCLET_FLOAT32, 2, feature_shape.data()};
constexpr circlet_array y{"values", targets.data(), CIRCLET_FLOAT32, 2, target_shape.data()};

JobHandle job_on_mlp(const char* command) {
  circlet_model* model = nullptr;
  REQUIRE(circlet_model_load(CIRCLET_TESTDATA "/mlp.tflite", &model) == CIRCLET_OK);
  const ModelHandle owner(model, circlet_model_free);
  circlet_job* job = nullptr;
  REQUIRE(circlet_job_new(command, model, &job) == CIRCLET_OK);
  REQUIRE(circlet_job_set_array(job, "input", &x) == CIRCLET_OK);
  REQUIRE(circlet_job_keep_output(job) == CIRCLET_OK);
  return {job, circlet_job_free};
}

// Six steps.
JobHandle training() {
  JobHandle job = job_on_mlp("train");
  REQUIRE(circlet_job_set_array(job.get(), "target", &y) == CIRCLET_OK);
  for (const auto& [key, value] : {std::pair{"epochs", "3"}, {"batch_size", "2"}, {"lr", "0.02"}, {"threads", "1"}}) {
    REQUIRE(circlet_job_set(job.get(), key, value) == CIRCLET_OK);
  }
  return job;
}

std::string model_bytes(const JobHandle& job) {
  circlet_model* model = nullptr;
  REQUIRE(circlet_job_model(job.get(), &model) == CIRCLET_OK);
  const ModelHandle owner(model, circlet_model_free);
  std::size_t size = 0;
  const auto* bytes = static_cast<const char*>(circlet_model_bytes(model, &size));
  return {bytes, size};
}

std::string trained_bytes(const JobHandle& job) {
  REQUIRE(circlet_job_run(job.get(), 0, nullptr, nullptr) == CIRCLET_OK);
  return model_bytes(job);
}

std::vector<std::string> variables() {
  std::vector<std::string> all;
  for (char** entry = environ; *entry != nullptr; ++entry) all.emplace_back(*entry);
  return all;
}

TEST_CASE("C: training a step at a time, or beside another run, gives the same model and leaves the environment") {
  const std::vector<std::string> before = variables();
  const JobHandle stepped = training(), beside = training();
  std::jthread other([&] { circlet_job_run(beside.get(), 0, nullptr, nullptr); });
  const circlet_event* event = nullptr;
  for (int step = 1; step <= 6; ++step) {
    REQUIRE(circlet_job_next(stepped.get(), CIRCLET_EVENT_STEP, -1, &event) == CIRCLET_OK);
    CHECK(event->step == step);
    CHECK(event->epoch == (step + 1) / 2);
  }
  other.join();
  CHECK(trained_bytes(stepped) == trained_bytes(beside));
  CHECK(variables() == before);
}

TEST_CASE("C: a callback stops a run, and its checkpoint resumes it") {
  const std::string path = std::filesystem::temp_directory_path() / ("circlet-c-" + std::to_string(getpid()));
  const JobHandle first = training(), second = training();
  circlet_job_set(first.get(), "checkpoint", path.c_str());
  const auto stop_at_third = [](const circlet_event* event, void*) { return event->step == 3 ? 1 : 0; };
  CHECK(circlet_job_run(first.get(), CIRCLET_EVENT_STEP, stop_at_third, nullptr) == CIRCLET_STOPPED);

  circlet_job_set(second.get(), "checkpoint", path.c_str());
  circlet_job_set(second.get(), "resume", "true");
  const circlet_event* event = nullptr;
  REQUIRE(circlet_job_next(second.get(), CIRCLET_EVENT_STEP, -1, &event) == CIRCLET_OK);
  CHECK(event->step == 4);
  CHECK(trained_bytes(second) == trained_bytes(training()));
  std::filesystem::remove(path);
}

TEST_CASE("C: a held run gives its weights so far, and goes on to the same end") {
  const JobHandle held = training(), one_epoch = training();
  circlet_job_set(one_epoch.get(), "epochs", "1");
  const circlet_event* event = nullptr;
  for (int step = 1; step <= 2; ++step)
    REQUIRE(circlet_job_next(held.get(), CIRCLET_EVENT_STEP, -1, &event) == CIRCLET_OK);
  const std::string so_far = model_bytes(held);
  CHECK(so_far == trained_bytes(one_epoch));
  REQUIRE(circlet_job_next(held.get(), CIRCLET_EVENT_EPOCH, -1, &event) == CIRCLET_OK);
  CHECK(model_bytes(held) == so_far);
  CHECK(trained_bytes(held) == trained_bytes(training()));
}

TEST_CASE("C: the time that a run is held is not its epoch's") {
  const JobHandle job = training();
  const circlet_event* event = nullptr;
  const auto next_seconds = [&](unsigned kind) {
    const auto start = std::chrono::steady_clock::now();
    REQUIRE(circlet_job_next(job.get(), kind, -1, &event) == CIRCLET_OK);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  double running = next_seconds(CIRCLET_EVENT_STEP);
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  running += next_seconds(CIRCLET_EVENT_EPOCH);
  const std::string entry = event->text, key = R"("seconds":)";
  CHECK(std::stod(entry.substr(entry.find(key) + key.size())) <= running);
}

TEST_CASE("C: a switch goes by either of its names, and the last one wins") {
  const auto trained_with = [](std::initializer_list<std::pair<const char*, const char*>> switches) {
    const JobHandle job = training();
    for (const auto& [key, value] : switches) REQUIRE(circlet_job_set(job.get(), key, value) == CIRCLET_OK);
    return trained_bytes(job);
  };
  const std::string shuffled = trained_with({}), in_order = trained_with({{"no_shuffle", "true"}});
  CHECK(in_order != shuffled);
  CHECK(trained_with({{"shuffle", "false"}}) == in_order);
  CHECK(trained_with({{"no-shuffle", "true"}, {"shuffle", "true"}}) == shuffled);
}

TEST_CASE("C: an answer to a prompt can be stopped, and a prompt may look like a flag") {
  circlet_job* made = nullptr;
  REQUIRE(circlet_job_new("predict", nullptr, &made) == CIRCLET_OK);
  const JobHandle job(made, circlet_job_free);
  circlet_job_set(made, "model", CIRCLET_TESTDATA "/decoder.tflite");
  circlet_job_set(made, "tokenizer", CIRCLET_TESTDATA "/decoder_tokenizer");
  circlet_job_set(made, "prompt", "--help");
  circlet_job_stop(made);
  CHECK(circlet_job_run(made, 0, nullptr, nullptr) == CIRCLET_STOPPED);
}

TEST_CASE("C: a prediction has its output's name and shape") {
  const JobHandle job = job_on_mlp("predict");
  REQUIRE(circlet_job_run(job.get(), 0, nullptr, nullptr) == CIRCLET_OK);
  const circlet_array* arrays = nullptr;
  std::size_t count = 0;
  REQUIRE(circlet_job_arrays(job.get(), &arrays, &count) == CIRCLET_OK);
  REQUIRE(count == 1);
  CHECK(std::string(arrays->name) == "values");
  CHECK(std::vector(arrays->shape, arrays->shape + arrays->rank) == std::vector<std::int64_t>{4, 2});
}

TEST_CASE("C: wrong calls have a status and a code") {
  circlet_model* model = nullptr;
  CHECK(circlet_model_from_bytes("no model at all", 15, &model) == CIRCLET_FAILED);
  CHECK(std::string(circlet_last_error()->code) == "not-a-model");
  CHECK(circlet_model_load(nullptr, &model) == CIRCLET_USAGE);

  const JobHandle job = training();
  const std::array<std::int64_t, 2> huge{std::int64_t{1} << 62, 4};
  const circlet_array impossible{nullptr, features.data(), CIRCLET_FLOAT32, 2, huge.data()};
  CHECK(circlet_job_set_array(job.get(), "val_input", &impossible) == CIRCLET_USAGE);
  CHECK(circlet_job_set(job.get(), "resume", "perhaps") == CIRCLET_USAGE);
  CHECK(circlet_job_set(job.get(), "epochz", "1") == CIRCLET_USAGE);
  CHECK(circlet_job_model(job.get(), &model) == CIRCLET_USAGE);
  const circlet_event* event = nullptr;
  REQUIRE(circlet_job_next(job.get(), CIRCLET_EVENT_STEP, -1, &event) == CIRCLET_OK);
  CHECK(circlet_job_set(job.get(), "epochs", "1") == CIRCLET_USAGE);  // and it is freed while it waits
}

}  // namespace
