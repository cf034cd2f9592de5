//! The buffer opcodes.

macro_rules! buffer_rows {
    ([$next:ident $($rest:ident)*] $($rows:tt)*) => { $next! { [$($rest)*] $($rows)*
        Mubuf [] {
            buffer_wbinvl1     0x71 0x71 0x3e 0x3e [] [] [SIDE_EFFECTS];
            buffer_wbinvl1_vol _    0x70 0x3f 0x3f [] [] [SIDE_EFFECTS];
        }
        Mubuf [READS_EXEC] {
            buffer_load_format_x         0x00 0x00 0x00 0x00 [B32]    [B128 Varies B32]        [LOAD];
            buffer_load_format_xy        0x01 0x01 0x01 0x01 [B64]    [B128 Varies B32]        [LOAD];
            buffer_load_format_xyz       0x02 0x02 0x02 0x02 [B96]    [B128 Varies B32]        [LOAD];
            buffer_load_format_xyzw      0x03 0x03 0x03 0x03 [B128]   [B128 Varies B32]        [LOAD];
            buffer_store_format_x        0x04 0x04 0x04 0x04 []       [B128 Varies B32 B32]    [STORE];
            buffer_store_format_xy       0x05 0x05 0x05 0x05 []       [B128 Varies B32 B64]    [STORE];
            buffer_store_format_xyz      0x06 0x06 0x06 0x06 []       [B128 Varies B32 B96]    [STORE];
            buffer_store_format_xyzw     0x07 0x07 0x07 0x07 []       [B128 Varies B32 B128]   [STORE];
            buffer_load_format_d16_x     _    _    0x08 0x08 [Varies] [B128 Varies B32]        [LOAD FORMAT_D16];
            buffer_load_format_d16_xy    _    _    0x09 0x09 [Varies] [B128 Varies B32]        [LOAD FORMAT_D16];
            buffer_load_format_d16_xyz   _    _    0x0a 0x0a [Varies] [B128 Varies B32]        [LOAD FORMAT_D16];
            buffer_load_format_d16_xyzw  _    _    0x0b 0x0b [Varies] [B128 Varies B32]        [LOAD FORMAT_D16];
            buffer_store_format_d16_x    _    _    0x0c 0x0c []       [B128 Varies B32 Varies] [STORE FORMAT_D16];
            buffer_store_format_d16_xy   _    _    0x0d 0x0d []       [B128 Varies B32 Varies] [STORE FORMAT_D16];
            buffer_store_format_d16_xyz  _    _    0x0e 0x0e []       [B128 Varies B32 Varies] [STORE FORMAT_D16];
            buffer_store_format_d16_xyzw _    _    0x0f 0x0f []       [B128 Varies B32 Varies] [STORE FORMAT_D16];
            buffer_load_ubyte            0x08 0x08 0x10 0x10 [B32]    [B128 Varies B32]        [LOAD];
            buffer_load_sbyte            0x09 0x09 0x11 0x11 [B32]    [B128 Varies B32]        [LOAD];
            buffer_load_ushort           0x0a 0x0a 0x12 0x12 [B32]    [B128 Varies B32]        [LOAD];
            buffer_load_sshort           0x0b 0x0b 0x13 0x13 [B32]    [B128 Varies B32]        [LOAD];
            buffer_load_dword            0x0c 0x0c 0x14 0x14 [B32]    [B128 Varies B32]        [LOAD];
            buffer_load_dwordx2          0x0d 0x0d 0x15 0x15 [B64]    [B128 Varies B32]        [LOAD];
            buffer_load_dwordx3          _    0x0f 0x16 0x16 [B96]    [B128 Varies B32]        [LOAD];
            buffer_load_dwordx4          0x0e 0x0e 0x17 0x17 [B128]   [B128 Varies B32]        [LOAD];
            buffer_store_byte            0x18 0x18 0x18 0x18 []       [B128 Varies B32 B32]    [STORE];
            buffer_store_byte_d16_hi     _    _    _    0x19 []       [B128 Varies B32 B32]    [STORE];
            buffer_store_short           0x1a 0x1a 0x1a 0x1a []       [B128 Varies B32 B32]    [STORE];
            buffer_store_short_d16_hi    _    _    _    0x1b []       [B128 Varies B32 B32]    [STORE];
            buffer_store_dword           0x1c 0x1c 0x1c 0x1c []       [B128 Varies B32 B32]    [STORE];
            buffer_store_dwordx2         0x1d 0x1d 0x1d 0x1d []       [B128 Varies B32 B64]    [STORE];
            buffer_store_dwordx3         _    0x1f 0x1e 0x1e []       [B128 Varies B32 B96]    [STORE];
            buffer_store_dwordx4         0x1e 0x1e 0x1f 0x1f []       [B128 Varies B32 B128]   [STORE];
            buffer_load_ubyte_d16        _    _    _    0x20 [B32]    [B128 Varies B32 B32]    [LOAD TIED];
            buffer_load_ubyte_d16_hi     _    _    _    0x21 [B32]    [B128 Varies B32 B32]    [LOAD TIED];
            buffer_load_sbyte_d16        _    _    _    0x22 [B32]    [B128 Varies B32 B32]    [LOAD TIED];
            buffer_load_sbyte_d16_hi     _    _    _    0x23 [B32]    [B128 Varies B32 B32]    [LOAD TIED];
            buffer_load_short_d16        _    _    _    0x24 [B32]    [B128 Varies B32 B32]    [LOAD TIED];
            buffer_load_short_d16_hi     _    _    _    0x25 [B32]    [B128 Varies B32 B32]    [LOAD TIED];
            buffer_atomic_swap           0x30 0x30 0x40 0x40 [B32]    [B128 Varies B32 B32]    [ATOMIC TIED];
            buffer_atomic_cmpswap        0x31 0x31 0x41 0x41 [B32]    [B128 Varies B32 B64]    [ATOMIC TIED];
            buffer_atomic_add            0x32 0x32 0x42 0x42 [B32]    [B128 Varies B32 B32]    [ATOMIC TIED];
            buffer_atomic_sub            0x33 0x33 0x43 0x43 [B32]    [B128 Varies B32 B32]    [ATOMIC TIED];
            buffer_atomic_smin           0x35 0x35 0x44 0x44 [B32]    [B128 Varies B32 B32]    [ATOMIC TIED];
            buffer_atomic_umin           0x36 0x36 0x45 0x45 [B32]    [B128 Varies B32 B32]    [ATOMIC TIED];
            buffer_atomic_smax           0x37 0x37 0x46 0x46 [B32]    [B128 Varies B32 B32]    [ATOMIC TIED];
            buffer_atomic_umax           0x38 0x38 0x47 0x47 [B32]    [B128 Varies B32 B32]    [ATOMIC TIED];
            buffer_atomic_and            0x39 0x39 0x48 0x48 [B32]    [B128 Varies B32 B32]    [ATOMIC TIED];
            buffer_atomic_or             0x3a 0x3a 0x49 0x49 [B32]    [B128 Varies B32 B32]    [ATOMIC TIED];
            buffer_atomic_xor            0x3b 0x3b 0x4a 0x4a [B32]    [B128 Varies B32 B32]    [ATOMIC TIED];
            buffer_atomic_inc            0x3c 0x3c 0x4b 0x4b [B32]    [B128 Varies B32 B32]    [ATOMIC TIED];
            buffer_atomic_dec            0x3d 0x3d 0x4c 0x4c [B32]    [B128 Varies B32 B32]    [ATOMIC TIED];
            buffer_atomic_swap_x2        0x50 0x50 0x60 0x60 [B64]    [B128 Varies B32 B64]    [ATOMIC TIED];
            buffer_atomic_cmpswap_x2     0x51 0x51 0x61 0x61 [B64]    [B128 Varies B32 B128]   [ATOMIC TIED];
            buffer_atomic_add_x2         0x52 0x52 0x62 0x62 [B64]    [B128 Varies B32 B64]    [ATOMIC TIED];
            buffer_atomic_sub_x2         0x53 0x53 0x63 0x63 [B64]    [B128 Varies B32 B64]    [ATOMIC TIED];
            buffer_atomic_smin_x2        0x55 0x55 0x64 0x64 [B64]    [B128 Varies B32 B64]    [ATOMIC TIED];
            buffer_atomic_umin_x2        0x56 0x56 0x65 0x65 [B64]    [B128 Varies B32 B64]    [ATOMIC TIED];
            buffer_atomic_smax_x2        0x57 0x57 0x66 0x66 [B64]    [B128 Varies B32 B64]    [ATOMIC TIED];
            buffer_atomic_umax_x2        0x58 0x58 0x67 0x67 [B64]    [B128 Varies B32 B64]    [ATOMIC TIED];
            buffer_atomic_and_x2         0x59 0x59 0x68 0x68 [B64]    [B128 Varies B32 B64]    [ATOMIC TIED];
            buffer_atomic_or_x2          0x5a 0x5a 0x69 0x69 [B64]    [B128 Varies B32 B64]    [ATOMIC TIED];
            buffer_atomic_xor_x2         0x5b 0x5b 0x6a 0x6a [B64]    [B128 Varies B32 B64]    [ATOMIC TIED];
            buffer_atomic_inc_x2         0x5c 0x5c 0x6b 0x6b [B64]    [B128 Varies B32 B64]    [ATOMIC TIED];
            buffer_atomic_dec_x2         0x5d 0x5d 0x6c 0x6c [B64]    [B128 Varies B32 B64]    [ATOMIC TIED];
            buffer_atomic_fcmpswap       0x3e 0x3e _    _    [B32]    [B128 Varies B32 B64]    [ATOMIC TIED];
            buffer_atomic_fmin           0x3f 0x3f _    _    [B32]    [B128 Varies B32 B32]    [ATOMIC TIED];
            buffer_atomic_fmax           0x40 0x40 _    _    [B32]    [B128 Varies B32 B32]    [ATOMIC TIED];
            buffer_atomic_fcmpswap_x2    0x5e 0x5e _    _    [B64]    [B128 Varies B32 B128]   [ATOMIC TIED];
            buffer_atomic_fmin_x2        0x5f 0x5f _    _    [B64]    [B128 Varies B32 B64]    [ATOMIC TIED];
            buffer_atomic_fmax_x2        0x60 0x60 _    _    [B64]    [B128 Varies B32 B64]    [ATOMIC TIED];
        }
        Mtbuf [READS_EXEC] {
            tbuffer_load_format_x         0x00 0x00 0x00 0x00 [B32]    [B128 Varies B32]        [LOAD];
            tbuffer_load_format_xy        0x01 0x01 0x01 0x01 [B64]    [B128 Varies B32]        [LOAD];
            tbuffer_load_format_xyz       0x02 0x02 0x02 0x02 [B96]    [B128 Varies B32]        [LOAD];
            tbuffer_load_format_xyzw      0x03 0x03 0x03 0x03 [B128]   [B128 Varies B32]        [LOAD];
            tbuffer_store_format_x        0x04 0x04 0x04 0x04 []       [B128 Varies B32 B32]    [STORE];
            tbuffer_store_format_xy       0x05 0x05 0x05 0x05 []       [B128 Varies B32 B64]    [STORE];
            tbuffer_store_format_xyz      0x06 0x06 0x06 0x06 []       [B128 Varies B32 B96]    [STORE];
            tbuffer_store_format_xyzw     0x07 0x07 0x07 0x07 []       [B128 Varies B32 B128]   [STORE];
            tbuffer_load_format_d16_x     _    _    0x08 0x08 [Varies] [B128 Varies B32]        [LOAD FORMAT_D16];
            tbuffer_load_format_d16_xy    _    _    0x09 0x09 [Varies] [B128 Varies B32]        [LOAD FORMAT_D16];
            tbuffer_load_format_d16_xyz   _    _    0x0a 0x0a [Varies] [B128 Varies B32]        [LOAD FORMAT_D16];
            tbuffer_load_format_d16_xyzw  _    _    0x0b 0x0b [Varies] [B128 Varies B32]        [LOAD FORMAT_D16];
            tbuffer_store_format_d16_x    _    _    0x0c 0x0c []       [B128 Varies B32 Varies] [STORE FORMAT_D16];
            tbuffer_store_format_d16_xy   _    _    0x0d 0x0d []       [B128 Varies B32 Varies] [STORE FORMAT_D16];
            tbuffer_store_format_d16_xyz  _    _    0x0e 0x0e []       [B128 Varies B32 Varies] [STORE FORMAT_D16];
            tbuffer_store_format_d16_xyzw _    _    0x0f 0x0f []       [B128 Varies B32 Varies] [STORE FORMAT_D16];
        }
    } };
}
pub(super) use buffer_rows;
