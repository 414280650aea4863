#include "kernels/cpu.h"

#include <hwy/targets.h>
#include <strings.h>

#if defined(__x86_64__)
#include <cpuid.h>
#include <xmmintrin.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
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

// The sizes of the vectors that have dot products, in bytes, a bit each.
int find_dot_products() {
#if defined(__x86_64__)
  unsigned a = 0, b = 0, c = 0, d = 0;
  if (__get_cpuid_count(7, 0, &a, &b, &c, &d) == 0) return 0;
  const bool has_avx512_vnni = (c >> 11 & 1) != 0;
  const bool has_avx_vnni = a >= 1 && __get_cpuid_count(7, 1, &a, &b, &c, &d) != 0 && (a >> 4 & 1) != 0;
  return (has_avx512_vnni ? 64 : 0) | (has_avx_vnni ? 32 : 0);
#elif defined(__aarch64__) && defined(__linux__)
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0 ? 16 : 0;
#else
  return 0;
#endif
}

bool are_dot_products_allowed = true;

}  // namespace

FlushDenormals::FlushDenormals() : saved_(float_control()) { set_float_control(saved_ | flush_bits); }
FlushDenormals::~FlushDenormals() { set_float_control(saved_); }

void relax() { spin_hint(); }

const char* simd_target() { return hwy::TargetName(hwy::SupportedAndGeneratedTargets().front()); }

bool use_simd_target(const char* name) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    if (strcasecmp(name, hwy::TargetName(target)) != 0) continue;
    hwy::SetSupportedTargetsForTest(target);  // DisableTargets() does not hold in Highway 1.0.3
    allow_dot_products(false);
    return true;
  }
  return false;
}

bool has_dot_products(int vector_bytes) {
  static const int sizes = find_dot_products();
  return are_dot_products_allowed && (sizes & vector_bytes) != 0;
}

void allow_dot_products(bool are_allowed) { are_dot_products_allowed = are_allowed; }

}  // namespace circlet::kernels
