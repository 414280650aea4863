#include "jobs/draw/draw_findings.h"

#include <algorithm>
#include <filesystem>

#include "base/work_queue.h"
#include "jobs/draw/drawn_file.h"
#include "jobs/draw/marks.h"

namespace circlet {
namespace {

constexpr int most_drawing_threads = 4;  // each holds a picture

void draw_sample(const Findings& findings, Index sample, Canvas& canvas) {
  const Dataset& data = findings.data();
  switch (findings.sought().kind) {
    case Sought::Objects: return draw_objects(findings.objects(sample), data.class_names(), canvas);
    case Sought::Masks:
      return draw_mask(findings.mask(sample), findings.sought().mask.width, data.class_names(), canvas);
    case Sought::Points:
      if (data.labelling() == Labelling::Keypoints) canvas.outline(findings.picture(sample).crop, {200, 200, 200});
      return draw_points(findings.points(sample), canvas);
  }
}

Canvas canvas_of(const std::string& path) try { return Canvas(path); } catch (const Error& error) {
  fail(error.code(), "{}: {}", path, error.message());
}

}  // namespace

void draw_findings(const Findings& findings, std::span<const Drawing> drawings, const std::string& folder,
                   int threads) {
  WorkQueue queue(std::ssize(drawings));
  queue.run(std::min(threads, most_drawing_threads), [&](bool) {
    while (const std::optional<Index> place = queue.take()) {
      const Drawing& drawing = drawings[*place];
      Canvas canvas = canvas_of(findings.data().sample_name(drawing.samples[0]));
      for (const Index sample : drawing.samples) draw_sample(findings, sample, canvas);
      write_drawn_file(canvas, std::filesystem::path(folder) / drawing.name);
    }
  });
}

}  // namespace circlet
