//! Gives the linear VGPRs their final numbers. They are the highest of all until the others have been counted.

use crate::{spill_area::SpillArea, trace::Trace};
use gcnc_machine::{code::Code, function::Argument, isa::Reg};

/// Moves the linear VGPRs down to just above the others. It walks the code only if there are any.
pub fn pack_linear_vgprs(code: &mut Code, arguments: &[Argument], spill_area: &SpillArea, trace: Option<&mut Trace>) {
    if spill_area.all_linear_vgprs() == 0 {
        return;
    }
    let first = spill_area.linear_vgpr(0, 1).index();
    let named = code.insts.iter().flat_map(|inst| inst.written().chain(inst.read()));
    // The hardware fills an argument's register even if nothing reads it.
    let arguments = arguments.iter().map(|argument| argument.reg);
    let ends = named.chain(arguments).filter(|reg| reg.index() < first).map(|reg| reg.indices().end as u16);
    let drop = first - ends.fold(Reg::FIRST_VGPR, u16::max);
    let long_forms = trace.into_iter().flat_map(|trace| {
        trace.first_linear_vgpr = Some(first - drop);
        trace.insts.iter_mut().filter_map(|traced| traced.long_form.as_mut())
    });
    let insts = code.insts.iter_mut().chain(long_forms);
    for operand in insts.flat_map(|inst| inst.results.iter_mut().chain(&mut inst.operands)) {
        if let Some(reg) = operand.reg().filter(|reg| reg.index() >= first) {
            *operand = Reg::new(reg.index() - drop, reg.dwords()).into();
        }
    }
}
