#include "kernels/cpu.h"

#include <hwy/targets.h>
#include <strings.h>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace circlet::kernels {
namespace {

#if defined(__x86_64__)
constexpr unsigned long flush_bits = 0x8040;  // flush to zero, denormals are zero
unsigned long float_control() { return _mm_getcsr(); }
void set_float_control(unsigned long bits) { _mm_setcsr(bits); }
void spin_hint() { _mm_pause(); }
#elif defined(__aarch64__)
constexpr unsigned long flush_bits = 1UL << 24;
unsigned long float_control() {
  unsigned long bits = 0;
  asm volatile("mrs %0, fpcr" : "=r"(bits));
  return bits;
}
void set_float_control(unsigned long bits) { asm volatile("msr fpcr, %0" : : "r"(bits)); }
void spin_hint() { asm volatile("yield"); }
#else
constexpr unsigned long flush_bits = 0;
unsigned long float_control() { return 0; }
void set_float_control(unsigned long /*bits*/) {}
void spin_hint() {}
#endif

}  // namespace

FlushDenormals::FlushDenormals() : saved_(float_control()) { set_float_control(saved_ | flush_bits); }
FlushDenormals::~FlushDenormals() { set_float_control(saved_); }

void relax() { spin_hint(); }

const char* simd_target() { return hwy::TargetName(hwy::SupportedAndGeneratedTargets().front()); }

bool use_simd_target(const char* name) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    if (strcasecmp(name, hwy::TargetName(target)) != 0) continue;
    hwy::SetSupportedTargetsForTest(target);  // DisableTargets() does not hold in Highway 1.0.3
    return true;
  }
  return false;
}

}  // namespace circlet::kernels
