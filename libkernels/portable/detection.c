/* A detector's matching and losses. backends/cpu/matching.cpp and detection_loss.cpp define them. A place is an anchor
 * or a cell. Its match is two floats: its object's row, or -1 for the background and -2 within a crowd; and the score
 * that it should give. An anchor is y, x, height and width. */

/* LabelledBox: a row of the target, with its centre and its size. */
typedef struct {
  float left, top, right, bottom, class_index;
  float x, y, width, height;
  int is_single, is_crowd; /* neither in a row that is not used */
} LabelledBox;

/* labelled_box: reads one. */
static LabelledBox labelled_box(const float* objects, size_t row) {
  const float* at = objects + 6 * row;
  const int is_present = at[4] >= 0 && at[2] > at[0] && at[3] > at[1];
  const LabelledBox box = {at[0], at[1], at[2], at[3], at[4],
                           (at[0] + at[2]) / 2, (at[1] + at[3]) / 2, at[2] - at[0], at[3] - at[1],
                           is_present && at[5] == 0, is_present && at[5] != 0};
  return box;
}

/* check_boxes: 0, or a failure. Corners far outside the picture are most likely in pixels. */
static int check_boxes(const void* target, size_t rows, size_t classes) {
  for (const float* at = (const float*)target; rows > 0; --rows, at += 6) {
    if (at[4] < 0) continue;
    if (!(at[4] < (float)classes && at[4] == floorf(at[4]))) return TARGET_FAILURE;
    for (int i = 0; i < 4; ++i) {
      if (!(at[i] >= -1 && at[i] <= 2)) return TARGET_FAILURE;
    }
  }
  return 0;
}

/* overlap_with_box: the intersection over the union. */
static float overlap_with_box(const LabelledBox* box, float x, float y, float width, float height) {
  const float across = fminf(box->right, x + width / 2) - fmaxf(box->left, x - width / 2);
  const float down = fminf(box->bottom, y + height / 2) - fmaxf(box->top, y - height / 2);
  if (!(across > 0 && down > 0)) return 0;
  return across * down / (box->width * box->height + width * height - across * down);
}

/* box_holds: the point. */
static int box_holds(const LabelledBox* box, float x, float y) {
  return x >= box->left && x <= box->right && y >= box->top && y <= box->bottom;
}

/* set_match: of one place. */
static void set_match(float* matches, size_t place, float object, float quality) {
  matches[2 * place] = object;
  matches[2 * place + 1] = quality;
}

/* clear_matches: to the background. */
static void clear_matches(float* matches, size_t places) {
  for (size_t place = 0; place < places; ++place) set_match(matches, place, -1, 0);
}

/* anchor_overlap: at the anchor's own size, or at the object's. */
static float anchor_overlap(const LabelledBox* box, const float* anchor, int at_object_size) {
  return at_object_size ? overlap_with_box(box, anchor[1], anchor[0], box->width, box->height)
                        : overlap_with_box(box, anchor[1], anchor[0], anchor[3], anchor[2]);
}

/* match_anchors: for one picture. Until the end, a quality is an overlap, or 2 at an object's best anchor. */
static void match_anchors(const float* objects, size_t rows, float* matches, size_t places, const float* anchors,
                          int at_object_size) {
  clear_matches(matches, places);
  for (size_t row = 0; row < rows; ++row) {
    const LabelledBox box = labelled_box(objects, row);
    size_t best = places;
    float best_merit = -INFINITY;
    for (size_t place = 0; box.is_single && place < places; ++place) {
      const float *anchor = anchors + 4 * place, held = matches[2 * place + 1];
      const float share = anchor_overlap(&box, anchor, at_object_size);
      /* Of anchors that overlap it alike, the nearest is the best. */
      const float merit = share - 1e-3f * (fabsf(anchor[1] - box.x) + fabsf(anchor[0] - box.y));
      if (merit > best_merit && held < 2) {
        best = place;
        best_merit = merit;
      }
      if (share >= 0.5f && share > held) set_match(matches, place, (float)row, share);
    }
    /* Anchors that repeat the best one could not be told from it. */
    for (size_t place = best; place < places; ++place) {
      if (memcmp(anchors + 4 * place, anchors + 4 * best, 4 * sizeof(float)) != 0) break;
      set_match(matches, place, (float)row, 2);
    }
  }
  for (size_t place = 0; place < places; ++place) matches[2 * place + 1] = matches[2 * place] >= 0 ? 1.0f : 0.0f;
  for (size_t row = 0; row < rows; ++row) {
    const LabelledBox box = labelled_box(objects, row);
    for (size_t place = 0; box.is_crowd && place < places; ++place) {
      const float* anchor = anchors + 4 * place;
      if (matches[2 * place] >= 0) continue;
      if (box_holds(&box, anchor[1], anchor[0]) || anchor_overlap(&box, anchor, at_object_size) >= 0.5f) {
        matches[2 * place] = -2;
      }
    }
  }
}

/* grid_cell: that holds this share of a side. */
static size_t grid_cell(float share, size_t cells) {
  const size_t cell = (size_t)(fminf(fmaxf(share, 0), 1) * (float)cells);
  return cell < cells ? cell : cells - 1;
}

/* match_cells: for one picture; an object takes the cell of its centre. */
static void match_cells(const float* objects, size_t rows, float* matches, size_t places, size_t columns) {
  const size_t lines = places / columns;
  clear_matches(matches, places);
  for (size_t row = 0; row < rows; ++row) {
    const LabelledBox box = labelled_box(objects, row);
    if (box.is_single) set_match(matches, grid_cell(box.y, lines) * columns + grid_cell(box.x, columns), (float)row, 1);
    if (!box.is_crowd) continue;
    for (size_t y = grid_cell(box.top, lines); y <= grid_cell(box.bottom, lines); ++y) {
      for (size_t x = grid_cell(box.left, columns); x <= grid_cell(box.right, columns); ++x) {
        if (matches[2 * (y * columns + x)] < 0) matches[2 * (y * columns + x)] = -2;
      }
    }
  }
}

/* PredictedPlaces: of one picture. Without cells, a place lies where its box does. */
typedef struct {
  const float* boxes; /* x, y, width and height */
  const float* logits;
  const float* cells; /* as anchors, or null */
  size_t places, classes;
} PredictedPlaces;

/* place_position: along x (0) or y (1). */
static float place_position(const PredictedPlaces* found, size_t place, size_t axis) {
  return found->cells != NULL ? found->cells[4 * place + 1 - axis] : found->boxes[4 * place + axis];
}

/* predicted_overlap: of a place's box with an object. */
static float predicted_overlap(const PredictedPlaces* found, size_t place, const LabelledBox* box) {
  const float* at = found->boxes + 4 * place;
  return overlap_with_box(box, at[0], at[1], at[2], at[3]);
}

/* place_alignment: score^0.5 overlap^6. */
static float place_alignment(const PredictedPlaces* found, size_t place, const LabelledBox* box) {
  const float share = predicted_overlap(found, place, box), cube = share * share * share;
  return cube * cube / sqrtf(1 + expf(-found->logits[place * found->classes + (size_t)box->class_index]));
}

/* claim_aligned_places: an object competes, by overlap, for the ten places within it that suit it best. It counts as
 * no smaller than `least`, which is a cell. */
static void claim_aligned_places(const PredictedPlaces* found, const LabelledBox* box, size_t row, const float* least,
                                 float* matches) {
  enum { MOST_CLAIMS = 10 };
  const float across = fmaxf(box->width, least != NULL ? least[3] : 0) / 2;
  const float down = fmaxf(box->height, least != NULL ? least[2] : 0) / 2;
  float alignments[MOST_CLAIMS + 1]; /* the best first */
  size_t chosen[MOST_CLAIMS + 1], count = 0;
  for (size_t place = 0; place < found->places; ++place) {
    size_t at = count;
    float alignment;
    if (!(fabsf(place_position(found, place, 0) - box->x) <= across)) continue;
    if (!(fabsf(place_position(found, place, 1) - box->y) <= down)) continue;
    alignment = place_alignment(found, place, box);
    if (!(alignment >= 0)) continue;
    for (; at > 0 && alignments[at - 1] < alignment; --at) {
      alignments[at] = alignments[at - 1];
      chosen[at] = chosen[at - 1];
    }
    alignments[at] = alignment;
    chosen[at] = place;
    count += count < MOST_CLAIMS;
  }
  for (size_t i = 0; i < count; ++i) {
    const float share = predicted_overlap(found, chosen[i], box), *held = matches + 2 * chosen[i];
    if (held[0] < 0 || share > held[1]) set_match(matches, chosen[i], (float)row, share);
  }
}

/* settle_aligned_scores: an object's best aligned place is to score its best overlap, and the others in proportion. */
static void settle_aligned_scores(const PredictedPlaces* found, const LabelledBox* box, size_t row, float* matches) {
  float best_overlap = 0, best_alignment = 1e-37f;
  for (size_t place = 0; place < found->places; ++place) {
    if (matches[2 * place] != (float)row) continue;
    best_overlap = fmaxf(best_overlap, matches[2 * place + 1]);
    matches[2 * place + 1] = place_alignment(found, place, box);
    best_alignment = fmaxf(best_alignment, matches[2 * place + 1]);
  }
  for (size_t place = 0; place < found->places; ++place) {
    if (matches[2 * place] == (float)row) matches[2 * place + 1] *= best_overlap / best_alignment;
  }
}

/* match_predictions: task-aligned matching, for one picture. */
static void match_predictions(const float* objects, size_t rows, float* matches, size_t places, const float* boxes,
                              const float* logits, size_t classes, const float* cells) {
  const PredictedPlaces found = {boxes, logits, cells, places, classes};
  const float* finest = cells;
  for (size_t place = 1; cells != NULL && place < places; ++place) {
    if (cells[4 * place + 3] < finest[3]) finest = cells + 4 * place;
  }
  clear_matches(matches, places);
  for (size_t row = 0; row < rows; ++row) {
    const LabelledBox box = labelled_box(objects, row);
    if (box.is_single) claim_aligned_places(&found, &box, row, finest, matches);
  }
  for (size_t row = 0; row < rows; ++row) {
    const LabelledBox box = labelled_box(objects, row);
    if (box.is_single) settle_aligned_scores(&found, &box, row, matches);
    for (size_t place = 0; box.is_crowd && place < places; ++place) {
      const float x = place_position(&found, place, 0), y = place_position(&found, place, 1);
      if (matches[2 * place] < 0 && box_holds(&box, x, y)) matches[2 * place] = -2;
    }
  }
}

/* wanted_scores: their sum over a picture, or 1 if that is more. */
static float wanted_scores(const float* matches, size_t places) {
  float sum = 0;
  for (size_t place = 0; place < places; ++place) sum += matches[2 * place + 1];
  return fmaxf(sum, 1);
}

/* ScoreTerm: the loss on a detector's logits, which are [places, width] for each picture. */
typedef struct {
  size_t places, width;
  size_t first_class;            /* 1 if the background has a score */
  size_t negatives_per_positive; /* only so many places of the background count, the hardest; 0 for all */
  int averages_places;
  float weight, object_weight;
  Penalty (*penalty_of)(float, float); /* null for a softmax */
} ScoreTerm;

/* place_score_loss: times `weight`, of a place that is to give `wanted` in `column`, if it has that, and 0 elsewhere. */
static float place_score_loss(const TrainCall* call, const ScoreTerm* term, const float* logits, float* gradient,
                              size_t column, float wanted, float weight) {
  const LossTerm row = {1, 1, term->width, 1, 1, 0, NULL};
  const float scale = call->sample_weight * weight;
  float sum = 0;
  if (column < term->width) gradient[column] = wanted;
  if (term->penalty_of == NULL) return weight * row_cross_entropy(&row, logits, gradient, gradient, scale);
  for (size_t i = 0; i < term->width; ++i) {
    const Penalty penalty = term->penalty_of(logits[i], gradient[i]);
    sum += penalty.value;
    gradient[i] = scale * penalty.slope;
  }
  return weight * sum;
}

/* background_lead: how far some class leads at a place of the background; the further, the harder it is. */
static float background_lead(const ScoreTerm* term, const float* logits) {
  float lead = logits[term->first_class];
  for (size_t i = term->first_class + 1; i < term->width; ++i) {
    if (logits[i] > lead) lead = logits[i];
  }
  if (term->first_class > 0) lead -= logits[0];
  return isnan(lead) ? INFINITY : lead;
}

/* score_loss: of one picture. To find the hardest places, `leads` has a float for each. */
static int score_loss(TrainCall* call, const ScoreTerm* term, const float* logits, const float* matches,
                      const float* objects, float* gradient, float* leads) {
  const size_t places = term->places, width = term->width, background = term->first_class > 0 ? 0 : width;
  const float positives = wanted_scores(matches, places);
  const float share = term->weight / (term->averages_places ? (float)places : positives);
  float sum = 0;
  memset(gradient, 0, places * width * sizeof(float));
  for (size_t place = 0, at = 0; place < places; ++place, at += width) {
    const float object = matches[2 * place];
    if (leads != NULL) leads[place] = object == -1 ? background_lead(term, logits + at) : NAN;
    if (object >= 0) {
      const size_t column = (size_t)objects[6 * (size_t)object + 4] + term->first_class;
      sum += place_score_loss(call, term, logits + at, gradient + at, column, matches[2 * place + 1],
                              share * term->object_weight);
    } else if (object == -1 && leads == NULL) {
      sum += place_score_loss(call, term, logits + at, gradient + at, background, 1, share);
    }
  }
  for (size_t left = term->negatives_per_positive * (size_t)positives; leads != NULL && left > 0; --left) {
    size_t hardest = places;
    for (size_t place = 0; place < places; ++place) {
      if (hardest == places ? !isnan(leads[place]) : leads[place] > leads[hardest]) hardest = place;
    }
    if (hardest == places) break;
    leads[hardest] = NAN;
    sum += place_score_loss(call, term, logits + hardest * width, gradient + hardest * width, background, 1, share);
  }
  return add_loss(call, sum, 1);
}

/* BoxTerm: the loss on a detector's boxes, which are [places, width] for each picture. */
typedef struct {
  size_t places, width;
  float weight;
  float scales[4]; /* y, x, height, width */
  int x_first, is_linear, at_object_size;
} BoxTerm;

/* encoded_box_penalty: the smooth L1, in an SSD's units: a tenth of the size for the centre, and a fifth for the size. */
static float encoded_box_penalty(const BoxTerm* term, const float* numbers, const LabelledBox* box, const float* anchor,
                                 float* slopes) {
  float sum = 0;
  for (int number = 0; number < 4; ++number) {
    const int axis = number % 2, at = term->x_first ? number ^ 1 : number;
    const float side = anchor[2 + axis], scale = term->scales[number];
    if (side > 0) {
      const float offset = ((axis == 0 ? box->y : box->x) - anchor[axis]) / side;
      const float ratio = (axis == 0 ? box->height : box->width) / side, size = term->at_object_size ? ratio : 1;
      const float wanted = number < 2 ? offset : term->is_linear ? ratio : logf(ratio);
      const float unit = number < 2 ? size / 10 : term->is_linear ? size / 5 : 0.2f;
      const Penalty penalty = huber_penalty((numbers[at] / scale - wanted) / unit, 0);
      sum += penalty.value;
      slopes[at] = penalty.slope / (unit * scale);
    }
  }
  return sum;
}

/* decoded_box_penalty: 1 - GIoU, which is 2 - both / either - either / hull, of x, y, width and height. */
static float decoded_box_penalty(const float* numbers, const LabelledBox* box, float* slopes) {
  const float least[2] = {box->left, box->top}, most[2] = {box->right, box->bottom};
  float own[2], low[2], high[2], shared[2], spanned[2], both, either, hull, by_either;
  for (int axis = 0; axis < 2; ++axis) {
    own[axis] = numbers[2 + axis] < 0 ? 0 : numbers[2 + axis];
    low[axis] = numbers[axis] - own[axis] / 2;
    high[axis] = numbers[axis] + own[axis] / 2;
    if (isnan(low[axis])) return NAN;
    shared[axis] = fmaxf(fminf(high[axis], most[axis]) - fmaxf(low[axis], least[axis]), 0);
    spanned[axis] = fmaxf(high[axis], most[axis]) - fminf(low[axis], least[axis]);
  }
  both = shared[0] * shared[1];
  hull = spanned[0] * spanned[1];
  either = own[0] * own[1] + box->width * box->height - both;
  by_either = both / (either * either) - 1 / hull;
  for (int axis = 0; axis < 2; ++axis) {
    /* An end that moves outward widens what is shared while it is inside the object, and the hull after that. */
    const float inside = shared[axis] > 0 ? (-1 / either - by_either) * shared[1 - axis] : 0;
    const float outside = either / (hull * hull) * spanned[1 - axis];
    const float by_low = low[axis] > least[axis] ? -inside : -outside;
    const float by_high = high[axis] < most[axis] ? inside : outside;
    slopes[axis] = by_low + by_high;
    slopes[2 + axis] = (by_high - by_low) / 2 + by_either * own[1 - axis];
  }
  return 2 - both / either - either / hull;
}

/* box_loss: of one picture. `anchors` is null where the boxes are decoded. */
static int box_loss(TrainCall* call, const BoxTerm* term, const float* boxes, const float* matches,
                    const float* objects, float* gradient, const float* anchors) {
  const float share = term->weight / wanted_scores(matches, term->places);
  float sum = 0;
  memset(gradient, 0, term->places * term->width * sizeof(float));
  for (size_t place = 0, at = 0; place < term->places; ++place, at += term->width) {
    if (matches[2 * place] >= 0) {
      const LabelledBox box = labelled_box(objects, (size_t)matches[2 * place]);
      const float weight = share * matches[2 * place + 1];
      sum += weight * (anchors != NULL ? encoded_box_penalty(term, boxes + at, &box, anchors + 4 * place, gradient + at)
                                       : decoded_box_penalty(boxes + at, &box, gradient + at));
      for (size_t i = at; i < at + 4; ++i) gradient[i] *= call->sample_weight * weight;
    }
  }
  return add_loss(call, sum, 1);
}
