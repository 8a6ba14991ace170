//! `NonSemantic.Shader.DebugInfo.100`: the source's files, functions, inlined calls and variables, each declared when an
//! instruction first needs it. Lines are those of the embedded text, whatever `#line` says.
//!
//! Each variable of the source has a copy in memory, which is only stored to. RenderDoc takes a `DebugValue` to hold for
//! all the code after it, whichever path was taken, so that would show wrong values after a branch or in a loop.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{NonsemanticShaderDebuginfo100Op as Debug, Op as Spv, SourceLanguage, StorageClass};
use umbrage_base::Sources;
use umbrage_vsir::{DebugField, DebugInfo, DebugType, Function, Inst, Op, Operand, Scalar};

use super::parts_of;
use crate::Environment;
use crate::module::{Id, ModuleSection, OperandWords, SpirvModule};

const SET: &str = "NonSemantic.Shader.DebugInfo.100";

// The specification's flags, tags and encodings.
const PUBLIC: u32 = 3;
const LOCAL: u32 = 4;
const STRUCTURE: u32 = 1;
const BOOLEAN: u32 = 2;
const FLOAT: u32 = 3;
const SIGNED: u32 = 4;
const UNSIGNED: u32 = 6;

/// Something of [`DebugInfo`] by its position, or what there is only one of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Described<'a> {
    Unit,
    EmptyExpression,
    File(&'a str),
    Type(u32),
    /// The type of a copy in memory.
    Storage(u32),
    Function(u32),
    Call(u32),
    Variable(u32),
}

pub(crate) struct DebugInfoWriter<'a> {
    info: &'a DebugInfo,
    sources: &'a Sources<'a>,
    declared: FxHashMap<Described<'a>, Id>,
    /// The copy of each variable in this function, and the frames in which the debugger has been shown it.
    copies: FxHashMap<u32, Id>,
    shown: FxHashSet<(u32, u32)>,
    /// The function being written, and the frame that its code is now part of.
    function: Id,
    frame: u32,
    /// The block in which a scope was last given, and its frame; likewise for a line.
    scope: (Id, u32),
    line: (Id, [Id; 3]),
}

/// Every operand is an id, so a number is given as a constant.
fn write(module: &mut SpirvModule, section: ModuleSection, op: Debug, operands: &[Id]) -> Id {
    module.declare_extension("SPV_KHR_non_semantic_info", Some(Environment::Vulkan1_3));
    let void = module.global(Spv::TypeVoid, 0, &[]);
    let words: OperandWords = [module.import(SET), op as u32].iter().chain(operands).copied().collect();
    module.define(section, Spv::ExtInst, void, &words)
}

fn declare(module: &mut SpirvModule, op: Debug, operands: &[Id]) -> Id {
    write(module, ModuleSection::Globals, op, operands)
}

fn bits(scalar: Scalar) -> u32 {
    match scalar {
        Scalar::Half => 16,
        Scalar::Double | Scalar::Long => 64,
        _ => 32,
    }
}

impl<'a> DebugInfoWriter<'a> {
    pub(super) fn new(info: &'a DebugInfo, sources: &'a Sources<'a>) -> Self {
        let (declared, copies, shown, function, frame, scope, line) = Default::default();
        Self { info, sources, declared, copies, shown, function, frame, scope, line }
    }

    /// A scope and a line last only to the end of their block.
    pub(super) fn mark(&mut self, module: &mut SpirvModule, inst: &Inst) {
        if inst.op == Op::DebugScope {
            self.frame = inst.target;
            if std::mem::replace(&mut self.function, module.function) != module.function {
                self.define_function(module);
            }
        }
        if std::mem::replace(&mut self.scope, (module.block, self.frame)) != self.scope {
            let frame = self.info.frames[self.frame as usize];
            let mut operands = vec![self.id(module, Described::Function(frame.function))];
            operands.extend(frame.caller.map(|_| self.call(module, self.frame)));
            write(module, ModuleSection::Code, Debug::DebugScope, &operands);
            self.line.0 = 0;
        }
        if self.sources.physical_line(inst.origin).is_some() {
            let place @ [file, line, column] = self.place(module, inst.origin);
            if std::mem::replace(&mut self.line, (module.block, place)) != self.line {
                write(module, ModuleSection::Code, Debug::DebugLine, &[file, line, line, column, column]);
            }
        }
    }

    fn define_function(&mut self, module: &mut SpirvModule) {
        let position = self.info.frames[self.frame as usize].function;
        let function = self.id(module, Described::Function(position));
        write(module, ModuleSection::Code, Debug::DebugFunctionDefinition, &[function, self.function]);
        if position == 0 {
            let [compiler, arguments] =
                [concat!("Umbrage ", env!("CARGO_PKG_VERSION")), ""].map(|it| module.string(it));
            let operands = [function, self.id(module, Described::Unit), compiler, arguments];
            declare(module, Debug::DebugEntryPoint, &operands);
        }
    }

    /// Must come at the start of the function's first block.
    pub(super) fn declare_copies(&mut self, module: &mut SpirvModule, function: &Function) {
        self.copies.clear();
        for (_, mark) in function.having(umbrage_vsir::ops![DebugValue]) {
            if !self.copies.contains_key(&mark.target) {
                let ty = self
                    .id(module, Described::Storage(self.info.variables[mark.target as usize].declaration.ty));
                let pointer = module.pointer(StorageClass::Function, ty);
                self.copies
                    .insert(mark.target, module.op(Spv::Variable, pointer, &[StorageClass::Function as u32]));
            }
        }
    }

    pub(super) fn value(&mut self, module: &mut SpirvModule, inst: &Inst, operand: Operand, value: Id) {
        let copy = self.copies[&inst.target];
        if self.shown.insert((self.frame, inst.target)) {
            let [variable, expression] =
                [Described::Variable(inst.target), Described::EmptyExpression].map(|it| self.id(module, it));
            write(module, ModuleSection::Code, Debug::DebugDeclare, &[variable, copy, expression]);
        }
        let indices = self.info.path(self.info.variables[inst.target as usize].declaration.ty, inst.offset);
        let path: Vec<_> =
            [copy].into_iter().chain(indices.into_iter().map(|index| module.uint(index))).collect();
        let ty = module.ty(operand.scalar.into(), 1);
        let pointer = module.chain(StorageClass::Function, ty, &path);
        module.void(Spv::Store, &[pointer, value]);
    }

    /// Declares the calls that lead to a frame from the outermost on, since there may be too many to recurse through.
    fn call(&mut self, module: &mut SpirvModule, frame: u32) -> Id {
        let frames =
            std::iter::successors(Some(frame), |&frame| Some(self.info.frames[frame as usize].caller?.0));
        let is_new = |&frame: &u32| {
            self.info.frames[frame as usize].caller.is_some()
                && !self.declared.contains_key(&Described::Call(frame))
        };
        for outer in frames.take_while(is_new).collect::<Vec<_>>().into_iter().rev() {
            self.id(module, Described::Call(outer));
        }
        self.id(module, Described::Call(frame))
    }

    /// The file and the line of an origin, and a column that says nothing. With no place, it is the main file's start.
    fn place(&mut self, module: &mut SpirvModule, origin: u32) -> [Id; 3] {
        let sources = self.sources;
        let (name, line) = match sources.physical_line(origin) {
            Some((file, line)) => (&*file.name, line),
            None => (sources.main_and_includes().first().map_or("", |main| &main.name), 1),
        };
        [self.id(module, Described::File(name)), module.uint(line as u32), module.uint(0)]
    }

    fn id(&mut self, module: &mut SpirvModule, what: Described<'a>) -> Id {
        if let Some(&id) = self.declared.get(&what) {
            return id;
        }
        let id = match what {
            Described::Unit => {
                let [version, dwarf, language] =
                    [100, 4, SourceLanguage::HLSL as u32].map(|it| module.uint(it));
                let [main, ..] = self.place(module, 0);
                declare(module, Debug::DebugCompilationUnit, &[version, dwarf, main, language])
            }
            Described::EmptyExpression => declare(module, Debug::DebugExpression, &[]),
            Described::File(name) => self.file(module, name),
            Described::Type(position) => self.ty(module, position),
            Described::Storage(position) => self.storage_type(module, position),
            Described::Function(position) => self.function(module, position),
            Described::Call(frame) => self.inlined_at(module, frame),
            Described::Variable(position) => self.variable(module, position),
        };
        *self.declared.entry(what).or_insert(id)
    }

    fn file(&self, module: &mut SpirvModule, name: &str) -> Id {
        let text = self.sources.files().iter().find(|file| file.name == name).into_iter().flat_map(parts_of);
        let strings: Vec<_> =
            [name.to_owned()].into_iter().chain(text).map(|part| module.string(&part)).collect();
        let (first, rest) = strings.split_at(strings.len().min(2));
        let id = declare(module, Debug::DebugSource, first);
        rest.iter().for_each(|&part| _ = declare(module, Debug::DebugSourceContinued, &[part]));
        id
    }

    fn ty(&mut self, module: &mut SpirvModule, position: u32) -> Id {
        let info = self.info;
        match &info.types[position as usize] {
            &DebugType::Scalar(name, scalar, is_signed) => {
                let encoding = match scalar {
                    Scalar::Bool => BOOLEAN,
                    Scalar::Int | Scalar::Long if is_signed => SIGNED,
                    Scalar::Int | Scalar::Long => UNSIGNED,
                    _ => FLOAT,
                };
                let operands =
                    [module.string(name), module.uint(bits(scalar)), module.uint(encoding), module.uint(0)];
                declare(module, Debug::DebugTypeBasic, &operands)
            }
            ty @ &(DebugType::Vector(part, count) | DebugType::Array(part, count)) => {
                let operands = [self.id(module, Described::Type(part)), module.uint(count)];
                let op = if matches!(ty, DebugType::Vector(..)) {
                    Debug::DebugTypeVector
                } else {
                    Debug::DebugTypeArray
                };
                declare(module, op, &operands)
            }
            DebugType::Struct(name, fields) => self.structure(module, name, fields),
        }
    }

    fn storage_type(&mut self, module: &mut SpirvModule, position: u32) -> Id {
        let info = self.info;
        let mut part = |ty| self.id(module, Described::Storage(ty));
        match &info.types[position as usize] {
            &DebugType::Scalar(_, scalar, _) => module.ty(scalar.into(), 1),
            &DebugType::Vector(component, count) => {
                let component = part(component);
                module.global(Spv::TypeVector, 0, &[component, count])
            }
            &DebugType::Array(element, count) => {
                let element = part(element);
                module.array(element, count)
            }
            DebugType::Struct(_, fields) => {
                let members: Vec<_> = fields.iter().map(|field| part(field.ty)).collect();
                module.global(Spv::TypeStruct, 0, &members)
            }
        }
    }

    fn structure(&mut self, module: &mut SpirvModule, name: &str, fields: &[DebugField]) -> Id {
        let (mut members, mut offset) = (Vec::new(), 0);
        for field in fields {
            let size = self.info.sum(field.ty, bits);
            let numbers = [offset, size, PUBLIC].map(|number| module.uint(number));
            let operands = [&self.declaration(module, field)[..], &numbers].concat();
            members.push(declare(module, Debug::DebugTypeMember, &operands));
            offset += size;
        }
        let (name, unit) = (module.string(name), self.id(module, Described::Unit));
        let [file, line, column] = self.place(module, fields.first().map_or(0, |field| field.origin));
        let [tag, size, flags] = [STRUCTURE, offset, PUBLIC].map(|number| module.uint(number));
        let operands = [&[name, tag, file, line, column, unit, name, size, flags], &members[..]].concat();
        declare(module, Debug::DebugTypeComposite, &operands)
    }

    /// The operands that a member and a variable both start with.
    fn declaration(&mut self, module: &mut SpirvModule, declared: &DebugField) -> [Id; 5] {
        let [file, line, column] = self.place(module, declared.origin);
        [module.string(&declared.name), self.id(module, Described::Type(declared.ty)), file, line, column]
    }

    fn function(&mut self, module: &mut SpirvModule, position: u32) -> Id {
        let (function, flags) = (&self.info.functions[position as usize], module.uint(PUBLIC));
        let mut signature = vec![flags];
        signature.extend(function.result.is_none().then(|| module.global(Spv::TypeVoid, 0, &[])));
        signature.extend(
            function
                .result
                .iter()
                .chain(&function.parameters)
                .map(|&ty| self.id(module, Described::Type(ty))),
        );
        let (name, ty) =
            (module.string(&function.name), declare(module, Debug::DebugTypeFunction, &signature));
        let ([file, line, column], unit) =
            (self.place(module, function.origin), self.id(module, Described::Unit));
        declare(module, Debug::DebugFunction, &[name, ty, file, line, column, unit, name, flags, line])
    }

    fn inlined_at(&mut self, module: &mut SpirvModule, frame: u32) -> Id {
        let (caller, origin) = self.info.frames[frame as usize].caller.unwrap_or_default();
        let outer = self.info.frames[caller as usize];
        let mut operands =
            vec![self.place(module, origin)[1], self.id(module, Described::Function(outer.function))];
        operands.extend(outer.caller.map(|_| self.id(module, Described::Call(caller))));
        declare(module, Debug::DebugInlinedAt, &operands)
    }

    fn variable(&mut self, module: &mut SpirvModule, position: u32) -> Id {
        let variable = &self.info.variables[position as usize];
        let mut operands = self.declaration(module, &variable.declaration).to_vec();
        operands.extend([self.id(module, Described::Function(variable.function)), module.uint(LOCAL)]);
        operands.extend(variable.parameter.map(|nth| module.uint(nth + 1)));
        declare(module, Debug::DebugLocalVariable, &operands)
    }
}
