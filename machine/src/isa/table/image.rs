//! The image and export opcodes.

macro_rules! image_rows {
    ([$next:ident $($rest:ident)*] $($rows:tt)*) => { $next! { [$($rest)*] $($rows)*
        Mimg [READS_EXEC] {
            image_load             gfx6:0x00           [Varies] [B256 Varies]             [LOAD];
            image_load_mip         gfx6:0x01           [Varies] [B256 Varies]             [LOAD];
            image_load_pck         gfx6:0x02           [Varies] [B256 Varies]             [LOAD UNFORMATTED];
            image_load_pck_sgn     gfx6:0x03           [Varies] [B256 Varies]             [LOAD UNFORMATTED];
            image_load_mip_pck     gfx6:0x04           [Varies] [B256 Varies]             [LOAD UNFORMATTED];
            image_load_mip_pck_sgn gfx6:0x05           [Varies] [B256 Varies]             [LOAD UNFORMATTED];
            image_store            gfx6:0x08           []       [B256 Varies None Varies] [STORE];
            image_store_mip        gfx6:0x09           []       [B256 Varies None Varies] [STORE];
            image_store_pck        gfx6:0x0a           []       [B256 Varies None Varies] [STORE UNFORMATTED];
            image_store_mip_pck    gfx6:0x0b           []       [B256 Varies None Varies] [STORE UNFORMATTED];
            image_get_resinfo      gfx6:0x0e           [Varies] [B256 Varies]             [LOAD UNFORMATTED];
            image_atomic_swap      gfx6:0x0f gfx8:0x10 [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_cmpswap   gfx6:0x10 gfx8:0x11 [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_add       gfx6:0x11 gfx8:0x12 [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_sub       gfx6:0x12 gfx8:0x13 [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_smin      gfx6:0x14           [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_umin      gfx6:0x15           [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_smax      gfx6:0x16           [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_umax      gfx6:0x17           [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_and       gfx6:0x18           [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_or        gfx6:0x19           [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_xor       gfx6:0x1a           [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_inc       gfx6:0x1b           [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_dec       gfx6:0x1c           [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_sample           gfx6:0x20           [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_cl        gfx6:0x21           [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_d         gfx6:0x22           [Varies] [B256 Varies B128]        [LOAD];
            image_sample_d_cl      gfx6:0x23           [Varies] [B256 Varies B128]        [LOAD];
            image_sample_l         gfx6:0x24           [Varies] [B256 Varies B128]        [LOAD];
            image_sample_b         gfx6:0x25           [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_b_cl      gfx6:0x26           [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_lz        gfx6:0x27           [Varies] [B256 Varies B128]        [LOAD];
            image_sample_c         gfx6:0x28           [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_c_cl      gfx6:0x29           [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_c_d       gfx6:0x2a           [Varies] [B256 Varies B128]        [LOAD];
            image_sample_c_d_cl    gfx6:0x2b           [Varies] [B256 Varies B128]        [LOAD];
            image_sample_c_l       gfx6:0x2c           [Varies] [B256 Varies B128]        [LOAD];
            image_sample_c_b       gfx6:0x2d           [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_c_b_cl    gfx6:0x2e           [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_c_lz      gfx6:0x2f           [Varies] [B256 Varies B128]        [LOAD];
            image_sample_o         gfx6:0x30           [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_cl_o      gfx6:0x31           [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_d_o       gfx6:0x32           [Varies] [B256 Varies B128]        [LOAD];
            image_sample_d_cl_o    gfx6:0x33           [Varies] [B256 Varies B128]        [LOAD];
            image_sample_l_o       gfx6:0x34           [Varies] [B256 Varies B128]        [LOAD];
            image_sample_b_o       gfx6:0x35           [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_b_cl_o    gfx6:0x36           [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_lz_o      gfx6:0x37           [Varies] [B256 Varies B128]        [LOAD];
            image_sample_c_o       gfx6:0x38           [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_c_cl_o    gfx6:0x39           [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_c_d_o     gfx6:0x3a           [Varies] [B256 Varies B128]        [LOAD];
            image_sample_c_d_cl_o  gfx6:0x3b           [Varies] [B256 Varies B128]        [LOAD];
            image_sample_c_l_o     gfx6:0x3c           [Varies] [B256 Varies B128]        [LOAD];
            image_sample_c_b_o     gfx6:0x3d           [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_c_b_cl_o  gfx6:0x3e           [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_c_lz_o    gfx6:0x3f           [Varies] [B256 Varies B128]        [LOAD];
            image_gather4          gfx6:0x40           [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_cl       gfx6:0x41           [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_l        gfx6:0x44           [Varies] [B256 Varies B128]        [LOAD GATHER];
            image_gather4_b        gfx6:0x45           [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_b_cl     gfx6:0x46           [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_lz       gfx6:0x47           [Varies] [B256 Varies B128]        [LOAD GATHER];
            image_gather4_c        gfx6:0x48           [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_c_cl     gfx6:0x49           [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_c_l      gfx6:0x4c           [Varies] [B256 Varies B128]        [LOAD GATHER];
            image_gather4_c_b      gfx6:0x4d           [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_c_b_cl   gfx6:0x4e           [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_c_lz     gfx6:0x4f           [Varies] [B256 Varies B128]        [LOAD GATHER];
            image_gather4_o        gfx6:0x50           [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_cl_o     gfx6:0x51           [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_l_o      gfx6:0x54           [Varies] [B256 Varies B128]        [LOAD GATHER];
            image_gather4_b_o      gfx6:0x55           [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_b_cl_o   gfx6:0x56           [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_lz_o     gfx6:0x57           [Varies] [B256 Varies B128]        [LOAD GATHER];
            image_gather4_c_o      gfx6:0x58           [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_c_cl_o   gfx6:0x59           [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_c_l_o    gfx6:0x5c           [Varies] [B256 Varies B128]        [LOAD GATHER];
            image_gather4_c_b_o    gfx6:0x5d           [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_c_b_cl_o gfx6:0x5e           [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_c_lz_o   gfx6:0x5f           [Varies] [B256 Varies B128]        [LOAD GATHER];
            image_atomic_fcmpswap  gfx6:0x1d gfx8:_    [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_fmin      gfx6:0x1e gfx8:_    [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_fmax      gfx6:0x1f gfx8:_    [Varies] [B256 Varies None Varies] [ATOMIC TIED];
        }
        Mimg [READS_EXEC] {
            image_get_lod gfx6:0x60 [Varies] [B256 Varies B128] [LOAD DERIVATIVES UNFORMATTED];
        }
        Exp [READS_EXEC SIDE_EFFECTS] {
            exp gfx6:0x00 [] [B32 B32 B32 B32] [];
        }
    } };
}
pub(super) use image_rows;
