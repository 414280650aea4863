#include "harness.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

namespace circlet::fuzz {

std::string as_file(const Bytes& bytes) {
  static const int descriptor = memfd_create("input", MFD_CLOEXEC);
  if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    std::abort();
  return fmt::format("/proc/self/fd/{}", descriptor);
}

void read_ends(const Array& array) {
  const Index elements = element_count(array.shape), count = std::min<Index>(elements, 256);
  std::vector<float> reals(count);
  std::vector<std::int64_t> integers(count);
  for (const Index first : {Index{0}, elements - count}) {
    array.read(first, std::span(reals));
    array.read(first, std::span(integers));
  }
}

}  // namespace circlet::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace circlet;
  fuzz::attempt([&] { fuzz::read_input(Bytes(std::vector(data, data + size))); });
  return 0;
}
