// Succeeds if CUPTI reports a launch on this machine. Sandboxes such as gVisor may refuse it.

#include <cupti.h>

__global__ void nothing() {}

int main() {
  bool seen = false;
  CUpti_SubscriberHandle subscriber = nullptr;
  const auto note = [](void* flag, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {
    *static_cast<bool*>(flag) = true;
  };
  cuptiSubscribe(&subscriber, note, &seen);
  cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                      CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
  cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API,
                      CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000);
  nothing<<<1, 1>>>();
  return cudaDeviceSynchronize() == cudaSuccess && seen ? 0 : 1;
}
