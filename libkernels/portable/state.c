/* The state of training, which is the arena's first bytes, and what a call does to it. backends/c/state_layout.cpp reads
 * and writes the same format. */

/* TARGET_FAILURE: a failure, which the header lists. */
enum { TARGET_FAILURE = 2 };

/* RATE_FAILURE: a failure, which the header lists. */
enum { RATE_FAILURE = 3 };

/* LOSS_FAILURE: a failure, which the header lists. */
enum { LOSS_FAILURE = 4 };

/* DAMAGED_STATE_FAILURE: a failure, which the header lists. */
enum { DAMAGED_STATE_FAILURE = 5 };

/* FOREIGN_STATE_FAILURE: a failure, which the header lists. */
enum { FOREIGN_STATE_FAILURE = 6 };

/* StateHeader: a description of the variables follows it, and then their values. */
typedef struct {
  uint32_t magic, version;
  uint32_t sums[2]; /* of all that follows */
  uint32_t bytes, model_checksum;
  uint32_t step; /* the updates so far */
  uint32_t call; /* the calls since the last of them */
  float counted; /* how many calls' worth of their labels were not ignored */
} StateHeader;

/* state_sums: Fletcher's two sums over words. The second rotates, or two flipped signs could cancel. */
static void state_sums(const void* state, size_t bytes, uint32_t sums[2]) {
  const unsigned char* at = (const unsigned char*)state + offsetof(StateHeader, bytes);
  const unsigned char* const end = (const unsigned char*)state + bytes;
  uint32_t plain = 1, weighted = 0, first, second;
  for (; at != end; at += 8) {
    memcpy(&first, at, 4);
    memcpy(&second, at + 4, 4);
    plain += first;
    weighted = (weighted >> 7 | weighted << 25) + plain;
    plain += second;
    weighted = (weighted >> 7 | weighted << 25) + plain;
  }
  sums[0] = plain;
  sums[1] = weighted;
}

/* state_seal: makes the checksum right. */
static void state_seal(void* state, size_t bytes) {
  uint32_t sums[2];
  state_sums(state, bytes, sums);
  memcpy((unsigned char*)state + offsetof(StateHeader, sums), sums, sizeof sums);
}

/* state_check: 0 if the state is whole and opens as `own` does, or else a failure. */
static int state_check(const void* state, const unsigned char* own, size_t own_bytes) {
  const size_t fixed = sizeof(StateHeader);
  StateHeader found, wanted;
  uint32_t sums[2];
  memcpy(&found, state, fixed);
  memcpy(&wanted, own, fixed);
  if (found.magic != wanted.magic) return DAMAGED_STATE_FAILURE;
  if (found.version != wanted.version || found.bytes != wanted.bytes) return FOREIGN_STATE_FAILURE;
  state_sums(state, wanted.bytes, sums);
  if (memcmp(found.sums, sums, sizeof sums) != 0) return DAMAGED_STATE_FAILURE;
  if (found.model_checksum != wanted.model_checksum) return FOREIGN_STATE_FAILURE;
  return memcmp((const unsigned char*)state + fixed, own + fixed, own_bytes - fixed) != 0 ? FOREIGN_STATE_FAILURE : 0;
}

/* MomentDecay: of one of Adam's two averages. */
typedef struct {
  float beta, one_minus_beta, log_beta;
} MomentDecay;

/* TrainRule: the settings of training. */
typedef struct {
  uint32_t calls_per_step;
  int pools_labels;                     /* a step is a mean over the labels that count in all its calls together */
  int descends;                         /* the backward pass is to give the weights' changes, not their gradients */
  float sample_weight, reported_weight; /* of one sample: in the step's loss, and in that which a call gives */
  float gradient_decay, weight_decay;   /* the first is added to the gradient; the second is AdamW's */
  float momentum;
  int is_adam;
  float epsilon;
  MomentDecay mean, power;
} TrainRule;

/* TrainCall: what the nodes of one call share. */
typedef struct {
  const TrainRule* rule;
  int starts_batch, ends_batch;
  float loss;
  float sample_weight;  /* by which a loss scales its gradient */
  float counted;        /* as in the StateHeader */
  float squared_norm;   /* of the gradients so far */
  float gradient_scale; /* from ignored labels and from clipping */
  float weight_factor, step_size, root_correction;
} TrainCall;

/* train_call_start: 0, or a failure. */
static int train_call_start(TrainCall* call, const TrainRule* rule, const void* state, float rate) {
  StateHeader header;
  memcpy(&header, state, sizeof header);
  call->rule = rule;
  call->starts_batch = header.call == 0;
  call->ends_batch = header.call >= rule->calls_per_step - 1;
  call->loss = call->squared_norm = 0;
  call->sample_weight = rule->descends ? -rate * rule->sample_weight : rule->sample_weight;
  call->counted = header.counted;
  call->gradient_scale = call->root_correction = 1;
  call->weight_factor = 1 - rate * rule->weight_decay;
  call->step_size = rate;
  if (rule->is_adam) {
    const float step = (float)header.step + 1;
    call->step_size = rate / -expm1f(step * rule->mean.log_beta);
    call->root_correction = 1 / sqrtf(-expm1f(step * rule->power.log_beta));
  }
  return rate >= 0 && isfinite(rate) ? 0 : RATE_FAILURE;
}

/* train_call_end: counts the call, and gives its loss unless `loss` is null. */
static void train_call_end(const TrainCall* call, void* state, size_t bytes, float* loss) {
  StateHeader header;
  memcpy(&header, state, sizeof header);
  if (call->ends_batch && header.step < UINT32_MAX) ++header.step;
  header.call = call->ends_batch ? 0 : header.call + 1;
  header.counted = call->ends_batch ? 0 : call->counted;
  memcpy(state, &header, sizeof header);
  state_seal(state, bytes);
  if (loss != NULL) *loss = call->loss;
}
