//! A listing in the manner of LLVM's assembly. Values keep the numbers that they have in the bitcode, a pointer's type
//! is just `ptr`, and each call of `dx.op` is named by its operation.

use std::fmt::{self, Display, Write, from_fn};

use crate::bitcode::{
    LlvmBody, LlvmInstruction, LlvmModule, LlvmOpcode, LlvmTypeId, MetadataNode, TypeShape, ValueForm,
};
use crate::error::corrupt;
use crate::opcodes::DxilOpcode;
use crate::{Chunk, Error, describe};

const BINARY: &str = "add sub mul udiv sdiv urem srem shl lshr ashr and or xor";
const FLOAT_BINARY: &str = "fadd fsub fmul ? fdiv ? frem";
const CASTS: &str =
    "trunc zext sext fptoui fptosi uitofp sitofp fptrunc fpext ptrtoint inttoptr bitcast addrspacecast";
const FLOAT_PREDICATES: &str = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true";
const PREDICATES: &str = "eq ne ugt uge ult ule sgt sge slt sle";
const ATOMICS: &str = "xchg add sub and nand or xor max min umax umin";

/// Names and constants are shared, so a listing can be far longer than its bitcode.
const MOST_GROWTH: usize = 1024;

fn word(words: &'static str, index: u8) -> &'static str {
    words.split(' ').nth(index.into()).unwrap_or("?")
}

fn joined<T: Display>(items: impl IntoIterator<Item = T> + Clone) -> impl Display {
    from_fn(move |f| {
        items
            .clone()
            .into_iter()
            .enumerate()
            .try_for_each(|(at, item)| write!(f, "{}{item}", if at == 0 { "" } else { ", " }))
    })
}

/// Text that fails once it is too long.
struct Bounded(String, usize);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > self.1 { Err(fmt::Error) } else { Ok(()) }
    }
}

/// Lists the signatures and bindings as comments, and then the module. It also lists code that cannot be translated.
pub fn list(chunks: &[Chunk]) -> Result<String, Error> {
    let (profile, bitcode) = describe::program(chunks)?;
    let mut module = LlvmModule::read_with_names(bitcode)?;
    let mut out = Bounded(format!("; {profile}\n"), (1 << 20) + MOST_GROWTH * bitcode.data.len());
    let too_long = |_| corrupt(bitcode.offset, "the listing would be far longer than its size warrants");
    match describe::interface(&module, profile) {
        Ok(mut interface) => {
            describe::add_reflection(chunks, &mut interface)?;
            header(&mut out, &interface).map_err(too_long)?;
        }
        Err(error) if error.is_unsupported() => {}
        Err(error) => return Err(error),
    }
    LlvmPrinter(&module).declarations(&mut out).map_err(too_long)?;
    for function in 0..module.values.len() as u32 {
        if let ValueForm::Function(Some(_)) = module.values[function as usize].form {
            let body = module.body(function)?;
            LlvmPrinter(&module).function(&mut out, function, &body).map_err(too_long)?;
        }
    }
    LlvmPrinter(&module).metadata(&mut out).map_err(too_long)?;
    Ok(out.0)
}

fn header(out: &mut Bounded, interface: &umbrage_interface::Interface) -> fmt::Result {
    for (title, elements) in [
        ("input", &interface.inputs),
        ("output", &interface.outputs),
        ("patch constant", &interface.patch_constants),
    ] {
        for element in elements {
            let letters =
                |mask| String::from_iter(umbrage_vsir::lanes_of(mask).map(|lane| ['x', 'y', 'z', 'w'][lane]));
            let place = element
                .register
                .map_or("no register".into(), |row| format!("register {row}.{}", letters(element.mask)));
            writeln!(
                out,
                "; {title} {}{}: {}{} in {place}",
                element.semantic.escape_debug(),
                element.index,
                element.ty,
                element.width()
            )?;
        }
    }
    for it in &interface.exports {
        let name = it.export.as_ref().map_or("", |export| &export.name);
        writeln!(out, "; {} {}", it.profile.stage.long_name(), name.escape_debug())?;
        it.node.iter().try_for_each(|node| writeln!(out, ";   {} launch", node.launch))?;
        it.records
            .iter()
            .try_for_each(|record| writeln!(out, ";   {}: {} bytes", record.kind, record.size))?;
    }
    for it in &interface.subobjects {
        writeln!(out, "; subobject {}", it.name.escape_debug())?;
    }
    for it in &interface.resources {
        let count = if it.count == 0 { "unbounded".into() } else { format!("count {}", it.count) };
        writeln!(
            out,
            "; {} {}: {}{}, space {}, {count}",
            it.kind,
            it.name.escape_debug(),
            it.kind.class(),
            it.register,
            it.space
        )?;
    }
    for (buffer, it) in
        interface.buffers.iter().flat_map(|buffer| buffer.variables.iter().map(move |it| (buffer, it)))
    {
        let [buffer, name, ty] = [&buffer.name[..], &it.name, &it.ty.name].map(str::escape_debug);
        let elements = if it.ty.elements == 0 { String::new() } else { format!("[{}]", it.ty.elements) };
        writeln!(out, "; {buffer}.{name}: {ty}{elements} at {}, {} bytes", it.offset, it.size)?;
    }
    writeln!(out)
}

#[derive(Clone, Copy)]
struct LlvmPrinter<'m>(&'m LlvmModule<'m>);

impl LlvmPrinter<'_> {
    fn ty(self, id: LlvmTypeId) -> impl Display {
        from_fn(move |f| self.write_type(f, id))
    }

    fn write_type(self, f: &mut fmt::Formatter, id: LlvmTypeId) -> fmt::Result {
        let types = &self.0.types;
        match types[id].shape {
            TypeShape::Void => f.write_str("void"),
            TypeShape::Integer(bits) => write!(f, "i{bits}"),
            TypeShape::Half => f.write_str("half"),
            TypeShape::Float => f.write_str("float"),
            TypeShape::Double => f.write_str("double"),
            TypeShape::Pointer(..) | TypeShape::Function(_) => f.write_str("ptr"),
            TypeShape::Array(length, of) => write!(f, "[{length} x {}]", self.ty(of)),
            TypeShape::Vector(length, of) => write!(f, "<{length} x {}>", self.ty(of)),
            TypeShape::Struct { .. } if types.name(id).is_empty() => write!(f, "%type.{id}"),
            TypeShape::Struct { .. } => write!(f, "%{}", types.name(id).escape_debug()),
            TypeShape::Other => f.write_str("metadata"),
        }
    }

    fn value(self, id: u32) -> impl Display {
        from_fn(move |f| self.write_value(f, id, 0))
    }

    fn typed(self, id: u32) -> impl Display {
        let ty = self.0.values.get(id as usize).map_or(self.0.types.void, |value| value.ty);
        from_fn(move |f| write!(f, "{} {}", self.ty(ty), self.value(id)))
    }

    fn write_bits(self, f: &mut fmt::Formatter, ty: LlvmTypeId, bits: u64) -> fmt::Result {
        match self.0.types[ty].shape {
            TypeShape::Integer(1) => write!(f, "{}", bits != 0),
            TypeShape::Integer(width) => write!(f, "{}", (bits << (64 - width)) as i64 >> (64 - width)),
            TypeShape::Half => write!(f, "0xH{bits:04X}"),
            TypeShape::Float => write!(f, "{:?}", f32::from_bits(bits as u32)),
            TypeShape::Double => write!(f, "{:?}", f64::from_bits(bits)),
            _ => f.write_str("zeroinitializer"),
        }
    }

    fn write_value(self, f: &mut fmt::Formatter, id: u32, depth: u32) -> fmt::Result {
        let module = self.0;
        let Some(value) = module.values.get(id as usize).filter(|_| depth < 16) else {
            return f.write_str("?");
        };
        let inner = |&id: &u64| from_fn(move |f| self.write_value(f, id as u32, depth + 1));
        let element = |&bits: &u64| from_fn(move |f| self.write_bits(f, module.types[value.ty].leaf, bits));
        match (value.form, module.names.get(&id)) {
            (ValueForm::Global(_) | ValueForm::Function(_), Some(name)) => {
                write!(f, "@{}", name.escape_debug())
            }
            (ValueForm::Global(_) | ValueForm::Function(_), None) => write!(f, "@{id}"),
            (ValueForm::Undefined, _) => f.write_str("undef"),
            (ValueForm::Bits(bits), _) => self.write_bits(f, value.ty, bits),
            (ValueForm::Aggregate(run), _) => {
                write!(f, "{{ {} }}", joined(run.of(&module.words).iter().map(inner)))
            }
            (ValueForm::Data(run), _) => write!(f, "[{}]", joined(run.of(&module.words).iter().map(element))),
            (ValueForm::Cast(from), _) => write!(f, "bitcast ({})", inner(&from.into())),
            (ValueForm::Element(ty, run), _) => {
                write!(
                    f,
                    "getelementptr ({}, {})",
                    self.ty(ty),
                    joined(run.of(&module.words).iter().map(inner))
                )
            }
            (ValueForm::Result | ValueForm::Other, _) => write!(f, "%{id}"),
        }
    }

    fn declarations(self, out: &mut Bounded) -> fmt::Result {
        let module = self.0;
        for id in
            (0..module.types.len()).filter(|&id| matches!(module.types[id].shape, TypeShape::Struct { .. }))
        {
            writeln!(
                out,
                "{} = type {{ {} }}",
                self.ty(id),
                joined(module.types.members(id).iter().map(|&it| self.ty(it)))
            )?;
        }
        for (id, value) in (0..).zip(&module.values) {
            let ValueForm::Global(index) = value.form else { continue };
            let global = module.globals[index as usize];
            let kind = if global.is_constant { "constant" } else { "global" };
            write!(out, "{} = addrspace({}) {kind} {}", self.value(id), global.space, self.ty(global.ty))?;
            global.initialiser.map_or(Ok(()), |value| write!(out, " {}", self.value(value)))?;
            writeln!(out)?;
        }
        Ok(())
    }

    fn function(self, out: &mut Bounded, function: u32, body: &LlvmBody) -> fmt::Result {
        let (module, first) = (self.0, self.0.own_values as u32);
        let (&result, parameters) = module
            .types
            .function_parts(module.values[function as usize].ty)
            .split_first()
            .unwrap_or((&module.types.void, &[]));
        let arguments = joined((first..first + parameters.len() as u32).map(|id| self.typed(id)));
        writeln!(out, "\ndefine {} {}({arguments}) {{", self.ty(result), self.value(function))?;
        for block in 0..body.blocks() {
            writeln!(out, "b{block}:")?;
            for instruction in body.block(block) {
                out.write_str("  ")?;
                if self.0.types[instruction.ty].shape != TypeShape::Void {
                    write!(out, "%{} = ", instruction.value)?;
                }
                self.instruction(out, instruction, instruction.operands.of(&body.operands))?;
                writeln!(out)?;
            }
        }
        writeln!(out, "}}")
    }

    fn instruction(self, out: &mut Bounded, instruction: &LlvmInstruction, operands: &[u32]) -> fmt::Result {
        let (code, ty) = (instruction.code, self.ty(instruction.ty));
        let typed = |from: usize| joined(operands[from..].iter().map(move |&id| self.typed(id)));
        let pairs =
            |from: usize| {
                joined(
                    operands[from..].as_chunks().0.iter().map(move |&[block, id]| {
                        from_fn(move |f| write!(f, "[{}, %b{block}]", self.value(id)))
                    }),
                )
            };
        let fast = if instruction.is_precise { "" } else { " fast" };
        match (instruction.kind, operands) {
            (LlvmOpcode::Binary, _)
                if matches!(self.0.types[instruction.ty].shape, TypeShape::Integer(_)) =>
            {
                write!(out, "{} {}, {}", word(BINARY, code), self.typed(operands[0]), self.value(operands[1]))
            }
            (LlvmOpcode::Binary, _) => write!(
                out,
                "{}{fast} {}, {}",
                word(FLOAT_BINARY, code),
                self.typed(operands[0]),
                self.value(operands[1])
            ),
            (LlvmOpcode::Compare, _) if code >= 32 => {
                write!(out, "icmp {} {}", word(PREDICATES, code - 32), typed(0))
            }
            (LlvmOpcode::Compare, _) => {
                write!(out, "fcmp{fast} {} {}", word(FLOAT_PREDICATES, code), typed(0))
            }
            (LlvmOpcode::Cast, _) => write!(out, "{} {} to {ty}", word(CASTS, code), typed(0)),
            (LlvmOpcode::Select, _) => write!(out, "select {}", typed(0)),
            (LlvmOpcode::Extract, _) => write!(out, "extractvalue {}, {code}", typed(0)),
            (LlvmOpcode::Phi, _) => write!(out, "phi {ty} {}", pairs(0)),
            (LlvmOpcode::Allocate, _) => write!(out, "alloca {}", self.ty(operands[0])),
            (LlvmOpcode::Element, _) => write!(out, "getelementptr {}, {}", self.ty(operands[0]), typed(1)),
            (LlvmOpcode::Load, _) => write!(out, "load {ty}, {}", typed(0)),
            (LlvmOpcode::Store, _) => {
                write!(out, "store {}, {}", self.typed(operands[1]), self.typed(operands[0]))
            }
            (LlvmOpcode::Atomic, _) => write!(out, "atomicrmw {} {}", word(ATOMICS, code), typed(0)),
            (LlvmOpcode::CompareExchange, _) => write!(out, "cmpxchg {}", typed(0)),
            (LlvmOpcode::Call, _) => {
                write!(out, "call {ty} {}({})", self.value(operands[0]), typed(1))?;
                let form =
                    operands.get(1).and_then(|&first| self.0.values.get(first as usize)).map(|it| it.form);
                let is_operation =
                    self.0.names.get(&operands[0]).is_some_and(|name| name.starts_with("dx.op."));
                match form.filter(|_| is_operation) {
                    Some(ValueForm::Bits(code))
                        if let Some((opcode, _)) = DxilOpcode::from_code(code as u32) =>
                    {
                        write!(out, "  ; {opcode:?}{}", if instruction.is_precise { ", precise" } else { "" })
                    }
                    _ => Ok(()),
                }
            }
            (LlvmOpcode::ExtractLane, _) => write!(out, "extractelement {}", typed(0)),
            (LlvmOpcode::InsertLane, _) => write!(out, "insertelement {}", typed(0)),
            (LlvmOpcode::Shuffle, _) => write!(out, "shufflevector {}", typed(0)),
            (LlvmOpcode::Return, []) => out.write_str("ret void"),
            (LlvmOpcode::Return, _) => write!(out, "ret {}", typed(0)),
            (LlvmOpcode::Unreachable, _) => out.write_str("unreachable"),
            (LlvmOpcode::Branch, &[taken, other, condition]) => {
                write!(out, "br {}, label %b{taken}, label %b{other}", self.typed(condition))
            }
            (LlvmOpcode::Branch, _) => write!(out, "br label %b{}", operands[0]),
            (LlvmOpcode::Switch, _) => {
                write!(out, "switch {}, label %b{} {}", self.typed(operands[0]), operands[1], pairs(2))
            }
        }
    }

    fn metadata(self, out: &mut Bounded) -> fmt::Result {
        let member = |node: MetadataNode<'_>, f: &mut fmt::Formatter| match (node.text(), node.value()) {
            (Some(text), _) => write!(f, "!{text:?}"),
            (_, Some((_, value))) => self.typed(value).fmt(f),
            _ if node.number == 0 => f.write_str("null"),
            _ => write!(f, "!{}", node.number - 1),
        };
        let mut list = |name: &dyn Display, node: MetadataNode| {
            writeln!(
                out,
                "!{name} = !{{{}}}",
                joined(node.iter().map(|node| from_fn(move |f| member(node, f))))
            )
        };
        self.0.named_nodes().try_for_each(|(name, node)| list(&name.escape_ascii(), node))?;
        self.0.nodes().filter(|node| node.is_list()).try_for_each(|node| list(&(node.number - 1), node))
    }
}
