//! The image and export opcodes.

macro_rules! image_rows {
    ([$next:ident $($rest:ident)*] $($rows:tt)*) => { $next! { [$($rest)*] $($rows)*
        Mimg [READS_EXEC] {
            image_load             0x00 0x00 0x00 0x00 [Varies] [B256 Varies]             [LOAD];
            image_load_mip         0x01 0x01 0x01 0x01 [Varies] [B256 Varies]             [LOAD];
            image_load_pck         0x02 0x02 0x02 0x02 [Varies] [B256 Varies]             [LOAD UNFORMATTED];
            image_load_pck_sgn     0x03 0x03 0x03 0x03 [Varies] [B256 Varies]             [LOAD UNFORMATTED];
            image_load_mip_pck     0x04 0x04 0x04 0x04 [Varies] [B256 Varies]             [LOAD UNFORMATTED];
            image_load_mip_pck_sgn 0x05 0x05 0x05 0x05 [Varies] [B256 Varies]             [LOAD UNFORMATTED];
            image_store            0x08 0x08 0x08 0x08 []       [B256 Varies None Varies] [STORE];
            image_store_mip        0x09 0x09 0x09 0x09 []       [B256 Varies None Varies] [STORE];
            image_store_pck        0x0a 0x0a 0x0a 0x0a []       [B256 Varies None Varies] [STORE UNFORMATTED];
            image_store_mip_pck    0x0b 0x0b 0x0b 0x0b []       [B256 Varies None Varies] [STORE UNFORMATTED];
            image_get_resinfo      0x0e 0x0e 0x0e 0x0e [Varies] [B256 Varies]             [LOAD UNFORMATTED];
            image_atomic_swap      0x0f 0x0f 0x10 0x10 [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_cmpswap   0x10 0x10 0x11 0x11 [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_add       0x11 0x11 0x12 0x12 [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_sub       0x12 0x12 0x13 0x13 [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_smin      0x14 0x14 0x14 0x14 [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_umin      0x15 0x15 0x15 0x15 [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_smax      0x16 0x16 0x16 0x16 [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_umax      0x17 0x17 0x17 0x17 [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_and       0x18 0x18 0x18 0x18 [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_or        0x19 0x19 0x19 0x19 [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_xor       0x1a 0x1a 0x1a 0x1a [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_inc       0x1b 0x1b 0x1b 0x1b [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_dec       0x1c 0x1c 0x1c 0x1c [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_sample           0x20 0x20 0x20 0x20 [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_cl        0x21 0x21 0x21 0x21 [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_d         0x22 0x22 0x22 0x22 [Varies] [B256 Varies B128]        [LOAD];
            image_sample_d_cl      0x23 0x23 0x23 0x23 [Varies] [B256 Varies B128]        [LOAD];
            image_sample_l         0x24 0x24 0x24 0x24 [Varies] [B256 Varies B128]        [LOAD];
            image_sample_b         0x25 0x25 0x25 0x25 [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_b_cl      0x26 0x26 0x26 0x26 [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_lz        0x27 0x27 0x27 0x27 [Varies] [B256 Varies B128]        [LOAD];
            image_sample_c         0x28 0x28 0x28 0x28 [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_c_cl      0x29 0x29 0x29 0x29 [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_c_d       0x2a 0x2a 0x2a 0x2a [Varies] [B256 Varies B128]        [LOAD];
            image_sample_c_d_cl    0x2b 0x2b 0x2b 0x2b [Varies] [B256 Varies B128]        [LOAD];
            image_sample_c_l       0x2c 0x2c 0x2c 0x2c [Varies] [B256 Varies B128]        [LOAD];
            image_sample_c_b       0x2d 0x2d 0x2d 0x2d [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_c_b_cl    0x2e 0x2e 0x2e 0x2e [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_c_lz      0x2f 0x2f 0x2f 0x2f [Varies] [B256 Varies B128]        [LOAD];
            image_sample_o         0x30 0x30 0x30 0x30 [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_cl_o      0x31 0x31 0x31 0x31 [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_d_o       0x32 0x32 0x32 0x32 [Varies] [B256 Varies B128]        [LOAD];
            image_sample_d_cl_o    0x33 0x33 0x33 0x33 [Varies] [B256 Varies B128]        [LOAD];
            image_sample_l_o       0x34 0x34 0x34 0x34 [Varies] [B256 Varies B128]        [LOAD];
            image_sample_b_o       0x35 0x35 0x35 0x35 [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_b_cl_o    0x36 0x36 0x36 0x36 [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_lz_o      0x37 0x37 0x37 0x37 [Varies] [B256 Varies B128]        [LOAD];
            image_sample_c_o       0x38 0x38 0x38 0x38 [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_c_cl_o    0x39 0x39 0x39 0x39 [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_c_d_o     0x3a 0x3a 0x3a 0x3a [Varies] [B256 Varies B128]        [LOAD];
            image_sample_c_d_cl_o  0x3b 0x3b 0x3b 0x3b [Varies] [B256 Varies B128]        [LOAD];
            image_sample_c_l_o     0x3c 0x3c 0x3c 0x3c [Varies] [B256 Varies B128]        [LOAD];
            image_sample_c_b_o     0x3d 0x3d 0x3d 0x3d [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_c_b_cl_o  0x3e 0x3e 0x3e 0x3e [Varies] [B256 Varies B128]        [LOAD DERIVATIVES];
            image_sample_c_lz_o    0x3f 0x3f 0x3f 0x3f [Varies] [B256 Varies B128]        [LOAD];
            image_gather4          0x40 0x40 0x40 0x40 [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_cl       0x41 0x41 0x41 0x41 [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_l        0x44 0x44 0x44 0x44 [Varies] [B256 Varies B128]        [LOAD GATHER];
            image_gather4_b        0x45 0x45 0x45 0x45 [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_b_cl     0x46 0x46 0x46 0x46 [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_lz       0x47 0x47 0x47 0x47 [Varies] [B256 Varies B128]        [LOAD GATHER];
            image_gather4_c        0x48 0x48 0x48 0x48 [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_c_cl     0x49 0x49 0x49 0x49 [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_c_l      0x4c 0x4c 0x4c 0x4c [Varies] [B256 Varies B128]        [LOAD GATHER];
            image_gather4_c_b      0x4d 0x4d 0x4d 0x4d [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_c_b_cl   0x4e 0x4e 0x4e 0x4e [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_c_lz     0x4f 0x4f 0x4f 0x4f [Varies] [B256 Varies B128]        [LOAD GATHER];
            image_gather4_o        0x50 0x50 0x50 0x50 [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_cl_o     0x51 0x51 0x51 0x51 [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_l_o      0x54 0x54 0x54 0x54 [Varies] [B256 Varies B128]        [LOAD GATHER];
            image_gather4_b_o      0x55 0x55 0x55 0x55 [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_b_cl_o   0x56 0x56 0x56 0x56 [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_lz_o     0x57 0x57 0x57 0x57 [Varies] [B256 Varies B128]        [LOAD GATHER];
            image_gather4_c_o      0x58 0x58 0x58 0x58 [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_c_cl_o   0x59 0x59 0x59 0x59 [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_c_l_o    0x5c 0x5c 0x5c 0x5c [Varies] [B256 Varies B128]        [LOAD GATHER];
            image_gather4_c_b_o    0x5d 0x5d 0x5d 0x5d [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_c_b_cl_o 0x5e 0x5e 0x5e 0x5e [Varies] [B256 Varies B128]        [LOAD GATHER DERIVATIVES];
            image_gather4_c_lz_o   0x5f 0x5f 0x5f 0x5f [Varies] [B256 Varies B128]        [LOAD GATHER];
            image_get_lod          0x60 0x60 0x60 0x60 [Varies] [B256 Varies B128]        [LOAD DERIVATIVES UNFORMATTED];
            image_atomic_fcmpswap  0x1d 0x1d _    _    [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_fmin      0x1e 0x1e _    _    [Varies] [B256 Varies None Varies] [ATOMIC TIED];
            image_atomic_fmax      0x1f 0x1f _    _    [Varies] [B256 Varies None Varies] [ATOMIC TIED];
        }
        Exp [READS_EXEC SIDE_EFFECTS] {
            exp 0x00 0x00 0x00 0x00 [] [B32 B32 B32 B32] [];
        }
    } };
}
pub(super) use image_rows;
