#include "data/column_transform.h"

#include "data/images/byte_pictures.h"

namespace circlet {

void ColumnTransform::apply(std::span<float> sample, Index number, const EpochAugmentation& augmentation) const {
  scaling.apply(sample);
  if (!image) return;
  const ImageLayout leader = picture.value_or(*image);
  move_in_place(sample, *image, scaled_move(draw_move(leader, augmentation, number), leader, *image));
}

void ColumnTransform::read(const Column& column, Index number, const EpochAugmentation& augmentation,
                           std::span<float> out) const {
  const Array& array = column.array;
  const Index first = number * column.sample_elements;
  if (array.type == TensorType::UInt8 || array.type == TensorType::Int8) {
    const ImageLayout layout = image.value_or(ImageLayout{.width = std::ssize(out)});
    if (const std::span<const ByteValues> tables = scaling.byte_values(layout); !tables.empty()) {
      return read_byte_picture(array, first, layout, tables,
                               image ? draw_move(layout, augmentation, number) : ImageMove{}, out);
    }
  }
  if (scaling.reads_doubles() && array.type != TensorType::Float32) {
    scaling.read_in_doubles(array, first, out);
    if (image) move_in_place(out, *image, draw_move(*image, augmentation, number));
    return;
  }
  array.read(first, out);
  apply(out, number, augmentation);
}

}  // namespace circlet
