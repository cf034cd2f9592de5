//! Brings addresses into the forms that selection takes.

use super::context::Lower;
use gcnc_ir::{Access, ArrayAccess, Op, Type, Value};

impl Lower<'_> {
    pub(super) fn access(&mut self, value: Value, mut op: Op) -> Option<Value> {
        let [base, offset] = [0, 1].map(|index| self.function().operand(value, index));
        let (Op::Load(access) | Op::Store(access) | Op::Atomic(_, access)) = &mut op else { return None };
        match (self.ty(base), self.ty(value)) {
            (Type::I64, _) => {}
            (Type::CONSTANT_MEMORY, ty) => return Some(self.narrow_constant(ty, base, offset, *access)),
            (_, Type::VOID) => return self.store_whole_dword(value),
            _ => return self.load_whole_dword(value, *access),
        }
        let [address, offset] = self.address(base, offset, access);
        let function = self.builder.function_mut();
        function.set_op(value, op);
        function.set_operand(value, 0, address);
        function.set_operand(value, 1, offset);
        None
    }

    /// The scalar unit loads only whole dwords.
    fn narrow_constant(&mut self, ty: Type, base: Value, offset: Value, access: Access) -> Value {
        let address = ir!(self (IAdd offset {access.offset}));
        let aligned = ir!(self (And address {!3}));
        let dword = self.builder.load(Type::I32, base, aligned, Access { offset: 0, ..access });
        let shifted = ir!(self (LShr dword (Shl address 3)));
        self.cut(shifted, ty)
    }

    /// Keeps the index within its array, and makes the stride 1.
    pub(super) fn element_access(&mut self, value: Value, element: ArrayAccess) -> Option<Value> {
        let [array, index] = [0, 1].map(|index| self.function().operand(value, index));
        let (Op::Array(len) | Op::Table { len, .. }) = self.function().op(array) else { return None };
        let first = element.first.min(len - 1);
        let last_index = (len - 1 - first).checked_div(element.stride).unwrap_or(0);
        let index = match self.function().op(array) {
            // A table's descriptor bounds it, and its rows share one index.
            Op::Table { .. } => ir!(self (IMul index {element.stride})),
            _ => ir!(self (IMul (UMin index last_index) {element.stride})),
        };
        let element = ArrayAccess { first, stride: 1 };
        let function = self.builder.function_mut();
        let is_load = matches!(function.op(value), Op::LoadElement(_));
        function.set_op(value, if is_load { Op::LoadElement(element) } else { Op::StoreElement(element) });
        function.set_operand(value, 1, index);
        None
    }
}
