// Chains in bands against their links, run one after another on whole images.
#include "kernels/conv_chain.h"

#include "kernel_test.h"
#include "kernels/depthwise.h"
#include "kernels/gemm.h"

namespace circlet::kernels::test {
namespace {

// A link that reads what `before` gives, with any padding that leaves a pixel in each window.
ChainLink random_link(std::mt19937& random, const Conv& before) {
  const bool depthwise = random_between(random, 0, 1) == 1;
  const Index side = 2 * random_between(random, depthwise ? 1 : 0, depthwise ? 2 : 1) + 1;
  const Index stride = random_between(random, 0, 3) == 0 ? 2 : 1, dilation = random_between(random, 0, 5) == 0 ? 2 : 1;
  Window w{before.window.out_h, before.window.out_w, 0, 0, side, side, stride, stride, dilation, dilation};
  const Index span = (side - 1) * dilation + 1;
  const auto draw_axis = [&](Index in, Index& out, Index& pad) {
    pad = random_between(random, 0, span - 1);
    out = (in + pad + random_between(random, std::max<Index>(span - in - pad, 0), span - 1) - span) / stride + 1;
  };
  draw_axis(w.in_h, w.out_h, w.pad_top);
  draw_axis(w.in_w, w.out_w, w.pad_left);
  const Index in = before.out_channels;
  return {{w, in, depthwise ? in : random_between(random, 1, 20), depthwise ? in : 1}, depthwise};
}

Index output_floats(const Conv& conv, Index images) {
  return images * conv.window.out_h * conv.window.out_w * conv.out_channels;
}

std::vector<float> run_whole(const ChainLink& link, Index images, const std::vector<float>& x) {
  std::vector<float> y(output_floats(link.conv, images));
  if (link.depthwise) {
    depthwise_forward({link.conv.window, link.conv.in_channels}, images, x.data(), link.filter, y.data(),
                      link.epilogue);
  } else {
    std::vector<float> scratch(conv_forward_scratch(link.conv, images));
    conv_forward(link.conv, images, x.data(), link.filter, y.data(), link.epilogue, scratch.data());
  }
  return y;
}

TEST_CASE("a chain in bands matches its links on whole images", "[chain]") {
  prepare_blas(1);
  std::mt19937 random(1);
  for (int trial = 0; trial < 60; ++trial) {
    CAPTURE(trial);
    const Index images = random_between(random, 1, 2);
    Conv last{{.out_h = random_between(random, 1, 24), .out_w = random_between(random, 1, 6)}, 1, 4};
    const std::vector<float> x = random_floats(random, output_floats(last, images));
    std::vector<ChainLink> links(random_between(random, 2, 5));
    std::vector<std::vector<float>> operands;
    const auto draw = [&](Index count) { return operands.emplace_back(random_floats(random, count)).data(); };
    for (ChainLink& link : links) {
      link = random_link(random, last);
      last = link.conv;
      link.filter =
          draw(last.window.kernel_h * last.window.kernel_w * last.in_channels / last.groups * last.out_channels);
      link.epilogue = {.bias = draw(last.out_channels), .clamp = {-1, 1}};
    }
    links.back().epilogue.addend = draw(output_floats(last, images));
    std::vector<float> expected = x;
    for (const ChainLink& link : links) expected = run_whole(link, images, expected);

    const Index goal = Index{1} << random_between(random, 6, 13);
    const int parts = static_cast<int>(random_between(random, 1, 3));
    on_every_target([&] {
      std::vector<float> y(expected.size(), NAN);
      for (int index = 0; index < parts; ++index) {
        std::vector<float> scratch(conv_chain_scratch(links, goal), NAN);
        conv_chain(links, images, x.data(), y.data(), scratch.data(), goal, {index, parts});
      }
      require_close(y, expected, 2e-4);
    });
  }
}

}  // namespace
}  // namespace circlet::kernels::test
