// Embeds the compiled kernels.
asm(".pushsection .nv_fatbin, \"a\"\n"
    ".balign 64\n"
    ".global mvfield_cuda_fatbin\n"
    ".hidden mvfield_cuda_fatbin\n"
    "mvfield_cuda_fatbin:\n"
    ".incbin \"" MVFIELD_FATBIN
    "\"\n"
    ".popsection\n");
