#include "backends/c/packed_form.h"

#include <fmt/format.h>

namespace circlet::c {

std::string packed_arguments(Site& site, const Packed& packed, int position) {
  const kernels::PackedMatrix& matrix = packed.matrix;
  const std::string bytes = site.in(position);
  std::string scales = "NULL";
  if (packed.groups > 0) scales = packed.scales_lead ? bytes : site.read(site.node.inputs.back());
  const std::string form = fmt::format("{{{}, {:d}, {}, {}, {}, {}, {}}}", bits_of(matrix.type),
                                       !is_unsigned(matrix.type), packed.data_offset(), matrix.columns,
                                       matrix.scale_stride, matrix.block, packed.has_zero_points ? packed.groups : 0);
  return fmt::format("{}, {}, {}", site.record("packed_table", form), bytes, scales);
}

}  // namespace circlet::c
