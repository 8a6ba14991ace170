//! Gives each semantic a variable of its own, and wraps the entry point in code that copies them in and out.
//!
//! The entry point's parameters and result are then ordinary locals, so outputs can be read back and inputs
//! written to. The vertices of a patch or a primitive stay one variable, so that they can be indexed.

mod clip_planes;
mod dxil;
mod expression;
mod leaves;
mod locations;
mod nodes;
mod packing;
mod pipelines;
mod semantics;
mod state;
mod system_values;

pub use semantics::system_value_names;

use umbrage_base::{Diagnostic, Span, Stage};
use umbrage_interface::Interface;
use umbrage_vsir::{Builtin, Role};

pub(crate) use self::expression::expression_entry;
use self::leaves::{Leaf, Leaves};
pub(crate) use self::nodes::lay_out_node;
use self::semantics::SignatureKind;
pub(crate) use self::state::{keep_used_streams, pass_control_points_through};
use crate::analysis::Effects;
use crate::{
    Deref, ExprId, ExprKind, FunctionId, Modifiers, Module, ObjectKind, Options, Scalar, StmtId, StmtKind,
    Storage, TypeId, Variable, VariableId, Varying,
};

type Result<T = ()> = std::result::Result<T, Box<Diagnostic>>;
type Statements = Vec<StmtId>;

#[derive(Debug)]
pub(crate) struct EntryWrapper {
    /// With its signatures and state, and no resources yet.
    pub interface: Box<Interface>,
    pub phases: Vec<EntryPhase>,
    /// What [`Storage::Input`] and [`Storage::Output`] index.
    pub ports: Vec<VaryingPort>,
    pub cells: Vec<VaryingCell>,
    pub streams: Vec<Stream>,
    /// The variables made for uniform parameters.
    pub uniforms: Vec<VariableId>,
    pub has_precise: bool,
    /// What [`Storage::Record`] indexes.
    pub records: Vec<(umbrage_interface::RecordKind, VariableId)>,
    /// The variables before this are the source's, or those of a library's earlier entry points.
    pub first_variable: VariableId,
}

impl EntryWrapper {
    pub(crate) fn cells(&self, port: &VaryingPort) -> &[VaryingCell] {
        &self.cells[port.cells.clone()]
    }
}

#[derive(Debug)]
pub(crate) struct EntryPhase {
    pub role: Role,
    pub body: StmtId,
    /// The one that the body wraps.
    pub function: FunctionId,
}

#[derive(Debug)]
pub(crate) struct VaryingPort {
    /// The entry's cells for each component, of one vertex if there are several.
    pub cells: std::ops::Range<usize>,
    pub per_vertex: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct VaryingCell {
    pub source: VaryingSource,
    pub lane: u8,
    pub scalar: Scalar,
}

/// A built-in, or an element of a signature by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum VaryingSource {
    Builtin(Builtin),
    Input(u32),
    Output(u32),
    PatchConstant(u32),
    ViewId,
    IsHelper,
    Zero,
    /// The vertices of a mesh's primitive.
    Indices,
    /// A hull shader's `SV_Position` beside its patch, or a pixel shader's point size. Using it is an error.
    Absent,
}

#[derive(Debug)]
pub(crate) struct Stream {
    /// The object that the entry point is given.
    pub variable: VariableId,
    /// `Append` puts its argument here, and runs `copy_out`.
    pub vertex: VariableId,
    /// As in FXC, a vertex that cannot be output is an error only if one is appended.
    pub copy_out: Result<StmtId>,
    pub topology: umbrage_interface::OutputTopology,
    pub span: Span,
}

pub(crate) fn separate_varyings(
    module: &mut Module,
    function: FunctionId,
    options: &Options,
) -> Result<EntryWrapper> {
    let mut interface = Box::new(Interface::new(options.profile));
    interface.conventions = options.conventions();
    let is_precise = |varying: &Varying| varying.modifiers.contains(Modifiers::PRECISE);
    let has_precise = module.variables.as_slice().iter().any(|variable| is_precise(&variable.varying));
    let entry = EntryWrapper {
        interface,
        phases: Vec::with_capacity(2),
        ports: Vec::with_capacity(16),
        cells: Vec::with_capacity(64),
        streams: Vec::new(),
        uniforms: Vec::new(),
        has_precise,
        records: Vec::new(),
        first_variable: VariableId(module.variables.len() as u32),
    };
    let leaves = Leaves::with_capacity(16);
    let mut pass = Separate {
        module,
        options,
        function,
        entry,
        leaves,
        role: Role::Main,
        output_patch: None,
        node_outputs: 0,
    };
    if options.profile.stage == Stage::Hull {
        pass.hull_phases(function)?;
    } else if options.profile.stage.traces_rays() || options.profile.stage == Stage::Library {
        pass.record_phase(function)?;
    } else {
        pass.phase(function, Role::Main)?;
    }
    let Separate { module, entry, leaves, .. } = &mut pass;
    state::apply_attributes(module, function, options, &mut entry.interface)?;
    let patch_function =
        module.functions[function].attributes.as_ref().and_then(|it| it.patch_constant_function);
    entry.interface.state.patch_constant_symbol =
        patch_function.filter(|_| options.has_dxil_interface()).map(|function| {
            crate::mangle::symbol(module, function, &module.names[module.functions[function].name])
        });
    if let Some(model) = options.constant_registers() {
        packing::pack_by(model, leaves, entry, options)?;
    } else if options.has_dxil_interface() {
        dxil::pack(leaves, entry, options, module.functions[function].span)?;
    } else {
        packing::pack(module, leaves, entry, options, module.functions[function].span)?;
    }
    Ok(pass.entry)
}

/// Looks through structs of one field and arrays of one element.
fn sole_component(types: &crate::Types, ty: TypeId) -> TypeId {
    match (types.get(ty), types.fields(ty)) {
        (crate::Type::Array { element, length: 1 }, _) => sole_component(types, element),
        (_, [field]) => sole_component(types, field.ty),
        _ => ty,
    }
}

struct Separate<'a> {
    module: &'a mut Module,
    options: &'a Options,
    function: FunctionId,
    entry: EntryWrapper,
    leaves: Leaves,
    role: Role,
    /// The type of a hull shader's output control point.
    output_patch: Option<TypeId>,
    /// Among a node's parameters so far.
    node_outputs: u32,
}

impl Separate<'_> {
    fn hull_phases(&mut self, function: FunctionId) -> Result {
        let main = &self.module.functions[function];
        let Some(constants) =
            main.attributes.as_ref().and_then(|attributes| attributes.patch_constant_function)
        else {
            return Err(state::missing(main.span, "patchconstantfunc"));
        };
        self.output_patch = Some(main.result);
        self.phase(function, Role::ControlPoint)?;
        self.phase(constants, Role::Fork)
    }

    fn phase(&mut self, function: FunctionId, role: Role) -> Result {
        self.role = role;
        let crate::Function { name, span, result, varying, .. } = self.module.functions[function];
        let (mut before, mut after, mut arguments) =
            (Statements::with_capacity(32), Statements::with_capacity(16), Vec::with_capacity(16));
        let returned = (result != TypeId::VOID)
            .then(|| self.add_variable(Variable::new(name, result, span, Storage::Local)));
        let outputs = if role == Role::Fork { SignatureKind::PatchConstant } else { SignatureKind::Output };
        if let Some(returned) = returned {
            self.copy_out(returned, varying, outputs, &mut after)?;
        }
        for index in 0..self.module.parameters(function).len() {
            let id = self.module.parameters(function)[index];
            arguments.push(match self.options.arguments.iter().find(|given| given.0 == id) {
                Some(&(_, value)) => value,
                None => {
                    self.argument(&self.module.variables[id].clone(), outputs, &mut before, &mut after)?
                }
            });
        }
        if self.module.functions[function].attributes.is_some() && self.options.profile.stage == Stage::Vertex
        {
            self.clip_planes(function, &mut after)?;
        }
        let arguments = self.module.expr_lists.add_slice(&arguments);
        let call = self.expr(ExprKind::Call { function, arguments }, result, span);
        returned.inspect(|&returned| self.module.variables[returned].initialiser = Some(call));
        before.push(self.statement(returned.map_or(StmtKind::Expr(call), StmtKind::Declare)));
        before.extend_from_slice(&after);
        self.finish_inline_spirv(call, &mut before);
        let body = self.block(&before);
        self.entry.phases.push(EntryPhase { role, body, function });
        Ok(())
    }

    /// Stores the built-in outputs that a call may write, and asks for what the globals need.
    fn finish_inline_spirv(&mut self, call: ExprId, statements: &mut Statements) {
        let mut added = self.module.inline_requirements.clone();
        if !self.module.builtin_outputs.is_empty() {
            let written = Effects::of_expression(self.module, call).written;
            let outputs =
                self.module.builtin_outputs.iter().filter(|output| written.iter().any(|it| it.0 == output.0));
            added.extend(outputs.map(|output| output.1));
        }
        statements.extend(added.into_iter().map(|expr| self.statement(StmtKind::Expr(expr))));
    }

    /// What the entry point is given for a parameter.
    fn argument(
        &mut self,
        parameter: &Variable,
        outputs: SignatureKind,
        before: &mut Statements,
        after: &mut Statements,
    ) -> Result<ExprId> {
        let (types, ty) = (&self.module.types, parameter.ty);
        let holds = types.holds(ty);
        let object =
            (holds.objects | holds.arrays).then(|| types.object(sole_component(types, ty))).flatten();
        state::check_parameter(self.module, parameter, self.role, self.options)?;
        let variable = match object.map(|object| (object.kind, object.element)) {
            _ if let Some(purpose) = parameter.mesh => self.mesh_parameter(parameter, purpose)?,
            Some((ObjectKind::Node(flags), _)) => return self.node_port(parameter, flags),
            Some((ObjectKind::Stream(topology), vertex)) => self.stream(parameter, topology, vertex)?,
            Some((ObjectKind::InputPatch | ObjectKind::OutputPatch, _)) => self.vertices(parameter)?,
            _ if parameter.primitive.is_some() => self.vertices(parameter)?,
            _ if parameter.is(Modifiers::UNIFORM) || holds.objects => {
                let varying = Varying::default();
                let variable =
                    self.add_variable(Variable { storage: Storage::Uniform(None), varying, ..*parameter });
                self.entry.uniforms.push(variable);
                variable
            }
            _ => {
                let is_input = parameter.is(Modifiers::IN) || !parameter.is(Modifiers::OUT);
                let value = is_input.then(|| self.copy_in(parameter)).transpose()?;
                if let Some(value) = value.filter(|_| !parameter.is(Modifiers::OUT)) {
                    return Ok(value);
                }
                let local = Variable {
                    initialiser: value,
                    ..Variable::new(parameter.name, ty, parameter.span, Storage::Local)
                };
                let local = self.add_variable(local);
                before.push(self.statement(StmtKind::Declare(local)));
                self.copy_out(local, parameter.varying, outputs, after)?;
                local
            }
        };
        if parameter.is(Modifiers::OUT) {
            return Ok(self.expr(ExprKind::Reference(Deref::whole(variable)), ty, parameter.span));
        }
        Ok(self.read(variable))
    }

    /// The value of an input parameter, made of one new variable for each semantic in it.
    fn copy_in(&mut self, parameter: &Variable) -> Result<ExprId> {
        let signature = if self.options.profile.stage == Stage::Domain {
            SignatureKind::PatchConstant
        } else {
            SignatureKind::Input
        };
        let first = self.leaves.len();
        self.collect(parameter, parameter.ty, None, signature, false)?;
        let mut parts = Vec::with_capacity(16);
        for leaf in first..self.leaves.len() {
            let variable = self.port_variable(leaf, Storage::Input);
            parts.push(self.read(variable));
        }
        let parts = self.module.expr_lists.add_slice(&parts);
        Ok(self.expr(ExprKind::Construct(parts), parameter.ty, parameter.span))
    }

    /// Adds the statements that copy each semantic in a variable to a new variable.
    fn copy_out(
        &mut self,
        source: VariableId,
        varying: Varying,
        signature: SignatureKind,
        statements: &mut Statements,
    ) -> Result {
        let (first, path) = (self.leaves.len(), self.read(source));
        let declared = Variable { varying, ..self.module.variables[source].clone() };
        self.collect(&declared, declared.ty, Some(path), signature, true)?;
        for index in first..self.leaves.len() {
            let Leaf { ty, name, span, path: Some(mut value), varying, .. } = self.leaves[index] else {
                continue;
            };
            if varying.modifiers.contains(Modifiers::PRECISE) {
                let varying = Varying { modifiers: Modifiers::PRECISE, ..Varying::default() };
                let copy = Variable {
                    varying,
                    initialiser: Some(value),
                    ..Variable::new(name, ty, span, Storage::Local)
                };
                let copy = self.add_variable(copy);
                statements.push(self.statement(StmtKind::Declare(copy)));
                (value, self.entry.has_precise) = (self.read(copy), true);
            }
            let target = Deref::whole(self.port_variable(index, Storage::Output));
            let copy = self.expr(ExprKind::Assign { target, value }, ty, span);
            statements.push(self.statement(StmtKind::Expr(copy)));
        }
        Ok(())
    }

    /// One variable for all the vertices of a patch or a primitive.
    fn vertices(&mut self, parameter: &Variable) -> Result<VariableId> {
        let (vertex, signature) = state::input_vertices(
            self.module,
            parameter,
            self.role,
            self.output_patch,
            self.options,
            &mut self.entry.interface,
        )?;
        let first = self.leaves.len();
        let mut declared = parameter.clone();
        // A patch's semantics are those of its element alone. So are a primitive's, if its element has them.
        let (types, fields) = (&self.module.types, self.module.types.fields(vertex));
        let has_own = !fields.is_empty() && fields.iter().all(|field| field.varying.semantic.is_some());
        declared.varying.semantic.take_if(|_| has_own || types.object(parameter.ty).is_some());
        self.collect(&declared, vertex, None, SignatureKind::Vertex, false)?;
        let leaves = self.leaves.place_vertex(first, signature, self.role == Role::Fork, parameter.span)?;
        let port = self.add_port(&leaves, true, parameter.span);
        Ok(self.add_variable(Variable::new(
            parameter.name,
            parameter.ty,
            parameter.span,
            Storage::Input(port),
        )))
    }

    fn stream(
        &mut self,
        parameter: &Variable,
        topology: umbrage_interface::OutputTopology,
        ty: TypeId,
    ) -> Result<VariableId> {
        let index = self.entry.streams.len();
        state::check_stream(parameter, self.options.profile)?;
        let vertex = self.add_variable(Variable::new(parameter.name, ty, parameter.span, Storage::Local));
        let mut statements = Statements::new();
        let copied = self.copy_out(
            vertex,
            parameter.varying,
            SignatureKind::Stream(index.min(255) as u8),
            &mut statements,
        );
        let variable = self.add_variable(Variable::new(
            parameter.name,
            parameter.ty,
            parameter.span,
            Storage::Uniform(None),
        ));
        let copy_out = copied.map(|()| self.block(&statements));
        self.entry.streams.push(Stream { variable, vertex, copy_out, topology, span: parameter.span });
        Ok(variable)
    }

    fn collect(
        &mut self,
        declared: &Variable,
        ty: TypeId,
        path: Option<ExprId>,
        signature: SignatureKind,
        is_output: bool,
    ) -> Result {
        let side = semantics::Side { signature, is_output, options: self.options };
        self.leaves.collect(self.module, side, declared, ty, path)
    }

    fn port_variable(&mut self, leaf: usize, storage: fn(u32) -> Storage) -> VariableId {
        let Leaf { ty, name, span, .. } = self.leaves[leaf];
        let port = self.add_port(&[leaf], false, span);
        self.add_variable(Variable::new(name, ty, span, storage(port)))
    }

    fn add_port(&mut self, leaves: &[usize], per_vertex: bool, span: Span) -> u32 {
        let EntryWrapper { ports, cells, .. } = &mut self.entry;
        let first = cells.len();
        leaves.iter().for_each(|&leaf| self.leaves[leaf].add_cells(cells));
        ports.push(VaryingPort { cells: first..cells.len(), per_vertex, span });
        ports.len() as u32 - 1
    }

    fn add_variable(&mut self, variable: Variable) -> VariableId {
        self.module.variables.push(variable)
    }

    fn expr(&mut self, kind: ExprKind, ty: TypeId, span: Span) -> ExprId {
        self.module.add_expr(kind, ty, span)
    }

    fn read(&mut self, variable: VariableId) -> ExprId {
        self.module.add_load(variable, self.module.variables[variable].span)
    }

    fn statement(&mut self, kind: StmtKind) -> StmtId {
        self.module.add_stmt(kind, Span::NONE)
    }

    fn block(&mut self, statements: &[StmtId]) -> StmtId {
        let list = self.module.stmt_lists.add_slice(statements);
        self.statement(StmtKind::Block(list))
    }
}
