//! The interpolation opcodes.

macro_rules! interpolation_rows {
    ([$next:ident $($rest:ident)*] $($rows:tt)*) => { $next! { [$($rest)*] $($rows)*
        Vintrp [READS_EXEC READS_M0] {
            v_interp_p1_f32  gfx6:0x00 gfx11:_ [F32] [F32]     [];
            v_interp_p2_f32  gfx6:0x01 gfx11:_ [F32] [F32 F32] [TIED];
            v_interp_mov_f32 gfx6:0x02 gfx11:_ [F32] []        [];
        }
        Vinterp [READS_EXEC] {
            v_interp_p10_f32         gfx11:0x00 [F32] [F32 F32 F32] [];
            v_interp_p2_f32_inreg    gfx11:0x01 [F32] [F32 F32 F32] [];
            v_interp_p10_f16_f32     gfx11:0x02 [F32] [F16 F32 F16] [];
            v_interp_p10_rtz_f16_f32 gfx11:0x04 [F32] [F16 F32 F16] [];
            v_interp_p2_f16_f32      gfx11:0x03 [F16] [F16 F32 F32] [];
            v_interp_p2_rtz_f16_f32  gfx11:0x05 [F16] [F16 F32 F32] [];
        }
        Ldsdir [READS_EXEC READS_M0] {
            lds_param_load  gfx11:0x00 [B32] [] [];
            lds_direct_load gfx11:0x01 [B32] [] [];
        }
    } };
}
pub(super) use interpolation_rows;
