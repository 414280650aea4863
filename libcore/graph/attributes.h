// The primitives, a struct of attributes each. A struct says what a node means, and holds only what the shapes of the
// node and its inputs do not tell. Builders and gradient rules are in primitives/, and kernels in backends/.
#pragma once

#include <variant>

#include "graph/attributes/axes.h"
#include "graph/attributes/elements.h"
#include "graph/attributes/integers.h"
#include "graph/attributes/movement.h"
#include "graph/attributes/products.h"
#include "graph/attributes/rounding.h"
#include "graph/attributes/training.h"
#include "graph/attributes/values.h"

namespace circlet::prim {

using Attributes =
    std::variant<Constant, Table, Variable, Argument, Input, Target, Output, Cache, Cached, State, Recall, Carry,
                 Reshape, View, Assembly, Gather, Unary, UnaryGradient, Binary, Select, Convert, Narrow, PackMask,
                 ApplyMask, Reduce, CumulativeSum, Ranking, Suppression, Softmax, SoftmaxGradient, Fourier, MatMul,
                 Convolution, ConvolutionChain, Pool, PoolGradient, Round, RoundRows, RangeGate, ChannelExtremes,
                 SpreadWeights, RoundWeights, Unpack, PackWeights, PackRounded, UnpackRounded, InputCodes,
                 IntegerFilter, IntegerLayer, IntegerAdd, IntegerPool, Loss, Tally, SumWorkers, SquaredNorm, Clip,
                 Update, Accumulate, Keep, Chain, Normalize, RowMoments, NormalizeGradient, ScaleGradient, Attention,
                 AttentionGradient, Matching, ScoreLoss, BoxLoss, LabelLoss>;

}  // namespace circlet::prim
