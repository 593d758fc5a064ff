# shellcheck shell=bash
# Installs what this machine's GPUs need. Source it after setup.sh. The kernel's driver must be there.

has_nvcc() { command -v nvcc >/dev/null || [[ -x /usr/local/cuda/bin/nvcc || -n ${CUDAToolkit_ROOT-} ]]; }

# Debian 12's is too old, so this is NVIDIA's own package of it.
install_nvcc() {
  local home=$PWD/build/nvcc toolkit
  install_packages python3-venv
  [[ -x $home/bin/pip ]] || /usr/bin/python3 -m venv "$home"
  "$home/bin/pip" install --quiet nvidia-{cuda-nvcc,cuda-runtime,cuda-crt,cuda-cccl,nvvm}==13.0.*
  toolkit=$(echo "$home"/lib/python3*/site-packages/nvidia/cu13)
  cmake_options+=("-DCUDAToolkit_ROOT=$toolkit")
}

install_hip() {
  [[ -x ${ROCM_PATH:-/opt/rocm}/llvm/bin/clang++ ]] || install_packages clang-22 lld-22
  compgen -G '/opt/rocm/lib/libamdhip64.so.*' >/dev/null || install_packages libamdhip64-dev
  [[ -w /dev/kfd ]] || say "You may not use /dev/kfd; join the group that owns it, and log in again."
}

install_gpu_tools() {
  if command -v nvidia-smi >/dev/null && ! has_nvcc; then install_nvcc; fi
  if [[ -e /dev/kfd ]]; then install_hip; fi
  [[ -e build/CMakeCache.txt ]] || cmake_options=(-DMVFIELD_NATIVE_GPUS=ON "${cmake_options[@]}")
}
