// Times products and convolutions on the layers of real models, on one thread, as a share of the measured FMA peak.
// Usage: kernel_bench [--avx2] [--cold] [PART OF A LAYER'S NAME]
// With --cold, weights come from memory, as they do in a model that is larger than the caches.
#include <fmt/core.h>
#include <hwy/targets.h>
#include <sys/mman.h>

#include <cstdlib>
#include <ctime>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>

#include "gemm/blas.h"
#include "kernels/conv.h"
#include "kernels/cpu.h"
#include "peak.h"

namespace circlet::kernels {
namespace {

struct ConvLayer {
  std::string_view name;
  Index images, height, width, in, out, kernel_h, kernel_w, stride;
};

struct DenseLayer {
  std::string_view name;
  Index rows, in, out;
};

constexpr ConvLayer conv_layers[] = {
    {"dscnn", 2, 49, 10, 1, 64, 10, 4, 2},         {"dscnn", 2, 25, 5, 64, 64, 1, 1, 1},
    {"fashion_cnn", 2, 28, 28, 1, 32, 3, 3, 1},    {"fashion_cnn", 2, 14, 14, 32, 64, 3, 3, 1},
    {"resnet8", 1, 32, 32, 3, 16, 3, 3, 1},        {"resnet8", 1, 32, 32, 16, 16, 3, 3, 1},
    {"resnet8", 1, 32, 32, 16, 32, 3, 3, 2},       {"resnet8", 1, 32, 32, 16, 32, 1, 1, 2},
    {"resnet8", 1, 16, 16, 32, 32, 3, 3, 1},       {"resnet8", 1, 16, 16, 32, 64, 3, 3, 2},
    {"resnet8", 1, 8, 8, 64, 64, 3, 3, 1},         {"mobilenet_vww", 1, 96, 96, 3, 8, 3, 3, 2},
    {"mobilenet_vww", 1, 48, 48, 8, 16, 1, 1, 1},  {"mobilenet_vww", 1, 24, 24, 16, 32, 1, 1, 1},
    {"mobilenet_vww", 1, 24, 24, 32, 32, 1, 1, 1}, {"mobilenet_vww", 1, 12, 12, 64, 64, 1, 1, 1},
    {"mobilenet_vww", 1, 6, 6, 128, 128, 1, 1, 1}, {"mobilenet_vww", 1, 3, 3, 256, 256, 1, 1, 1},
    {"mobilenet_v2", 1, 224, 224, 3, 32, 3, 3, 2}, {"mobilenet_v2", 1, 112, 112, 16, 96, 1, 1, 1},
    {"mobilenet_v2", 1, 56, 56, 24, 144, 1, 1, 1}, {"mobilenet_v2", 1, 56, 56, 144, 24, 1, 1, 1},
    {"mobilenet_v2", 1, 28, 28, 32, 192, 1, 1, 1}, {"mobilenet_v2", 1, 14, 14, 64, 384, 1, 1, 1},
    {"mobilenet_v2", 1, 14, 14, 576, 96, 1, 1, 1}, {"mobilenet_v2", 1, 7, 7, 160, 960, 1, 1, 1},
    {"mobilenet_v2", 1, 7, 7, 320, 1280, 1, 1, 1}, {"wide", 1, 28, 28, 256, 256, 3, 3, 1},
    {"resnet18", 4, 128, 128, 3, 64, 7, 7, 2},     {"resnet18", 8, 32, 32, 64, 64, 3, 3, 1},
    {"resnet18", 16, 32, 32, 64, 128, 3, 3, 2},    {"resnet18", 16, 16, 16, 128, 128, 3, 3, 1},
    {"resnet18", 16, 16, 16, 128, 256, 3, 3, 2},   {"resnet18", 16, 8, 8, 256, 256, 3, 3, 1},
    {"resnet18", 16, 8, 8, 256, 512, 3, 3, 2},     {"resnet18", 16, 4, 4, 512, 512, 3, 3, 1},
};

constexpr DenseLayer dense_layers[] = {
    {"autoencoder", 16, 640, 128},    {"autoencoder", 16, 128, 128},  {"autoencoder", 32, 128, 640},
    {"fashion_cnn", 4, 3136, 128},    {"fashion_cnn", 16, 3136, 128}, {"transformer", 64, 128, 128},
    {"transformer", 64, 128, 512},    {"transformer", 64, 512, 128},  {"transformer", 256, 128, 512},
    {"transformer", 64, 32, 64},      {"transformer", 64, 64, 32},    {"mobilenet_v2", 1, 1280, 1000},
    {"mobilenet_v2", 16, 1280, 1000}, {"wide", 256, 256, 256},        {"wide", 256, 1024, 1024},
    {"wide", 1024, 1024, 1024},       {"encoder", 512, 384, 384},     {"encoder", 512, 384, 1536},
    {"encoder", 512, 1536, 384},      {"lora", 128, 576, 8},          {"lora", 128, 8, 576},
    {"lora", 128, 1536, 8},           {"lora", 128, 8, 1536},
};

// Of a decoder: frozen, and packed.
constexpr DenseLayer packed_layers[] = {
    {"smollm2", 128, 576, 192},  {"smollm2", 128, 576, 576},  {"smollm2", 128, 576, 1536},  {"smollm2", 128, 1536, 576},
    {"smollm2", 256, 576, 1536}, {"smollm2", 64, 576, 49152}, {"smollm2", 128, 576, 49152},
};

// Other processes cannot lengthen a thread's own clock much.
double thread_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

// Operations a second, over a fraction of a millisecond.
double rate(double operations, const std::function<void()>& body) {
  const int repeats = 1 + 3e7 / operations;
  const double start = thread_seconds();
  for (int i = 0; i < repeats; ++i) body();
  return operations * repeats / (thread_seconds() - start);
}

double peak_rate() { return rate(saturate_fma_units(), saturate_fma_units); }

// The best of several runs of each, taken in turns because the clock speed drifts.
double percent_of_peak(double operations, const std::function<void()>& body) {
  double best = 0, peak = 0;
  for (int run = 0; run < (operations < 1e8 ? 15 : 4); ++run) {
    peak = std::max(peak, peak_rate());
    best = std::max(best, rate(operations, body));
  }
  return 100 * best / peak;
}

// In large pages, as a plan's arena is.
auto filled(Index count) {
  constexpr std::size_t page = 2 << 20;
  const std::size_t bytes = (count * sizeof(float) / page + 1) * page;
  std::unique_ptr<float, void (*)(void*)> values(static_cast<float*>(std::aligned_alloc(page, bytes)), std::free);
  madvise(values.get(), bytes, MADV_HUGEPAGE);
  std::fill_n(values.get(), count, 0.01F);
  return values;
}

// Room for a layer's weights or their gradient. If cold, each call gets memory that has left the caches.
class Weights {
 public:
  explicit Weights(bool is_cold) : is_cold_(is_cold) {}

  float* get(Index count) {
    if (!is_cold_ || used_ + count > capacity) used_ = 0;
    return pool_.get() + std::exchange(used_, used_ + (count / cache_line_floats + 1) * cache_line_floats);
  }

 private:
  static constexpr Index capacity = Index{1} << 25;
  bool is_cold_;
  Index used_ = 0;
  decltype(filled(0)) pool_ = filled(capacity);
};

constexpr Index scratch_goal = Index{1} << 21;  // a plan's, without a budget

// With SAME padding. Products that padding or Winograd spare count as done, so a share can pass 100.
void time_conv(const ConvLayer& layer, Weights& filter, Weights& dfilter) {
  const auto [name, images, height, width, in, out, kernel_h, kernel_w, stride] = layer;
  Conv conv{{height, width, (height + stride - 1) / stride, (width + stride - 1) / stride, kernel_h, kernel_w, stride,
             stride},
            in,
            out,
            1,
            scratch_goal};
  Window& w = conv.window;
  w.pad_top = std::max<Index>(0, (w.out_h - 1) * stride + kernel_h - height) / 2;
  w.pad_left = std::max<Index>(0, (w.out_w - 1) * stride + kernel_w - width) / 2;
  const Index inputs = images * height * width * in, pixels = images * w.out_h * w.out_w;
  const Index weights = kernel_h * kernel_w * in * out;
  const auto x = filled(inputs), dx = filled(inputs), y = filled(pixels * out), bias = filled(out);
  const auto scratch = filled(scratch_goal), dy = filled(pixels * out);
  const auto share = [&](const std::function<void()>& body) { return percent_of_peak(2.0 * pixels * weights, body); };
  const double forward = share([&] {
    conv_forward(conv, layer.images, x.get(), filter.get(weights), y.get(), {.bias = bias.get(), .clamp = {0, 6}},
                 scratch.get());
  });
  const double input = share([&] {
    conv_input_gradient(conv, layer.images, dy.get(), filter.get(weights), dx.get(), {.gate = x.get(), .open = {0, 6}},
                        scratch.get());
  });
  const double weight = share(
      [&] { conv_filter_gradient(conv, layer.images, x.get(), dy.get(), dfilter.get(weights), true, scratch.get()); });
  const auto shape =
      fmt::format("{}x{}x{}x{} -> {}, {}x{}/{}", images, height, width, in, out, kernel_h, kernel_w, stride);
  fmt::print("{:14}{:30}{:12.0f}{:12.0f}{:12.0f}\n", name, shape, forward, input, weight);
}

// "gemm() / cblas_sgemm".
std::string time_product(Gemm shape, Weights& weights, bool gives_weights) {
  shape.scratch_goal = scratch_goal;
  const Index b_floats = shape.k * shape.n, c_floats = shape.m * shape.n;
  const auto a = filled(shape.m * shape.k), other = filled(gives_weights ? b_floats : c_floats);
  const auto scratch = filled(gemm_scratch(shape));
  const auto share = [&](const std::function<void(const float*, float*)>& multiply) {
    return percent_of_peak(2.0 * shape.m * shape.n * shape.k, [&] {
      gives_weights ? multiply(other.get(), weights.get(c_floats)) : multiply(weights.get(b_floats), other.get());
    });
  };
  const double ours = share([&](const float* b, float* c) {
    gemm(shape, a.get(), b, c, {.addend = gives_weights ? c : nullptr}, scratch.get());
  });
  const double blas = share([&](const float* b, float* c) { blas_sgemm(shape, a.get(), b, c, gives_weights); });
  return fmt::format("{:.0f} /{:3.0f}", ours, blas);
}

void time_dense(const DenseLayer& layer, Weights& weights, Weights& gradients) {
  const auto [name, rows, in, out] = layer;
  fmt::print("{:14}{:30}{:>12}{:>12}{:>12}\n", name, fmt::format("{}x{} -> {}", rows, in, out),
             time_product({rows, out, in, false, false, in, out, out}, weights, false),
             time_product({rows, in, out, false, true, out, out, in}, weights, false),
             time_product({in, out, rows, true, false, in, out, out}, gradients, true));
}

// int8 has a scale for each row, and int4 one for each 32 codes.
void time_packed(const DenseLayer& layer, Packing type, Weights& weights) {
  const auto [name, rows, in, out] = layer;
  const Index block = type == Packing::Int8 ? in : 32, words = in * out * bits_of(type) / 32;
  const auto scales = filled(in * out / block), x = filled(rows * in), y = filled(rows * out);
  const auto share = [&](const Gemm& shape, const float* a, float* c) {
    const auto scratch = filled(packed_gemm_scratch(shape));
    return percent_of_peak(2.0 * shape.m * shape.n * shape.k, [&] {
      const auto* codes = reinterpret_cast<const std::byte*>(weights.get(words));
      packed_gemm(shape, a, {type, layer.out, layer.in, layer.in / block, block, codes, scales.get()}, c, {},
                  scratch.get());
    });
  };
  const double forward = share({rows, out, in, false, true, in, in, out, scratch_goal}, x.get(), y.get());
  const double input = share({rows, in, out, false, false, out, in, in, scratch_goal}, y.get(), x.get());
  fmt::print("{:14}{:30}{:12.0f}{:12.0f}\n", name, fmt::format("{}x{} -> {}, int{}", rows, in, out, bits_of(type)),
             forward, input);
}

void time_layers(std::string_view wanted, bool is_cold) {
  Weights weights(is_cold), gradients(is_cold);
  const FlushDenormals flush;
  prepare_blas(1);
  const double peak = std::max(peak_rate(), peak_rate());
  fmt::print("Percent of {:.0f} GFLOP/s, the FMA peak of {}. Dense layers: gemm() / cblas_sgemm on {} lanes.\n",
             peak / 1e9, simd_target(), blas_lanes());
  fmt::print("{:44}{:>12}{:>12}{:>12}\n", "", "forward", "d input", "d weights");
  for (const ConvLayer& layer : conv_layers) {
    if (layer.name.find(wanted) != std::string_view::npos) time_conv(layer, weights, gradients);
  }
  for (const DenseLayer& layer : dense_layers) {
    if (layer.name.find(wanted) != std::string_view::npos) time_dense(layer, weights, gradients);
  }
  for (const Packing type : {Packing::Int8, Packing::Int4}) {
    for (const DenseLayer& layer : packed_layers) {
      if (layer.name.find(wanted) != std::string_view::npos) time_packed(layer, type, weights);
    }
  }
}

}  // namespace
}  // namespace circlet::kernels

int main(int argc, char** argv) {
  std::string_view wanted;
  bool is_cold = false;
  for (int i = 1; i < argc; ++i) {
    if (std::string_view(argv[i]) == "--avx2") {
      hwy::SetSupportedTargetsForTest(hwy::SupportedTargets() & ~(HWY_AVX3 | HWY_AVX3_DL));
    } else if (std::string_view(argv[i]) == "--cold") {
      is_cold = true;
    } else {
      wanted = argv[i];
    }
  }
  circlet::kernels::time_layers(wanted, is_cold);
}
