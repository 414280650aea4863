// A program of its own, because replacing operator new hides mismatched deletes from AddressSanitizer.
#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <new>

#include "catch.h"
#include "data/files/npy_header.h"
#include "format/fixtures.h"
#include "jobs/check/check.h"
#include "jobs/train/train.h"

namespace {

std::atomic<long> allocations = 0;  // by any thread

void* allocate(std::size_t bytes, std::align_val_t alignment = std::align_val_t{alignof(std::max_align_t)}) {
  ++allocations;
  void* memory = nullptr;
  const std::size_t boundary = std::max(static_cast<std::size_t>(alignment), sizeof(void*));
  if (posix_memalign(&memory, boundary, bytes) != 0) throw std::bad_alloc();
  return memory;
}

}  // namespace

// The sanitizers define each form apart, so none can be left to forward to the plain one.
void* operator new(std::size_t bytes) { return allocate(bytes); }
void* operator new[](std::size_t bytes) { return allocate(bytes); }
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  ++allocations;
  return std::malloc(bytes);
}
void* operator new(std::size_t bytes, std::align_val_t alignment) { return allocate(bytes, alignment); }
void* operator new[](std::size_t bytes, std::align_val_t alignment) { return allocate(bytes, alignment); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete[](void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete[](void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete[](void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { std::free(memory); }
void operator delete[](void* memory, std::size_t, std::align_val_t) noexcept { std::free(memory); }

namespace circlet {
namespace {

constexpr Index samples = 22;

// Counts from the start of training, so the first step has no grace.
struct AllocationCounter : TrainObserver {
  long at_start = 0;
  long in_steps = 0;
  Index steps = 0;

  void started(const TrainStart& /*start*/) override { at_start = allocations; }
  void stepped(const StepReport& step) override {
    in_steps = allocations - at_start;
    steps = step.step;
  }
};

std::string write_ones(const std::string& path, Shape shape) {
  shape.insert(shape.begin(), samples);
  std::ofstream(path, std::ios::binary) << npy_header(TensorType::UInt8, shape)
                                        << std::string(element_count(shape), '\1');
  return path;
}

}  // namespace

TEST_CASE("a training step allocates nothing") {
  struct Case {
    std::string model;
    std::vector<Shape> inputs, targets;  // of a sample
  };
  const Case chosen = GENERATE(Case{"cnn", {{8, 8, 3}}, {Shape{}}}, Case{"fashion", {{28, 28, 1}}, {Shape{}}},
                               Case{"mlp", {{4}}, {{2}}}, Case{"fixed_batch", {{6}}, {Shape{}}},
                               Case{"two_heads", {{3}, {5}}, {{}, {1}}});
  TrainSettings settings{.clip_norm = 1, .epochs = 1, .batch_size = 8};
  settings.run.threads = GENERATE(1, 3);
  CAPTURE(chosen.model, *settings.run.threads);

  const format_test::Folder folder;
  const auto file = [&](const Shape& shape) { return write_ones(folder / std::to_string(folder.file_count()), shape); };
  std::ranges::transform(chosen.inputs, std::back_inserter(settings.run.data.inputs), file);
  std::ranges::transform(chosen.targets, std::back_inserter(settings.run.data.targets), file);

  AllocationCounter counter;
  train(load_model(CIRCLET_TESTDATA "/" + chosen.model + ".tflite"), settings, counter, ignore_warning);
  CHECK(counter.at_start > 0);
  CHECK(counter.steps == 3);
  CHECK(counter.in_steps == 0);
}

}  // namespace circlet
