//! The buffer opcodes.

macro_rules! buffer_rows {
    ([$next:ident $($rest:ident)*] $($rows:tt)*) => { $next! { [$($rest)*] $($rows)*
        Mubuf [] {
            buffer_wbinvl1     gfx6:0x71 gfx8:0x3e gfx10:_   [] [] [SIDE_EFFECTS];
            buffer_wbinvl1_vol gfx7:0x70 gfx8:0x3f gfx10:_   [] [] [SIDE_EFFECTS];
            buffer_gl0_inv     gfx10:0x71 gfx11:0x2b gfx12:_ [] [] [SIDE_EFFECTS];
            buffer_gl1_inv     gfx10:0x72 gfx11:0x2c gfx12:_ [] [] [SIDE_EFFECTS];
        }
        Mubuf [READS_EXEC] {
            buffer_load_format_x         gfx6:0x00                                 [B32] [B128 Varies B32]      [LOAD];
            buffer_load_format_xy        gfx6:0x01                                 [B64] [B128 Varies B32]      [LOAD];
            buffer_load_format_xyz       gfx6:0x02                                 [B96] [B128 Varies B32]      [LOAD];
            buffer_load_format_xyzw      gfx6:0x03                                 [B128] [B128 Varies B32]     [LOAD];
            buffer_store_format_x        gfx6:0x04                                 []    [B128 Varies B32 B32]  [STORE];
            buffer_store_format_xy       gfx6:0x05                                 []    [B128 Varies B32 B64]  [STORE];
            buffer_store_format_xyz      gfx6:0x06                                 []    [B128 Varies B32 B96]  [STORE];
            buffer_store_format_xyzw     gfx6:0x07                                 []    [B128 Varies B32 B128] [STORE];
            buffer_load_format_d16_x     gfx8:0x08 gfx10:0x80 gfx11:0x08           [Varies] [B128 Varies B32]   [LOAD FORMAT_D16];
            buffer_load_format_d16_xy    gfx8:0x09 gfx10:0x81 gfx11:0x09           [Varies] [B128 Varies B32]   [LOAD FORMAT_D16];
            buffer_load_format_d16_xyz   gfx8:0x0a gfx10:0x82 gfx11:0x0a           [Varies] [B128 Varies B32]   [LOAD FORMAT_D16];
            buffer_load_format_d16_xyzw  gfx8:0x0b gfx10:0x83 gfx11:0x0b           [Varies] [B128 Varies B32]   [LOAD FORMAT_D16];
            buffer_store_format_d16_x    gfx8:0x0c gfx10:0x84 gfx11:0x0c           []    [B128 Varies B32 Varies] [STORE FORMAT_D16];
            buffer_store_format_d16_xy   gfx8:0x0d gfx10:0x85 gfx11:0x0d           []    [B128 Varies B32 Varies] [STORE FORMAT_D16];
            buffer_store_format_d16_xyz  gfx8:0x0e gfx10:0x86 gfx11:0x0e           []    [B128 Varies B32 Varies] [STORE FORMAT_D16];
            buffer_store_format_d16_xyzw gfx8:0x0f gfx10:0x87 gfx11:0x0f           []    [B128 Varies B32 Varies] [STORE FORMAT_D16];
            buffer_load_ubyte            gfx6:0x08 gfx8:0x10 gfx10:0x08 gfx11:0x10 [B32] [B128 Varies B32]      [LOAD];
            buffer_load_sbyte            gfx6:0x09 gfx8:0x11 gfx10:0x09 gfx11:0x11 [B32] [B128 Varies B32]      [LOAD];
            buffer_load_ushort           gfx6:0x0a gfx8:0x12 gfx10:0x0a gfx11:0x12 [B32] [B128 Varies B32]      [LOAD];
            buffer_load_sshort           gfx6:0x0b gfx8:0x13 gfx10:0x0b gfx11:0x13 [B32] [B128 Varies B32]      [LOAD];
            buffer_load_dword            gfx6:0x0c gfx8:0x14 gfx10:0x0c gfx11:0x14 [B32] [B128 Varies B32]      [LOAD];
            buffer_load_dwordx2          gfx6:0x0d gfx8:0x15 gfx10:0x0d gfx11:0x15 [B64] [B128 Varies B32]      [LOAD];
            buffer_load_dwordx3          gfx7:0x0f gfx8:0x16 gfx10:0x0f gfx11:0x16 [B96] [B128 Varies B32]      [LOAD];
            buffer_load_dwordx4          gfx6:0x0e gfx8:0x17 gfx10:0x0e gfx11:0x17 [B128] [B128 Varies B32]     [LOAD];
            buffer_store_byte            gfx6:0x18                                 []    [B128 Varies B32 B32]  [STORE];
            buffer_store_byte_d16_hi     gfx9:0x19 gfx11:0x24                      []    [B128 Varies B32 B32]  [STORE];
            buffer_store_short           gfx6:0x1a gfx11:0x19                      []    [B128 Varies B32 B32]  [STORE];
            buffer_store_short_d16_hi    gfx9:0x1b gfx11:0x25                      []    [B128 Varies B32 B32]  [STORE];
            buffer_store_dword           gfx6:0x1c gfx11:0x1a                      []    [B128 Varies B32 B32]  [STORE];
            buffer_store_dwordx2         gfx6:0x1d gfx11:0x1b                      []    [B128 Varies B32 B64]  [STORE];
            buffer_store_dwordx3         gfx7:0x1f gfx8:0x1e gfx10:0x1f gfx11:0x1c []    [B128 Varies B32 B96]  [STORE];
            buffer_store_dwordx4         gfx6:0x1e gfx8:0x1f gfx10:0x1e gfx11:0x1d []    [B128 Varies B32 B128] [STORE];
            buffer_load_ubyte_d16        gfx9:0x20 gfx11:0x1e                      [B32] [B128 Varies B32 B32]  [LOAD TIED];
            buffer_load_ubyte_d16_hi     gfx9:0x21                                 [B32] [B128 Varies B32 B32]  [LOAD TIED];
            buffer_load_sbyte_d16        gfx9:0x22 gfx11:0x1f                      [B32] [B128 Varies B32 B32]  [LOAD TIED];
            buffer_load_sbyte_d16_hi     gfx9:0x23 gfx11:0x22                      [B32] [B128 Varies B32 B32]  [LOAD TIED];
            buffer_load_short_d16        gfx9:0x24 gfx11:0x20                      [B32] [B128 Varies B32 B32]  [LOAD TIED];
            buffer_load_short_d16_hi     gfx9:0x25 gfx11:0x23                      [B32] [B128 Varies B32 B32]  [LOAD TIED];
            buffer_atomic_swap           gfx6:0x30 gfx8:0x40 gfx10:0x30 gfx11:0x33 [B32] [B128 Varies B32 B32]  [ATOMIC TIED];
            buffer_atomic_cmpswap        gfx6:0x31 gfx8:0x41 gfx10:0x31 gfx11:0x34 [B32] [B128 Varies B32 B64]  [ATOMIC TIED];
            buffer_atomic_add            gfx6:0x32 gfx8:0x42 gfx10:0x32 gfx11:0x35 [B32] [B128 Varies B32 B32]  [ATOMIC TIED];
            buffer_atomic_sub            gfx6:0x33 gfx8:0x43 gfx10:0x33 gfx11:0x36 [B32] [B128 Varies B32 B32]  [ATOMIC TIED];
            buffer_atomic_smin           gfx6:0x35 gfx8:0x44 gfx10:0x35 gfx11:0x38 [B32] [B128 Varies B32 B32]  [ATOMIC TIED];
            buffer_atomic_umin           gfx6:0x36 gfx8:0x45 gfx10:0x36 gfx11:0x39 [B32] [B128 Varies B32 B32]  [ATOMIC TIED];
            buffer_atomic_smax           gfx6:0x37 gfx8:0x46 gfx10:0x37 gfx11:0x3a [B32] [B128 Varies B32 B32]  [ATOMIC TIED];
            buffer_atomic_umax           gfx6:0x38 gfx8:0x47 gfx10:0x38 gfx11:0x3b [B32] [B128 Varies B32 B32]  [ATOMIC TIED];
            buffer_atomic_and            gfx6:0x39 gfx8:0x48 gfx10:0x39 gfx11:0x3c [B32] [B128 Varies B32 B32]  [ATOMIC TIED];
            buffer_atomic_or             gfx6:0x3a gfx8:0x49 gfx10:0x3a gfx11:0x3d [B32] [B128 Varies B32 B32]  [ATOMIC TIED];
            buffer_atomic_xor            gfx6:0x3b gfx8:0x4a gfx10:0x3b gfx11:0x3e [B32] [B128 Varies B32 B32]  [ATOMIC TIED];
            buffer_atomic_inc            gfx6:0x3c gfx8:0x4b gfx10:0x3c gfx11:0x3f [B32] [B128 Varies B32 B32]  [ATOMIC TIED];
            buffer_atomic_dec            gfx6:0x3d gfx8:0x4c gfx10:0x3d gfx11:0x40 [B32] [B128 Varies B32 B32]  [ATOMIC TIED];
            buffer_atomic_swap_x2        gfx6:0x50 gfx8:0x60 gfx10:0x50 gfx11:0x41 [B64] [B128 Varies B32 B64]  [ATOMIC TIED];
            buffer_atomic_cmpswap_x2     gfx6:0x51 gfx8:0x61 gfx10:0x51 gfx11:0x42 [B64] [B128 Varies B32 B128] [ATOMIC TIED];
            buffer_atomic_add_x2         gfx6:0x52 gfx8:0x62 gfx10:0x52 gfx11:0x43 [B64] [B128 Varies B32 B64]  [ATOMIC TIED];
            buffer_atomic_sub_x2         gfx6:0x53 gfx8:0x63 gfx10:0x53 gfx11:0x44 [B64] [B128 Varies B32 B64]  [ATOMIC TIED];
            buffer_atomic_smin_x2        gfx6:0x55 gfx8:0x64 gfx10:0x55 gfx11:0x45 [B64] [B128 Varies B32 B64]  [ATOMIC TIED];
            buffer_atomic_umin_x2        gfx6:0x56 gfx8:0x65 gfx10:0x56 gfx11:0x46 [B64] [B128 Varies B32 B64]  [ATOMIC TIED];
            buffer_atomic_smax_x2        gfx6:0x57 gfx8:0x66 gfx10:0x57 gfx11:0x47 [B64] [B128 Varies B32 B64]  [ATOMIC TIED];
            buffer_atomic_umax_x2        gfx6:0x58 gfx8:0x67 gfx10:0x58 gfx11:0x48 [B64] [B128 Varies B32 B64]  [ATOMIC TIED];
            buffer_atomic_and_x2         gfx6:0x59 gfx8:0x68 gfx10:0x59 gfx11:0x49 [B64] [B128 Varies B32 B64]  [ATOMIC TIED];
            buffer_atomic_or_x2          gfx6:0x5a gfx8:0x69 gfx10:0x5a gfx11:0x4a [B64] [B128 Varies B32 B64]  [ATOMIC TIED];
            buffer_atomic_xor_x2         gfx6:0x5b gfx8:0x6a gfx10:0x5b gfx11:0x4b [B64] [B128 Varies B32 B64]  [ATOMIC TIED];
            buffer_atomic_inc_x2         gfx6:0x5c gfx8:0x6b gfx10:0x5c gfx11:0x4c [B64] [B128 Varies B32 B64]  [ATOMIC TIED];
            buffer_atomic_dec_x2         gfx6:0x5d gfx8:0x6c gfx10:0x5d gfx11:0x4d [B64] [B128 Varies B32 B64]  [ATOMIC TIED];
            buffer_atomic_fcmpswap       gfx6:0x3e gfx8:_ gfx10:0x3e gfx11:0x50 gfx12:_ [B32] [B128 Varies B32 B64] [ATOMIC TIED];
            buffer_atomic_fmin           gfx6:0x3f gfx8:_ gfx10:0x3f gfx11:0x51    [B32] [B128 Varies B32 B32]  [ATOMIC TIED];
            buffer_atomic_fmax           gfx6:0x40 gfx8:_ gfx10:0x40 gfx11:0x52    [B32] [B128 Varies B32 B32]  [ATOMIC TIED];
            buffer_atomic_fcmpswap_x2    gfx6:0x5e gfx8:_ gfx10:0x5e gfx11:_       [B64] [B128 Varies B32 B128] [ATOMIC TIED];
            buffer_atomic_fmin_x2        gfx6:0x5f gfx8:_ gfx10:0x5f gfx11:_       [B64] [B128 Varies B32 B64]  [ATOMIC TIED];
            buffer_atomic_fmax_x2        gfx6:0x60 gfx8:_ gfx10:0x60 gfx11:_       [B64] [B128 Varies B32 B64]  [ATOMIC TIED];
            buffer_load_format_d16_hi_x  gfx10:0x26                                [B32] [B128 Varies B32 B32]  [LOAD TIED];
            buffer_store_format_d16_hi_x gfx10:0x27                                []    [B128 Varies B32 B32]  [STORE];
            buffer_atomic_csub           gfx10_3:0x34 gfx11:0x37                   [B32] [B128 Varies B32 B32]  [ATOMIC TIED];
            buffer_atomic_cond_sub_u32   gfx12:0x50                                [B32] [B128 Varies B32 B32]  [ATOMIC TIED];
            buffer_atomic_add_f32        gfx11:0x56                                [B32] [B128 Varies B32 B32]  [ATOMIC TIED];
            buffer_atomic_pk_add_f16     gfx12:0x59                                [B32] [B128 Varies B32 B32]  [ATOMIC TIED];
            buffer_atomic_pk_add_bf16    gfx12:0x5a                                [B32] [B128 Varies B32 B32]  [ATOMIC TIED];
        }
        Mtbuf [READS_EXEC] {
            tbuffer_load_format_x         gfx6:0x00 [B32]    [B128 Varies B32]        [LOAD];
            tbuffer_load_format_xy        gfx6:0x01 [B64]    [B128 Varies B32]        [LOAD];
            tbuffer_load_format_xyz       gfx6:0x02 [B96]    [B128 Varies B32]        [LOAD];
            tbuffer_load_format_xyzw      gfx6:0x03 [B128]   [B128 Varies B32]        [LOAD];
            tbuffer_store_format_x        gfx6:0x04 []       [B128 Varies B32 B32]    [STORE];
            tbuffer_store_format_xy       gfx6:0x05 []       [B128 Varies B32 B64]    [STORE];
            tbuffer_store_format_xyz      gfx6:0x06 []       [B128 Varies B32 B96]    [STORE];
            tbuffer_store_format_xyzw     gfx6:0x07 []       [B128 Varies B32 B128]   [STORE];
            tbuffer_load_format_d16_x     gfx8:0x08 [Varies] [B128 Varies B32]        [LOAD FORMAT_D16];
            tbuffer_load_format_d16_xy    gfx8:0x09 [Varies] [B128 Varies B32]        [LOAD FORMAT_D16];
            tbuffer_load_format_d16_xyz   gfx8:0x0a [Varies] [B128 Varies B32]        [LOAD FORMAT_D16];
            tbuffer_load_format_d16_xyzw  gfx8:0x0b [Varies] [B128 Varies B32]        [LOAD FORMAT_D16];
            tbuffer_store_format_d16_x    gfx8:0x0c []       [B128 Varies B32 Varies] [STORE FORMAT_D16];
            tbuffer_store_format_d16_xy   gfx8:0x0d []       [B128 Varies B32 Varies] [STORE FORMAT_D16];
            tbuffer_store_format_d16_xyz  gfx8:0x0e []       [B128 Varies B32 Varies] [STORE FORMAT_D16];
            tbuffer_store_format_d16_xyzw gfx8:0x0f []       [B128 Varies B32 Varies] [STORE FORMAT_D16];
        }
    } };
}
pub(super) use buffer_rows;
