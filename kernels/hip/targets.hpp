// Which of the embedded code objects an AMD GPU runs.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace mvfield::kernels::hip {

struct CodeObject {
  std::string_view target;  ///< Such as "gfx90a" or "gfx11-generic".
  std::string_view elf;
};

std::span<const CodeObject> code_objects();

/// A GPU that runs the code of a generic target.
struct Member {
  std::string_view target;
  std::string_view generic;
  std::uint32_t elf_flags;  ///< Those of code that was built for it alone.
};

std::span<const Member> members_of_generic_targets();

/// The GPU's own, or else its generic target's. Null if there is neither.
const CodeObject* code_object_for(std::string_view target);

/// What to give a runtime of that release, as hipRuntimeGetVersion() has it.
std::string image_for(std::string_view target, int release);

}  // namespace mvfield::kernels::hip
