//! Work graphs: the types and the methods of a node's input and outputs, and the attributes of a node.

use umbrage_base::{List, Model, Span, codes};
use umbrage_hlsl_ir::{
    ExprId, ExprKind, FunctionId, Intrinsic, Literal, Modifiers, Object, ObjectKind, Scalar, Selector, Type,
    TypeId,
};
use umbrage_interface::{Node, NodeFlags, NodeId, NodeLaunch, NodePort};

use super::TypeChecker;
use super::expressions::CallOperands;
use crate::ast::{self, Attribute, Identifier};

/// What says who shares some records.
const OWNERS: NodeFlags = NodeFlags::THREAD.union(NodeFlags::GROUP);

fn has_method(flags: NodeFlags, method: Intrinsic) -> bool {
    use Intrinsic::*;
    let is_output = flags.contains(NodeFlags::OUTPUT) && !flags.intersects(OWNERS | NodeFlags::ARRAY);
    match method {
        GetThreadNodeOutputRecords | GetGroupNodeOutputRecords => {
            is_output && !flags.contains(NodeFlags::EMPTY)
        }
        ThreadIncrementOutputCount | GroupIncrementOutputCount => {
            is_output && flags.contains(NodeFlags::EMPTY)
        }
        IsValid => is_output,
        OutputComplete => flags.contains(NodeFlags::OUTPUT) && flags.has_records(),
        Count => flags.contains(NodeFlags::INPUT) && !flags.contains(NodeFlags::THREAD),
        FinishedCrossGroupSharing => flags.contains(OWNERS | NodeFlags::READ_WRITE),
        _ => false,
    }
}

/// Whether an index chooses among its records, of which a thread's input and a grid's have only one.
fn has_several_records(flags: NodeFlags) -> bool {
    flags.has_records() && !flags.contains(NodeFlags::INPUT | NodeFlags::THREAD)
}

impl TypeChecker<'_> {
    pub(super) fn node_type(
        &mut self,
        word: Identifier,
        kind: ObjectKind,
        arguments: &[ast::ExprId],
    ) -> TypeId {
        let element = if let [record] = *arguments { self.type_argument(record).ty } else { TypeId::VOID };
        if self.struct_id(element).is_none() || self.has_objects(element) {
            return self.bad_type(
                codes::UNSUITABLE_TYPE,
                word.span,
                element,
                "a record must be a struct of numbers",
            );
        }
        self.bounded_type(Type::Object(Object { kind, element, count: 0 }), word.span)
    }

    /// The type with other flags, and the records of this object.
    fn node_type_like(&mut self, object: ExprId, flags: NodeFlags) -> TypeId {
        let element = self.record_type(object);
        self.module.types.intern(Type::Object(Object { kind: ObjectKind::Node(flags), element, count: 0 }))
    }

    fn record_type(&self, object: ExprId) -> TypeId {
        self.module.types.object(self.ty(object)).map_or(TypeId::ERROR, |object| object.element)
    }

    /// `object[index]`, if that is a record or one of an array of outputs.
    pub(super) fn node_element(
        &mut self,
        object: ExprId,
        flags: NodeFlags,
        index: ExprId,
        span: Span,
    ) -> Option<ExprId> {
        let index = self.convert(index, TypeId::UINT);
        if flags.contains(NodeFlags::ARRAY) {
            let (ty, operands) = (
                self.node_type_like(object, flags - NodeFlags::ARRAY),
                self.module.expr_lists.add([object, index]),
            );
            return Some(self.add(ExprKind::Intrinsic(Intrinsic::NodeOfArray, operands), ty, span));
        }
        has_several_records(flags)
            .then(|| self.module.add_part(object, Selector::Index(index), self.record_type(object), span))
    }

    /// A call of a method, if the object has it.
    pub(super) fn node_method(
        &mut self,
        object: ExprId,
        flags: NodeFlags,
        Identifier { name, span }: Identifier,
        operands: &mut CallOperands,
    ) -> Option<ExprId> {
        use Intrinsic::*;
        match (self.text(name), &operands[..]) {
            ("Get", []) if flags.has_records() => {
                let first = self.literal(Literal::Int(0), Scalar::Uint, span);
                return Some(self.module.add_part(
                    object,
                    Selector::Index(first),
                    self.record_type(object),
                    span,
                ));
            }
            ("Get", &[index]) if flags.has_records() => return self.node_element(object, flags, index, span),
            _ => {}
        }
        let is_named = |it: &&Intrinsic| {
            has_method(flags, **it) && it.name().rsplit("::").next() == Some(self.text(name))
        };
        let method = *Intrinsic::ALL.iter().find(is_named)?;
        let (count, result) = match method {
            GetThreadNodeOutputRecords => (1, self.node_type_like(object, flags | NodeFlags::THREAD)),
            GetGroupNodeOutputRecords => (1, self.node_type_like(object, flags | NodeFlags::GROUP)),
            ThreadIncrementOutputCount | GroupIncrementOutputCount => (1, TypeId::VOID),
            OutputComplete => (0, TypeId::VOID),
            Count => (0, TypeId::UINT),
            _ => (0, TypeId::BOOL),
        };
        if operands.len() != count {
            let message =
                format!("`{}` takes {count} argument(s), but {} are given", self.text(name), operands.len());
            return Some(self.fail(codes::NO_MATCHING_OVERLOAD, span, message));
        }
        let count = operands.first().map(|&count| self.convert(count, TypeId::UINT));
        let operands = self.module.expr_lists.add([object].into_iter().chain(count));
        Some(self.add(ExprKind::Intrinsic(method, operands), result, span))
    }

    /// What the attributes of a node and of its parameters say.
    pub(super) fn node(&mut self, function: FunctionId, written: ast::FunctionId) -> Node {
        let ast::Function { attributes, parameters, word, .. } = self.ast[written];
        self.require_model_6(Model::V6_8, "a node", word.span);
        let mut node = Node {
            id: NodeId { name: self.text(word.name).into(), index: 0 },
            launch: NodeLaunch::Broadcasting,
            is_program_entry: false,
            shares_input_of: None,
            local_root_arguments: None,
            dispatch_grid: None,
            max_dispatch_grid: None,
            max_recursion_depth: 0,
            input: None,
            outputs: Vec::new(),
        };
        for &attribute in &self.ast[attributes] {
            if self.attribute_name(attribute).starts_with("node")
                && self.node_attribute(attribute, &mut node).is_none()
            {
                self.ignore(attribute);
            }
        }
        let grids = usize::from(node.dispatch_grid.is_some()) + usize::from(node.max_dispatch_grid.is_some());
        if grids != usize::from(node.launch == NodeLaunch::Broadcasting) {
            let message = "a broadcasting node has `NodeDispatchGrid` or `NodeMaxDispatchGrid`, and another has neither";
            self.error(codes::MISSING_ATTRIBUTE, word.span, message);
        }
        self.node_ports(function, parameters, &mut node);
        node
    }

    fn node_attribute(&mut self, attribute: Attribute, node: &mut Node) -> Option<()> {
        match (&self.attribute_name(attribute)[..], &self.ast[attribute.arguments]) {
            ("nodelaunch", &[launch]) => node.launch = self.choice(launch, NodeLaunch::ALL)?,
            ("nodeisprogramentry", []) => node.is_program_entry = true,
            ("nodeid", id) => node.id = self.node_id(id)?,
            ("nodeshareinputof", id) => node.shares_input_of = Some(self.node_id(id)?),
            ("nodelocalrootargumentstableindex", &[index]) => {
                node.local_root_arguments = Some(self.count(index)?)
            }
            ("nodedispatchgrid", grid) => node.dispatch_grid = Some(self.grid(grid)?),
            ("nodemaxdispatchgrid", grid) => node.max_dispatch_grid = Some(self.grid(grid)?),
            ("nodemaxrecursiondepth", &[depth]) => node.max_recursion_depth = self.count(depth)?,
            _ => return None,
        }
        Some(())
    }

    fn node_id(&mut self, arguments: &[ast::ExprId]) -> Option<NodeId> {
        let (&name, index @ ([] | [_])) = arguments.split_first()? else { return None };
        Some(NodeId {
            name: self.constant_string(name)?,
            index: index.first().map_or(Some(0), |&it| self.count(it))?,
        })
    }

    fn grid(&mut self, arguments: &[ast::ExprId]) -> Option<[u32; 3]> {
        const MOST_GROUPS: u64 = (1 << 24) - 1;
        let &[x, y, z] = arguments else { return None };
        let grid = [self.count(x)?, self.count(y)?, self.count(z)?];
        if grid.iter().any(|size| !(1..=0xffff).contains(size))
            || grid.map(u64::from).iter().product::<u64>() > MOST_GROUPS
        {
            let message =
                format!("a grid has 1 to 65535 groups along each axis, and at most {MOST_GROUPS} in all");
            self.error(codes::BAD_ATTRIBUTE_VALUE, self.ast[x].span, message);
        }
        Some(grid)
    }

    fn node_ports(&mut self, function: FunctionId, written: List<ast::DeclarationId>, node: &mut Node) {
        let mut ports = Vec::new();
        for (&id, &declaration) in self.module.parameters(function).iter().zip(&self.ast[written]) {
            let variable = &self.module.variables[id];
            if let Some(Object { kind: ObjectKind::Node(mut flags), element, .. }) =
                self.module.types.object(variable.ty)
            {
                let is_tracked =
                    self.struct_id(element).is_some_and(|record| self.structs[record].tracks_sharing);
                flags.set(NodeFlags::TRACKS_SHARING, is_tracked);
                flags.set(NodeFlags::GLOBALLY_COHERENT, variable.is(Modifiers::GLOBALLY_COHERENT));
                ports.push((
                    Identifier { name: variable.name, span: variable.span },
                    flags,
                    self.ast[declaration].attributes,
                ));
            }
        }
        let outputs =
            Vec::from_iter(ports.iter().filter(|it| it.1.contains(NodeFlags::OUTPUT)).map(|it| it.0));
        for (word, flags, attributes) in ports {
            let mut port = NodePort { flags, ..NodePort::default() };
            if flags.contains(NodeFlags::OUTPUT) {
                port.target.name = self.text(word.name).into();
            }
            for &attribute in &self.ast[attributes] {
                self.port_attribute(attribute, &outputs, &mut port).unwrap_or_else(|| self.ignore(attribute));
            }
            let launch = match flags & OWNERS {
                OWNERS => NodeLaunch::Broadcasting,
                NodeFlags::THREAD => NodeLaunch::Thread,
                _ => NodeLaunch::Coalescing,
            };
            if flags.contains(NodeFlags::OUTPUT) {
                node.outputs.push(port);
            } else if node.input.replace(port).is_some() {
                self.misdeclared(codes::BAD_INPUT, word, "is a second input, but a node has only one");
            } else if launch != node.launch {
                self.misdeclared(codes::BAD_INPUT, word, &format!("is the input of a {launch} node"));
            }
        }
    }

    fn port_attribute(
        &mut self,
        attribute: Attribute,
        outputs: &[Identifier],
        port: &mut NodePort,
    ) -> Option<()> {
        let (is_output, is_array) =
            (port.flags.contains(NodeFlags::OUTPUT), port.flags.contains(NodeFlags::ARRAY));
        match (&self.attribute_name(attribute)[..], &self.ast[attribute.arguments]) {
            ("maxrecords", &[count]) => port.max_records = self.count(count)?,
            ("maxrecordssharedwith", &[other]) if let ast::ExprKind::Name(name) = self.ast[other].kind => {
                port.shares_max_with = Some(outputs.iter().position(|output| output.name == name)? as u32);
            }
            ("nodeid", id) if is_output => port.target = self.node_id(id)?,
            ("nodearraysize", &[size]) if is_array => port.array_size = self.count(size)?,
            ("allowsparsenodes", []) if is_output => port.allows_sparse_nodes = true,
            ("unboundedsparsenodes", []) if is_array => {
                (port.array_size, port.allows_sparse_nodes) = (u32::MAX, true)
            }
            _ => return None,
        }
        Some(())
    }
}
