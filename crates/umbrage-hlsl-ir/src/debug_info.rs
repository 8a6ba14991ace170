//! Describes the functions, variables and types that the specialiser's marks for a debugger name.

use rustc_hash::{FxHashMap, FxHashSet};
use umbrage_base::Handle;
use umbrage_vsir::{
    DebugField, DebugFrame, DebugFunction, DebugInfo, DebugType, DebugVariable, Op, ops, passes,
};

use crate::specialise::Specialised;
use crate::{FunctionId, Module, Numeric, Shape, StmtKind, Type, TypeId, VariableId};

pub(crate) struct DebugInfoBuilder<'a> {
    module: &'a Module,
    pub info: DebugInfo,
    /// The position in `info` of what has been described.
    types: FxHashMap<TypeId, u32>,
    functions: FxHashMap<FunctionId, u32>,
    variables: FxHashMap<VariableId, u32>,
    /// For each variable of those functions, its function in `info`, and its position if it is a parameter.
    owners: FxHashMap<VariableId, (u32, Option<u32>)>,
}

impl<'a> DebugInfoBuilder<'a> {
    pub(crate) fn new(module: &'a Module) -> Self {
        let (info, types, functions, variables) = Default::default();
        Self {
            module,
            info,
            types,
            functions,
            variables,
            owners: module.statics.iter().map(|&id| (id, (0, None))).collect(),
        }
    }

    /// Drops the marks of a function that would change it or mislead, and makes the others name positions in `info`.
    pub(crate) fn add(&mut self, code: &mut Specialised) {
        let first_frame = self.info.frames.len() as u32;
        for &DebugFrame { function, caller } in &code.frames {
            let function = self.function(FunctionId::from_index(function as usize));
            let caller = caller.map(|(frame, origin)| (first_frame + frame, origin));
            self.info.frames.push(DebugFrame { function, caller });
        }
        passes::trim_debug(&mut code.function);
        // A store at an index that is not constant has no mark.
        let stores = code
            .function
            .having(ops![StoreVariable])
            .filter(|(_, it)| !code.function.operands(it)[0].is_none());
        let in_memory: FxHashSet<_> =
            stores.filter_map(|(_, store)| *code.sources.get(store.target as usize)?).collect();
        let mut marks = code.function.search(ops![DebugScope, DebugValue]);
        while let Some(position) = marks.next_in(&code.function) {
            let mark = &code.function.insts()[position];
            let target = match mark.op {
                Op::DebugScope => Some(first_frame + mark.target),
                _ => Some(VariableId::from_index(mark.target as usize))
                    .filter(|id| !in_memory.contains(id))
                    .and_then(|id| self.variable(id)),
            };
            match target {
                Some(target) => code.function.set_target(position, target),
                None => code.function.remove(position),
            }
        }
    }

    fn function(&mut self, id: FunctionId) -> u32 {
        if let Some(&known) = self.functions.get(&id) {
            return known;
        }
        let (module, position) = (self.module, self.info.functions.len() as u32);
        let (function, parameters) = (&module.functions[id], module.parameters(id));
        self.owners.extend((0..).zip(parameters).map(|(nth, &parameter)| (parameter, (position, Some(nth)))));
        let mut statements = Vec::from_iter(function.body);
        while let Some(statement) = statements.pop() {
            if let StmtKind::Declare(local) = module.stmts[statement].kind {
                self.owners.insert(local, (position, None));
            }
            module.for_substatements(statement, |inner| statements.push(inner));
        }
        let described = DebugFunction {
            name: module.names[function.name].to_owned(),
            origin: function.span.start,
            result: self.ty(function.result),
            parameters: parameters
                .iter()
                .filter_map(|&parameter| self.ty(module.variables[parameter].ty))
                .collect(),
        };
        self.info.functions.push(described);
        self.functions.insert(id, position);
        position
    }

    /// `None` for one that a pass has made.
    fn variable(&mut self, id: VariableId) -> Option<u32> {
        if let Some(&known) = self.variables.get(&id) {
            return Some(known);
        }
        let ((function, parameter), declared) = (*self.owners.get(&id)?, &self.module.variables[id]);
        let name = self.module.names[declared.name].to_owned();
        let declaration = DebugField { name, origin: declared.span.start, ty: self.ty(declared.ty)? };
        self.info.variables.push(DebugVariable { declaration, function, parameter });
        Some(*self.variables.entry(id).or_insert(self.info.variables.len() as u32 - 1))
    }

    /// `None` for one that is not all numbers, or has too many to show.
    fn ty(&mut self, id: TypeId) -> Option<u32> {
        if let Some(&known) = self.types.get(&id) {
            return Some(known);
        }
        let (types, names) = (&self.module.types, &self.module.names);
        let described = match types.get(id) {
            _ if !(1..=crate::specialise::MOST_SHOWN_COMPONENTS).contains(&types.components(id)) => {
                return None;
            }
            Type::Numeric(numeric) => self.numeric(numeric)?,
            Type::Array { element, length } => DebugType::Array(self.ty(element)?, length),
            Type::Struct(own) => {
                let fields =
                    types.fields(id).iter().filter(|field| types.components(field.ty) > 0).map(|field| {
                        Some(DebugField {
                            name: names[field.name].to_owned(),
                            origin: field.span.start,
                            ty: self.ty(field.ty)?,
                        })
                    });
                let fields = fields.collect::<Option<_>>()?;
                DebugType::Struct(types.structs[own].name.map_or("", |name| &names[name]).to_owned(), fields)
            }
            _ => return None,
        };
        self.info.types.push(described);
        Some(*self.types.entry(id).or_insert(self.info.types.len() as u32 - 1))
    }

    fn numeric(&mut self, Numeric { scalar, shape, rows, columns }: Numeric) -> Option<DebugType> {
        Some(match shape {
            Shape::ColumnMajor | Shape::RowMajor => {
                DebugType::Array(self.ty(Numeric::vector(scalar, columns).id())?, rows.into())
            }
            _ if columns > 1 => DebugType::Vector(self.ty(Numeric::scalar(scalar).id())?, columns.into()),
            _ => DebugType::Scalar(scalar.name(), scalar.lowered(), !scalar.is_unsigned()),
        })
    }
}
