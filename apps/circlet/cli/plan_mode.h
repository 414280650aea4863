// Whose memory plan-memory shows.
#pragma once

namespace circlet::app {

// Whose memory a plan shows: circlet's while it trains, an interpreter's, or that of exported C without training.
enum class PlanMode { Train, Inference, CInference };

}  // namespace circlet::app
