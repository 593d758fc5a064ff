// x265 trusts its records, and crashes or writes a broken stream if one is wrong.
#pragma once

#include "tools/me-encode/lookahead/references.hpp"

namespace mvfield::encode {

class Checker {
 public:
  explicit Checker(const Rules& rules) : rules_(rules), window_(rules) {}

  /// Takes the next frame in coding order. Throws unless x265 can code it as it stands.
  void check(const Coding& coding);

 private:
  void check_order(const Coding& coding);

  Rules rules_;
  ReferenceWindow window_;
  std::int64_t last_ = -1;             ///< The highest number so far.
  std::vector<std::int64_t> awaited_;  ///< The B frames before it that are still to come.
  bool may_refer_to_b_ = false;
};

}  // namespace mvfield::encode
