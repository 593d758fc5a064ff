// The functions of the HIP runtime that we call, as MVFIELD_HIP_FUNCTION(name, type). They are the
// same in ROCm 5 to 7. A test holds them to AMD's own header.
// clang-format off
MVFIELD_HIP_FUNCTION(hipGetErrorString,               const char*(Status))
MVFIELD_HIP_FUNCTION(hipRuntimeGetVersion,            Status(int*))
MVFIELD_HIP_FUNCTION(hipGetDeviceCount,               Status(int*))
MVFIELD_HIP_FUNCTION(hipGetDeviceProperties,          Status(Properties*, int))
MVFIELD_HIP_FUNCTION(hipDeviceGetAttribute,           Status(int*, Attribute, int))
MVFIELD_HIP_FUNCTION(hipGetDevice,                    Status(int*))
MVFIELD_HIP_FUNCTION(hipSetDevice,                    Status(int))
MVFIELD_HIP_FUNCTION(hipDeviceSynchronize,            Status())
MVFIELD_HIP_FUNCTION(hipDeviceGetStreamPriorityRange, Status(int*, int*))

MVFIELD_HIP_FUNCTION(hipModuleLoadData,               Status(Module*, const void*))
MVFIELD_HIP_FUNCTION(hipModuleUnload,                 Status(Module))
MVFIELD_HIP_FUNCTION(hipModuleGetFunction,            Status(Function*, Module, const char*))
MVFIELD_HIP_FUNCTION(hipModuleLaunchKernel,           Status(Function, unsigned, unsigned, unsigned,
                                                             unsigned, unsigned, unsigned, unsigned,
                                                             Stream, void**, void**))

MVFIELD_HIP_FUNCTION(hipMalloc,                       Status(void**, std::size_t))
MVFIELD_HIP_FUNCTION(hipFree,                         Status(void*))
MVFIELD_HIP_FUNCTION(hipHostMalloc,                   Status(void**, std::size_t, unsigned))
MVFIELD_HIP_FUNCTION(hipHostFree,                     Status(void*))
MVFIELD_HIP_FUNCTION(hipMemcpyAsync,                  Status(void*, const void*, std::size_t, CopyKind,
                                                             Stream))
MVFIELD_HIP_FUNCTION(hipMemcpy2DAsync,                Status(void*, std::size_t, const void*, std::size_t,
                                                             std::size_t, std::size_t, CopyKind, Stream))

MVFIELD_HIP_FUNCTION(hipStreamCreateWithPriority,     Status(Stream*, unsigned, int))
MVFIELD_HIP_FUNCTION(hipStreamDestroy,                Status(Stream))
MVFIELD_HIP_FUNCTION(hipStreamWaitEvent,              Status(Stream, Event, unsigned))
MVFIELD_HIP_FUNCTION(hipStreamSynchronize,            Status(Stream))
MVFIELD_HIP_FUNCTION(hipEventCreateWithFlags,         Status(Event*, unsigned))
MVFIELD_HIP_FUNCTION(hipEventDestroy,                 Status(Event))
MVFIELD_HIP_FUNCTION(hipEventRecord,                  Status(Event, Stream))
MVFIELD_HIP_FUNCTION(hipEventSynchronize,             Status(Event))
// clang-format on
