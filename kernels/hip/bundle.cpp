// Embeds the code objects. The bundle aligns each to a page, counting from its own start.
asm(".pushsection .rodata.mvfield_hip_bundle, \"a\"\n"
    ".balign 4096\n"
    ".global mvfield_hip_bundle\n"
    ".hidden mvfield_hip_bundle\n"
    "mvfield_hip_bundle:\n"
    ".incbin \"" MVFIELD_HIP_BUNDLE
    "\"\n"
    ".popsection\n");
