//! The properties of a node of a work graph, as the metadata has them.

use umbrage_interface::{Node, NodeFlags, NodeId, NodePort};

use super::annotations::component_type;
use super::metadata::Properties;
use crate::bitcode::{LlvmScalar, MetadataId, ModuleBuilder};

fn id(module: &mut ModuleBuilder, id: &NodeId) -> MetadataId {
    let parts = [module.text_node(&id.name), module.int_node(id.index)];
    module.list_node(&parts)
}

fn port(module: &mut ModuleBuilder, port: &NodePort) -> MetadataId {
    let (mut tags, is_output) =
        (vec![(1, module.int_node(port.flags.bits()))], port.flags.contains(NodeFlags::OUTPUT));
    if !port.flags.contains(NodeFlags::EMPTY) {
        let mut record = vec![(0, module.int_node(port.record_size))];
        record.extend(
            port.dispatch_grid
                .map(|it| (1, module.ints_node(&[it.offset, component_type(it.scalar), it.lanes]))),
        );
        record.push((2, module.int_node(port.record_alignment)));
        tags.push((2, module.tagged_node(&record)));
    }
    tags.extend((is_output || port.max_records != 0).then(|| (3, module.int_node(port.max_records))));
    tags.extend((port.array_size != 0).then(|| (5, module.int_node(port.array_size))));
    tags.extend(port.shares_max_with.map(|other| (4, module.int_node(other))));
    tags.extend(port.allows_sparse_nodes.then(|| (6, module.number_node(LlvmScalar::I1, 1))));
    tags.extend(is_output.then(|| (0, id(module, &port.target))));
    module.tagged_node(&tags)
}

pub(super) fn add_properties(module: &mut ModuleBuilder, node: &Node, tags: &mut Properties) {
    tags.push((13, module.int_node(node.launch as u32 + 1)));
    tags.extend(node.is_program_entry.then(|| (14, module.number_node(LlvmScalar::I1, 1))));
    tags.push((15, id(module, &node.id)));
    tags.push((16, module.int_node(node.local_root_arguments.unwrap_or(u32::MAX))));
    tags.extend(node.shares_input_of.as_ref().map(|other| (17, id(module, other))));
    for (tag, grid) in [(18, node.dispatch_grid), (22, node.max_dispatch_grid)] {
        tags.extend(grid.map(|grid| (tag, module.ints_node(&grid))));
    }
    tags.extend((node.max_recursion_depth != 0).then(|| (19, module.int_node(node.max_recursion_depth))));
    for (tag, ports) in [(20, node.input.as_slice()), (21, &node.outputs[..])] {
        let ports = Vec::from_iter(ports.iter().map(|it| port(module, it)));
        tags.extend((!ports.is_empty()).then(|| (tag, module.list_node(&ports))));
    }
}
