// An input is a checkpoint of testdata/mlp.tflite, in circlet's format or one of ONE's, or the state of its exported C.
#include <cstring>

#include "backends/c/state_layout.h"
#include "format/checkpoint.h"
#include "format/checksum.h"
#include "format/flatbuffer/model_file.h"
#include "harness.h"
#include "jobs/export/apply_checkpoint.h"

namespace circlet::fuzz {

void read_input(const Bytes& input) {
  static const Model source = read_model(CIRCLET_TESTDATA "/mlp.tflite");
  std::vector file(input.span().begin(), input.span().end());
  if (is_circlet_checkpoint(input)) {
    // Or no change would get past it.
    const std::size_t covered = file.size() - sizeof(std::uint32_t);
    const std::uint32_t crc = crc32_of(input.span().first(covered));
    std::memcpy(&file[covered], &crc, sizeof crc);
  } else if (c::is_device_state(input) && file.size() >= c::state_summed_from) {
    const c::StateSums sums = c::state_sums(input.span().first(file.size() - file.size() % sizeof sums));
    std::memcpy(&file[c::state_summed_from - sizeof sums], sums.data(), sizeof sums);
  }
  const Model result = apply_checkpoint(source, as_file(Bytes(std::move(file))), ignore_warning);
  write_model(result, result.format, [](std::span<const std::byte>) {});
}

}  // namespace circlet::fuzz
