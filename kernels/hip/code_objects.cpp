// Embeds the code objects, which the build lists in code_objects.inc.
#include "kernels/hip/targets.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define MVFIELD_CODE_OBJECT(symbol, target, path)                                            \
  asm(".pushsection .rodata." #symbol                                                        \
      ", \"a\"\n.balign 64\n"                                                                \
      ".global " #symbol ", " #symbol "_end\n.hidden " #symbol ", " #symbol "_end\n" #symbol \
      ":\n.incbin \"" path "\"\n" #symbol "_end:\n.popsection\n");                           \
  extern "C" const char symbol[], symbol##_end[];
#include "code_objects.inc"
#undef MVFIELD_CODE_OBJECT

std::span<const mvfield::kernels::hip::CodeObject> mvfield::kernels::hip::code_objects() {
  static const CodeObject objects[] = {
#define MVFIELD_CODE_OBJECT(symbol, target, path) {target, {symbol, symbol##_end}},
#include "code_objects.inc"
#undef MVFIELD_CODE_OBJECT
  };
  return objects;
}
// NOLINTEND(bugprone-macro-parentheses)
