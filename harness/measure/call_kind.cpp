#include "measure/call_kind.hpp"

#include <map>

namespace paceline {

CallKind kind_of_call(std::string_view function) {
  static const std::map<std::string_view, CallKind> kinds{
      {"cuLaunchKernel", CallKind::launch},
      {"cuLaunchKernelEx", CallKind::launch},
      {"cuLaunchCooperativeKernel", CallKind::launch},
      {"cudaLaunchKernel", CallKind::launch},
      {"cudaLaunchKernelExC", CallKind::launch},
      {"cudaLaunchCooperativeKernel", CallKind::launch},
      {"cuGraphLaunch", CallKind::graph_launch},

      {"cuCtxSynchronize", CallKind::synchronization},
      {"cuStreamSynchronize", CallKind::synchronization},
      {"cuEventSynchronize", CallKind::synchronization},
      // Blocking copies wait for the stream too.
      {"cuMemcpy", CallKind::synchronization},
      {"cuMemcpyDtoH", CallKind::synchronization},
      {"cuMemcpyHtoD", CallKind::synchronization},
      {"cuMemcpyAtoH", CallKind::synchronization},
      {"cuMemcpyHtoA", CallKind::synchronization},
      {"cuMemcpy2D", CallKind::synchronization},
      {"cuMemcpy2DUnaligned", CallKind::synchronization},
      {"cuMemcpy3D", CallKind::synchronization},

      {"cuMemAlloc", CallKind::allocation},
      {"cuMemAllocPitch", CallKind::allocation},
      {"cuMemAllocManaged", CallKind::allocation},
      {"cuMemAllocAsync", CallKind::allocation},
      {"cuMemAllocFromPoolAsync", CallKind::allocation},
      {"cuMemAllocHost", CallKind::allocation},
      {"cuMemHostAlloc", CallKind::allocation},
      {"cuMemHostRegister", CallKind::allocation},
      {"cuMemCreate", CallKind::allocation},
      {"cuArrayCreate", CallKind::allocation},
      {"cuArray3DCreate", CallKind::allocation},
      {"cuMipmappedArrayCreate", CallKind::allocation},

      {"cuStreamBeginCapture", CallKind::capture},
      {"cuStreamBeginCaptureToGraph", CallKind::capture},
      {"cuModuleUnload", CallKind::unload},
      {"cuLibraryUnload", CallKind::unload},
      {"cuMemPoolDestroy", CallKind::unload},
  };
  const auto kind = kinds.find(function.substr(0, function.find('_')));
  return kind == kinds.end() ? CallKind::other : kind->second;
}

}  // namespace paceline
