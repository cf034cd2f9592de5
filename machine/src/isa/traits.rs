//! The properties that the opcode table gives an opcode.

bitflags::bitflags! {
    /// An opcode's hidden operands, effects and freedoms.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u64 {
        /// Reads SCC.
        const READS_SCC = 1 << 0;
        /// Writes SCC.
        const WRITES_SCC = 1 << 1;
        /// Reads EXEC, as nearly every vector instruction does.
        const READS_EXEC = 1 << 2;
        /// Writes EXEC.
        const WRITES_EXEC = 1 << 3;
        /// Reads VCC without naming it.
        const READS_VCC = 1 << 4;
        /// Reads M0. Ask [`Opcode::reads_m0`](super::Opcode::reads_m0), which knows of `LDS_LIMIT` too.
        const READS_M0 = 1 << 5;
        /// Writes M0 without naming it.
        const WRITES_M0 = 1 << 6;
        /// Reads M0 on the chips where that limits LDS addresses.
        const LDS_LIMIT = 1 << 7;
        /// The first two operands may change places.
        const COMMUTES = 1 << 8;
        /// The last operand is the result's old value, and starts in the same register.
        const TIED = 1 << 9;
        /// Reads memory.
        const LOAD = 1 << 10;
        /// Writes memory.
        const STORE = 1 << 11;
        /// Reads and writes memory in one step. Outside LDS, it has a result only with `glc`.
        const ATOMIC = 1 << 12;
        /// Does something else that neither its results nor memory show.
        const SIDE_EFFECTS = 1 << 13;
        /// Takes at least four times as long as an addition.
        const QUARTER_RATE = 1 << 14;
        /// Its immediate is a distance to branch, in words.
        const BRANCH = 1 << 15;
        /// A SOPP or SOP1 opcode that uses its immediate.
        const IMMEDIATE = 1 << 16;
        /// Has no VOP3, DPP or SDWA form beside its own.
        const ONE_FORM = 1 << 17;
        /// The clamp modifier saturates its integer result, on chips with `INTEGER_CLAMP`.
        const SATURATES = 1 << 18;
        /// Takes `op_sel` in VOP3.
        const OP_SEL = 1 << 19;
        /// A VALU opcode whose 32-bit result is an SGPR.
        const SCALAR_RESULT = 1 << 20;
        /// Its second operand is a lane number.
        const LANE_SELECT = 1 << 21;
        /// A DS opcode with two offsets.
        const PAIR = 1 << 22;
        /// Returns four texels of one channel.
        const GATHER = 1 << 23;
        /// Takes derivatives of its address within the quad.
        const DERIVATIVES = 1 << 24;
        /// Takes neg and abs although its operands are not floats.
        const SIGN_MODIFIERS = 1 << 25;
        /// `v_mad_mix*` and `v_fma_mix*`: `op_sel_hi` marks the f16 sources, and `neg_hi` is abs.
        const MIX = 1 << 26;
        /// Formatted 16-bit data, which takes a register a channel on chips with `UNPACKED_D16`.
        const FORMAT_D16 = 1 << 27;
        /// Reads or writes registers at a distance of M0 from those that it names.
        const RELATIVE = 1 << 28;
        /// An image opcode whose data does not pass through the image's format, and so has no 16-bit form.
        const UNFORMATTED = 1 << 29;
        /// Runs in the transcendental unit, which works beside the rest of the vector unit.
        const TRANSCENDENTAL = 1 << 30;
        /// `v_permlane*`: its first source comes from another lane.
        const PERMUTES = 1 << 31;
        /// A VOP2 opcode that has no long encoding, though it may take DPP.
        const NO_VOP3 = 1 << 32;
        /// A dot product whose `neg` bits say which of its sources are signed.
        const MIXED_SIGNS = 1 << 33;
        /// A DS opcode that needs the flag `gds`.
        const ONLY_GDS = 1 << 34;
        /// Its last source has so few bits that it is half a VGPR, on the chips that have such halves.
        const HALF_LAST_SOURCE = 1 << 35;
        /// The same for its result.
        const HALF_RESULT = 1 << 36;
    }
}
