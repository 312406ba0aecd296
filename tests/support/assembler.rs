//! Builds modules word by word, for input that no compiler would write.

use spirv_lens::spirv::{Decoration, ExecutionModel, Op, StorageClass};

pub fn instruction(opcode: u32, operands: &[u32]) -> Vec<u32> {
    [&[(operands.len() as u32 + 1) << 16 | opcode], operands].concat()
}

pub fn string(text: &[u8]) -> Vec<u32> {
    let mut bytes = text.to_vec();
    bytes.resize(text.len() / 4 * 4 + 4, 0);
    bytes.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect()
}

#[derive(Default)]
pub struct Assembler {
    last_id: u32,
    pub entries: Vec<u32>,
    pub annotations: Vec<u32>,
    pub globals: Vec<u32>,
    pub code: Vec<u32>,
    pub void: u32,
    pub uint: u32,
    pub float: u32,
}

impl Assembler {
    pub fn new() -> Self {
        let mut it = Self::default();
        it.void = it.ty(Op::TypeVoid, &[]);
        it.uint = it.ty(Op::TypeInt, &[32, 0]);
        it.float = it.ty(Op::TypeFloat, &[32]);
        it
    }

    pub fn id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    pub fn ty(&mut self, op: Op, operands: &[u32]) -> u32 {
        let id = self.id();
        self.globals.extend(instruction(op as u32, &[&[id], operands].concat()));
        id
    }

    pub fn global(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        self.globals.extend(instruction(op as u32, &[&[ty, id], operands].concat()));
        id
    }

    pub fn constant(&mut self, value: u32) -> u32 {
        self.global(Op::Constant, self.uint, &[value])
    }

    pub fn decorate(&mut self, target: u32, decoration: Decoration, parameters: &[u32]) {
        self.annotations.extend(instruction(
            Op::Decorate as u32,
            &[&[target, decoration as u32], parameters].concat(),
        ));
    }

    pub fn decorate_member(
        &mut self,
        target: u32,
        member: u32,
        decoration: Decoration,
        parameters: &[u32],
    ) {
        let operands = [&[target, member, decoration as u32], parameters].concat();
        self.annotations.extend(instruction(Op::MemberDecorate as u32, &operands));
    }

    pub fn name(&mut self, target: u32, name: &[u8]) {
        self.annotations
            .splice(0..0, instruction(Op::Name as u32, &[vec![target], string(name)].concat()));
    }

    pub fn name_member(&mut self, target: u32, member: u32, name: &str) {
        let operands = [&[target, member][..], &string(name.as_bytes())].concat();
        self.annotations.extend(instruction(Op::MemberName as u32, &operands));
    }

    pub fn array(&mut self, element: u32, length: u32, stride: Option<u32>) -> u32 {
        let length = self.constant(length);
        let array = self.ty(Op::TypeArray, &[element, length]);
        if let Some(stride) = stride {
            self.decorate(array, Decoration::ArrayStride, &[stride]);
        }
        array
    }

    /// A struct of `(type, offset)` members.
    pub fn structure(&mut self, members: &[(u32, u32)]) -> u32 {
        let id =
            self.ty(Op::TypeStruct, &members.iter().map(|member| member.0).collect::<Vec<_>>());
        for (index, &(_, offset)) in (0..).zip(members) {
            self.decorate_member(id, index, Decoration::Offset, &[offset]);
        }
        id
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: u32) -> u32 {
        self.ty(Op::TypePointer, &[class as u32, pointee])
    }

    pub fn variable(&mut self, class: StorageClass, ty: u32) -> u32 {
        let pointer = self.pointer(class, ty);
        self.global(Op::Variable, pointer, &[class as u32])
    }

    pub fn bound(&mut self, class: StorageClass, ty: u32, set: u32, binding: u32) -> u32 {
        let variable = self.variable(class, ty);
        self.decorate(variable, Decoration::DescriptorSet, &[set]);
        self.decorate(variable, Decoration::Binding, &[binding]);
        variable
    }

    /// A storage buffer of one `uint`, in set 0.
    pub fn buffer(&mut self, binding: u32) -> u32 {
        let block = self.structure(&[(self.uint, 0)]);
        self.bound(StorageClass::StorageBuffer, block, 0, binding)
    }

    pub fn statement(&mut self, op: Op, operands: &[u32]) {
        self.code.extend(instruction(op as u32, operands));
    }

    pub fn value(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        self.statement(op, &[&[ty, id], operands].concat());
        id
    }

    /// Defines the function `id`. `body` gets the ids of its parameters.
    pub fn define(&mut self, id: u32, parameters: &[u32], body: impl FnOnce(&mut Self, &[u32])) {
        let signature = self.ty(Op::TypeFunction, &[&[self.void], parameters].concat());
        self.statement(Op::Function, &[self.void, id, 0, signature]);
        let parameters: Vec<u32> =
            parameters.iter().map(|&ty| self.value(Op::FunctionParameter, ty, &[])).collect();
        let label = self.id();
        self.statement(Op::Label, &[label]);
        body(self, &parameters);
        self.statement(Op::Return, &[]);
        self.statement(Op::FunctionEnd, &[]);
    }

    pub fn function(&mut self, body: impl FnOnce(&mut Self)) -> u32 {
        let id = self.id();
        self.define(id, &[], |it, _| body(it));
        id
    }

    pub fn call(&mut self, function: u32, arguments: &[u32]) {
        self.value(Op::FunctionCall, self.void, &[&[function], arguments].concat());
    }

    /// Names a variable in code, without any access.
    pub fn mention(&mut self, variable: u32) {
        self.statement(Op::LifetimeStart, &[variable, 0]);
    }

    pub fn entry(&mut self, model: ExecutionModel, name: &str, function: u32, interface: &[u32]) {
        let operands =
            [&[model as u32, function], &string(name.as_bytes())[..], interface].concat();
        self.entries.extend(instruction(Op::EntryPoint as u32, &operands));
    }

    /// The words, with a compute entry point `main` that has this body.
    pub fn compute(mut self, body: impl FnOnce(&mut Self)) -> Vec<u32> {
        let main = self.function(body);
        self.entry(ExecutionModel::GLCompute, "main", main, &[]);
        self.words()
    }

    pub fn words(&self) -> Vec<u32> {
        let header = [0x0723_0203, 0x0001_0500, 0, self.last_id + 1, 0];
        let opening = [
            instruction(Op::Capability as u32, &[1]),
            instruction(Op::MemoryModel as u32, &[0, 1]),
        ]
        .concat();
        [&header[..], &opening, &self.entries, &self.annotations, &self.globals, &self.code]
            .concat()
    }
}
