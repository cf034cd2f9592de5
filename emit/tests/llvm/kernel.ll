; A kernel with shared memory, a barrier, divisions and an atomic.
@shared = addrspace(3) global [64 x double] poison

define amdgpu_kernel void @main(ptr addrspace(1) %values, ptr addrspace(1) %counter, i32 %divisor) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr double, ptr addrspace(1) %values, i32 %lane
  %value = load double, ptr addrspace(1) %own
  %slot = getelementptr double, ptr addrspace(3) @shared, i32 %lane
  store double %value, ptr addrspace(3) %slot
  call void @llvm.amdgcn.s.barrier()
  %other = urem i32 %lane, %divisor
  %other_slot = getelementptr double, ptr addrspace(3) @shared, i32 %other
  %weight = load double, ptr addrspace(3) %other_slot
  %is_larger = fcmp ogt double %value, %weight
  br i1 %is_larger, label %divide, label %done
divide:
  %ratio = fdiv double %value, %weight
  store double %ratio, ptr addrspace(1) %own
  %old = atomicrmw add ptr addrspace(1) %counter, i32 %other monotonic
  br label %done
done:
  ret void
}
