// How fast one instruction runs when nothing else is in its way.
#pragma once

#include <map>
#include <string>

namespace mvfield::kernels::cpu {

enum class Instruction {
  sad,            ///< Of bytes: psadbw, or NEON's uabd with udot.
  sliding_sad,    ///< mpsadbw or vdbpsadbw.
  byte_multiply,  ///< pmaddubsw.
  word_multiply,  ///< pmaddwd.
  word_add,
  store,
};

/// Runs an instruction on registers many times. Returns the differences, products, sums or bytes.
using Probe = double (*)(Instruction instruction);

/// By the name of the instruction set. ceilings.cpp is compiled once for each, and adds its own.
inline std::map<std::string, Probe>& probes() {
  static std::map<std::string, Probe> all;
  return all;
}

}  // namespace mvfield::kernels::cpu
