//! The opcodes of program control and scalar memory.

macro_rules! control_rows {
    ([$next:ident $($rest:ident)*] $($rows:tt)*) => { $next! { [$($rest)*] $($rows)*
        Sopp [SIDE_EFFECTS] {
            s_nop                 gfx6:0x00             [] [] [IMMEDIATE];
            s_endpgm              gfx6:0x01 gfx11:0x30  [] [] [];
            s_branch              gfx6:0x02 gfx11:0x20  [] [] [BRANCH];
            s_cbranch_scc0        gfx6:0x04 gfx11:0x21  [] [] [BRANCH READS_SCC];
            s_cbranch_scc1        gfx6:0x05 gfx11:0x22  [] [] [BRANCH READS_SCC];
            s_cbranch_vccz        gfx6:0x06 gfx11:0x23  [] [] [BRANCH READS_VCC];
            s_cbranch_vccnz       gfx6:0x07 gfx11:0x24  [] [] [BRANCH READS_VCC];
            s_cbranch_execz       gfx6:0x08 gfx11:0x25  [] [] [BRANCH READS_EXEC];
            s_cbranch_execnz      gfx6:0x09 gfx11:0x26  [] [] [BRANCH READS_EXEC];
            s_barrier             gfx6:0x0a gfx11:0x3d gfx12:_ [] [] [];
            s_waitcnt             gfx6:0x0c gfx11:0x09  [] [] [IMMEDIATE];
            s_sethalt             gfx6:0x0d gfx11:0x02  [] [] [IMMEDIATE];
            s_sleep               gfx6:0x0e gfx11:0x03  [] [] [IMMEDIATE];
            s_setprio             gfx6:0x0f gfx11:0x35  [] [] [IMMEDIATE];
            s_sendmsg             gfx6:0x10 gfx11:0x36  [] [] [IMMEDIATE READS_M0];
            s_sendmsghalt         gfx6:0x11 gfx11:0x37  [] [] [IMMEDIATE READS_M0];
            s_trap                gfx6:0x12 gfx11:0x10  [] [] [IMMEDIATE];
            s_icache_inv          gfx6:0x13 gfx11:0x3c  [] [] [];
            s_incperflevel        gfx6:0x14 gfx11:0x38  [] [] [IMMEDIATE];
            s_decperflevel        gfx6:0x15 gfx11:0x39  [] [] [IMMEDIATE];
            s_ttracedata          gfx6:0x16 gfx11:0x3a  [] [] [READS_M0];
            s_set_gpr_idx_off     gfx8:0x1c gfx10:_     [] [] [];
            s_set_gpr_idx_mode    gfx8:0x1d gfx10:_     [] [] [IMMEDIATE READS_M0 WRITES_M0];
            s_code_end            gfx10:0x1f            [] [] [];
            s_wait_idle           gfx10:0x22 gfx11:0x0a [] [] [];
            s_wakeup              gfx10:0x03 gfx11:0x34 [] [] [];
            s_inst_prefetch       gfx10:0x20 gfx11:0x04 gfx12:_ [] [] [IMMEDIATE];
            s_clause              gfx10:0x21 gfx11:0x05 [] [] [IMMEDIATE];
            s_waitcnt_depctr      gfx10:0x23 gfx11:0x08 [] [] [IMMEDIATE];
            s_round_mode          gfx10:0x24 gfx11:0x11 [] [] [IMMEDIATE];
            s_denorm_mode         gfx10:0x25 gfx11:0x12 [] [] [IMMEDIATE];
            s_ttracedata_imm      gfx10:0x28 gfx11:0x3b [] [] [IMMEDIATE];
            s_delay_alu           gfx11:0x07            [] [] [IMMEDIATE];
            s_wait_event          gfx11:0x0b            [] [] [IMMEDIATE];
            s_barrier_wait        gfx12:0x14            [] [] [IMMEDIATE];
            s_wait_loadcnt        gfx12:0x40            [] [] [IMMEDIATE];
            s_wait_storecnt       gfx12:0x41            [] [] [IMMEDIATE];
            s_wait_samplecnt      gfx12:0x42            [] [] [IMMEDIATE];
            s_wait_bvhcnt         gfx12:0x43            [] [] [IMMEDIATE];
            s_wait_expcnt         gfx12:0x44            [] [] [IMMEDIATE];
            s_wait_dscnt          gfx12:0x46            [] [] [IMMEDIATE];
            s_wait_kmcnt          gfx12:0x47            [] [] [IMMEDIATE];
            s_wait_loadcnt_dscnt  gfx12:0x48            [] [] [IMMEDIATE];
            s_wait_storecnt_dscnt gfx12:0x49            [] [] [IMMEDIATE];
        }
        Smem [] {
            s_load_dword           gfx6:0x00                   [B32]  [B64 B32]  [LOAD];
            s_load_dwordx2         gfx6:0x01                   [B64]  [B64 B32]  [LOAD];
            s_load_dwordx4         gfx6:0x02                   [B128] [B64 B32]  [LOAD];
            s_load_dwordx8         gfx6:0x03                   [B256] [B64 B32]  [LOAD];
            s_load_dwordx16        gfx6:0x04                   [B512] [B64 B32]  [LOAD];
            s_buffer_load_dword    gfx6:0x08 gfx12:0x10        [B32]  [B128 B32] [LOAD];
            s_buffer_load_dwordx2  gfx6:0x09 gfx12:0x11        [B64]  [B128 B32] [LOAD];
            s_buffer_load_dwordx4  gfx6:0x0a gfx12:0x12        [B128] [B128 B32] [LOAD];
            s_buffer_load_dwordx8  gfx6:0x0b gfx12:0x13        [B256] [B128 B32] [LOAD];
            s_buffer_load_dwordx16 gfx6:0x0c gfx12:0x14        [B512] [B128 B32] [LOAD];
            s_dcache_inv           gfx6:0x1f gfx8:0x20 gfx11:0x21 []  []         [SIDE_EFFECTS];
            s_dcache_wb            gfx8:0x21 gfx10_3:_         []     []         [SIDE_EFFECTS];
            s_dcache_inv_vol       gfx7:0x1d gfx8:0x22 gfx10:_ []     []         [SIDE_EFFECTS];
            s_memtime              gfx6:0x1e gfx8:0x24 gfx11:_ [B64]  []         [SIDE_EFFECTS];
            s_memrealtime          gfx8:0x25 gfx11:_           [B64]  []         [SIDE_EFFECTS];
            s_load_dwordx3         gfx12:0x05                  [B96]  [B64 B32]  [LOAD];
            s_load_ubyte           gfx12:0x09                  [B32]  [B64 B32]  [LOAD];
            s_load_sbyte           gfx12:0x08                  [B32]  [B64 B32]  [LOAD];
            s_load_ushort          gfx12:0x0b                  [B32]  [B64 B32]  [LOAD];
            s_load_sshort          gfx12:0x0a                  [B32]  [B64 B32]  [LOAD];
            s_buffer_load_dwordx3  gfx12:0x15                  [B96]  [B128 B32] [LOAD];
            s_buffer_load_ubyte    gfx12:0x19                  [B32]  [B128 B32] [LOAD];
            s_buffer_load_sbyte    gfx12:0x18                  [B32]  [B128 B32] [LOAD];
            s_buffer_load_ushort   gfx12:0x1b                  [B32]  [B128 B32] [LOAD];
            s_buffer_load_sshort   gfx12:0x1a                  [B32]  [B128 B32] [LOAD];
            s_gl1_inv              gfx10:0x1f gfx11:0x20 gfx12:_ []   []         [SIDE_EFFECTS];
        }
    } };
}
pub(super) use control_rows;
