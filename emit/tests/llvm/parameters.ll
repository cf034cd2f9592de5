; A pixel shader that loads its parameters, interpolates, samples in a loop and exports.
define amdgpu_ps void @main(<8 x i32> inreg %image, <4 x i32> inreg %sampler, i32 inreg %mask, <2 x float> %ij) {
entry:
  %i = extractelement <2 x float> %ij, i32 0
  %j = extractelement <2 x float> %ij, i32 1
  %p = call float @llvm.amdgcn.lds.param.load(i32 1, i32 2, i32 %mask)
  %part = call float @llvm.amdgcn.interp.inreg.p10(float %p, float %i, float %p)
  %start = call float @llvm.amdgcn.interp.inreg.p2(float %p, float %j, float %part)
  br label %loop
loop:
  %u = phi float [ %start, %entry ], [ %next, %loop ]
  %texel = call float @llvm.amdgcn.image.sample.2d.f32.f32(i32 1, float %u, float %j, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %next = fadd float %u, %texel
  %again = fcmp olt float %next, 100.0
  br i1 %again, label %loop, label %done
done:
  call void @llvm.amdgcn.exp.f32(i32 0, i32 3, float %next, float %start, float poison, float poison, i1 true, i1 true)
  ret void
}
