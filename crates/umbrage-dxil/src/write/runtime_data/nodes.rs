//! The rows of `RDAT` that describe a node of a work graph. An attribute is a kind and a value.

use umbrage_interface::{Node, NodeFlags, NodeId, NodePort};

use super::tables::{RuntimePart, RuntimeTables};
use crate::write::annotations::component_type;
use crate::write::shader::WrittenShader;

fn id(tables: &mut RuntimeTables, id: &NodeId) -> u32 {
    let name = tables.text(&id.name);
    tables.row(RuntimePart::NodeIds, &[name, id.index])
}

/// Gives the list of those attributes that have a value.
fn attributes(tables: &mut RuntimeTables, table: RuntimePart, all: &[(u32, Option<u32>)]) -> u32 {
    let rows =
        Vec::from_iter(all.iter().filter_map(|&(kind, value)| Some(tables.row(table, &[kind, value?]))));
    tables.indices(&rows)
}

fn port(tables: &mut RuntimeTables, port: &NodePort) -> u32 {
    let (is_output, has_records) =
        (port.flags.contains(NodeFlags::OUTPUT), !port.flags.contains(NodeFlags::EMPTY));
    let grid = port.dispatch_grid.map(|it| it.offset | (it.lanes | component_type(it.scalar) << 2) << 16);
    let all = [
        (1, is_output.then(|| id(tables, &port.target))),
        (6, is_output.then_some(port.array_size)),
        (3, port.shares_max_with),
        (2, Some(port.max_records).filter(|&most| most != 0 || is_output && port.shares_max_with.is_none())),
        (7, port.allows_sparse_nodes.then_some(1)),
        (4, has_records.then_some(port.record_size)),
        (5, grid),
        (8, has_records.then_some(port.record_alignment)),
    ];
    let attributes = attributes(tables, RuntimePart::PortAttributes, &all);
    tables.row(RuntimePart::Ports, &[port.flags.bits(), attributes])
}

pub(super) fn add(tables: &mut RuntimeTables, node: &Node, shader: &WrittenShader) -> u32 {
    let all = [
        (1, Some(id(tables, &node.id))),
        (2, Some(tables.indices(&shader.interface.state.thread_group))),
        (6, node.local_root_arguments),
        (3, node.shares_input_of.as_ref().map(|other| id(tables, other))),
        (4, node.dispatch_grid.map(|grid| tables.indices(&grid))),
        (5, Some(node.max_recursion_depth).filter(|&depth| depth != 0)),
        (7, node.max_dispatch_grid.map(|grid| tables.indices(&grid))),
    ];
    let attributes = attributes(tables, RuntimePart::NodeAttributes, &all);
    let [inputs, outputs] = [node.input.as_slice(), &node.outputs].map(|ports| {
        let rows = Vec::from_iter(ports.iter().map(|it| port(tables, it)));
        tables.indices(&rows)
    });
    tables
        .row(RuntimePart::Nodes, &[node.launch as u32 + 1, shader.shared_bytes, attributes, outputs, inputs])
}
