#include "data/logs/window_shape.h"

#include <algorithm>

#include "base/diagnostic.h"
#include "data/files/port_files.h"

namespace circlet {

std::optional<Index> rows_in_shape(const Shape& sample) {
  Shape axes = sample;
  std::erase(axes, 1);
  const bool has_one_column = axes.size() == 1 && sample.size() > 2 && sample[1] == axes[0];
  return axes.size() == 2 || has_one_column ? std::optional(axes[0]) : std::nullopt;
}

LogWindow window_for(const std::string& source, const Port& input, Index samples_per_run,
                     const std::optional<LogWindow>& asked, Index columns) {
  Shape sample = input.shape;
  if (!sample.empty()) sample[0] /= samples_per_run;
  const Index elements = element_count(sample);
  if (elements == 0 || std::ranges::count_if(sample, [](Index size) { return size > 1; }) > 2) {
    fail(Code::BadData, "{}: logs need an input of [1,ROWS,COLUMNS], [1,ROWS,COLUMNS,1] or [1,N]; the model has {}",
         source, describe_port(input));
  }
  const std::optional<Index> shown = rows_in_shape(sample);
  if (!asked) {
    if (shown) return {*shown, *shown};
    if (columns > 0 && elements % columns == 0) return {elements / columns, elements / columns};
    fail(Code::BadData, "{}: input {} does not show how many rows of a log it takes; give @window", source,
         describe_port(input));
  }
  // [1,N,1] may be flat as well.
  if (shown && *shown != elements && asked->rows != *shown) {
    fail(Code::BadData, "{}: input {} takes {} rows of {} columns, and @window has {} rows", source,
         describe_port(input), *shown, elements / *shown, asked->rows);
  }
  if (elements % asked->rows != 0) {
    fail(Code::BadData, "{}: input {} takes {} values, which do not make the {} rows of @window", source,
         describe_port(input), elements, asked->rows);
  }
  return *asked;
}

Port with_columns_last(Port input, Index samples_per_run, const std::optional<LogWindow>& window) {
  const Index elements = element_count(input.shape) / samples_per_run;
  if (window && elements % window->rows == 0) input.shape = {samples_per_run, window->rows, elements / window->rows};
  return input;
}

}  // namespace circlet
