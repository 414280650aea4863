// Fine-tunes a classifier of 8-bit images for one epoch.
#include <circlet/circlet.h>

#include <iostream>

namespace api = circlet::api;

int main(int argc, char** argv) try {
  if (argc != 5) {
    std::cerr << "usage: fine_tune MODEL IMAGES LABELS OUT\n";
    return 2;
  }
  const api::Model model = api::load(argv[1]);
  for (const api::Diagnostic& found : api::check(model, api::Purpose::Train)) {
    std::cerr << found.code << ": " << found.message << '\n';
    if (found.is_error) return 1;
  }

  api::Options options;
  options.data.inputs = {argv[2]};
  options.data.targets = {argv[3]};
  options.rescale = {.scale = 1.0 / 255};
  options.epochs = 1;
  std::cout << "Tensors will take " << api::plan(model, options).total_bytes << " bytes\n";

  api::Callbacks callbacks;
  callbacks.on_step = [](const api::Step& step) {
    if (step.step % 100 == 0) std::cout << "Step " << step.step << ": loss " << step.loss << '\n';
  };
  api::save(api::train(model, options, callbacks).model, argv[4]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "fine_tune: " << error.what() << '\n';
  return 1;
}
