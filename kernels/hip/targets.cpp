#include "kernels/hip/targets.hpp"

#include <elf.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace mvfield::kernels::hip {
namespace {

/// A test holds the flags to clang's.
constexpr Member kMembers[] = {
    {"gfx900", "gfx9-generic", 0x12c},     {"gfx902", "gfx9-generic", 0x12d},
    {"gfx904", "gfx9-generic", 0x12e},     {"gfx906", "gfx9-generic", 0x52f},
    {"gfx909", "gfx9-generic", 0x131},     {"gfx90c", "gfx9-generic", 0x132},
    {"gfx942", "gfx9-4-generic", 0x54c},   {"gfx950", "gfx9-4-generic", 0x54f},
    {"gfx1010", "gfx10-1-generic", 0x133}, {"gfx1011", "gfx10-1-generic", 0x134},
    {"gfx1012", "gfx10-1-generic", 0x135}, {"gfx1013", "gfx10-1-generic", 0x142},
    {"gfx1030", "gfx10-3-generic", 0x36},  {"gfx1031", "gfx10-3-generic", 0x37},
    {"gfx1032", "gfx10-3-generic", 0x38},  {"gfx1033", "gfx10-3-generic", 0x39},
    {"gfx1034", "gfx10-3-generic", 0x3e},  {"gfx1035", "gfx10-3-generic", 0x3d},
    {"gfx1036", "gfx10-3-generic", 0x45},  {"gfx1100", "gfx11-generic", 0x41},
    {"gfx1101", "gfx11-generic", 0x46},    {"gfx1102", "gfx11-generic", 0x47},
    {"gfx1103", "gfx11-generic", 0x44},    {"gfx1150", "gfx11-generic", 0x43},
    {"gfx1151", "gfx11-generic", 0x4a},    {"gfx1152", "gfx11-generic", 0x55},
    {"gfx1153", "gfx11-generic", 0x58},    {"gfx1200", "gfx12-generic", 0x48},
    {"gfx1201", "gfx12-generic", 0x4e},
};

constexpr int kFirstWithGenericTargets = 60'400'000;  // ROCm 6.4.
constexpr char kCodeObject5 = 3;                      // As an ELF header's ABI version.

const Member* member_named(std::string_view target) {
  const Member* member = std::ranges::find(kMembers, target, &Member::target);
  return member != std::end(kMembers) ? member : nullptr;
}

}  // namespace

std::span<const Member> members_of_generic_targets() { return kMembers; }

const CodeObject* code_object_for(std::string_view target) {
  const std::span objects = code_objects();
  const auto own = std::ranges::find(objects, target, &CodeObject::target);
  if (own != objects.end()) return &*own;
  const Member* member = member_named(target);
  return member != nullptr ? code_object_for(member->generic) : nullptr;
}

// Generic code is valid on every member, and an older runtime lacks only its name. Version 6 of the
// code object added nothing else, so the header alone turns it into the member's own, of version 5.
std::string image_for(std::string_view target, int release) {
  const CodeObject& code = *code_object_for(target);
  std::string image(code.elf);
  if (code.target == target || release >= kFirstWithGenericTargets) return image;
  image[EI_ABIVERSION] = kCodeObject5;
  std::memcpy(&image[offsetof(Elf64_Ehdr, e_flags)], &member_named(target)->elf_flags,
              sizeof(Elf64_Ehdr::e_flags));
  return image;
}

}  // namespace mvfield::kernels::hip
