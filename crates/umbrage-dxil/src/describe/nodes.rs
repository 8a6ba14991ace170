//! The properties of a node of a work graph.

use umbrage_interface::{BaseType, DispatchGridField, Node, NodeFlags, NodeId, NodeLaunch, NodePort};

use super::{counted, triple};
use crate::bitcode::MetadataNode;

/// Direct3D allows a node no more.
const MOST_OUTPUTS: usize = 1024;

fn id(node: MetadataNode) -> Option<NodeId> {
    Some(NodeId { name: node.at(0).text()?.chars().take(1024).collect(), index: node.word(1) })
}

fn number(list: MetadataNode, tag: u32) -> Option<u32> {
    list.tagged(tag).bits().map(|bits| bits as u32)
}

fn port(tags: MetadataNode) -> NodePort {
    const UINT16: u32 = 3;
    let (record, grid) = (tags.tagged(2), tags.tagged(2).tagged(1));
    let scalar = if grid.word(1) == UINT16 { BaseType::Uint16 } else { BaseType::Uint };
    NodePort {
        flags: NodeFlags::from_bits_truncate(number(tags, 1).unwrap_or(0)),
        record_size: number(record, 0).unwrap_or(0),
        record_alignment: number(record, 2).unwrap_or(0),
        dispatch_grid: grid.is_list().then(|| DispatchGridField {
            offset: grid.word(0),
            scalar,
            lanes: grid.word(2),
        }),
        max_records: number(tags, 3).unwrap_or(0),
        target: id(tags.tagged(0)).unwrap_or_default(),
        shares_max_with: number(tags, 4),
        array_size: number(tags, 5).unwrap_or(0),
        allows_sparse_nodes: number(tags, 6) == Some(1),
    }
}

pub(super) fn read(tags: MetadataNode) -> Option<Node> {
    let grid = |tag| tags.tagged(tag).is_list().then(|| triple(tags.tagged(tag)));
    Some(Node {
        id: id(tags.tagged(15)).unwrap_or_default(),
        launch: counted(NodeLaunch::ALL, number(tags, 13)?)?,
        is_program_entry: number(tags, 14) == Some(1),
        shares_input_of: id(tags.tagged(17)),
        local_root_arguments: number(tags, 16).filter(|&index| index != u32::MAX),
        dispatch_grid: grid(18),
        max_dispatch_grid: grid(22),
        max_recursion_depth: number(tags, 19).unwrap_or(0),
        input: tags.tagged(20).iter().next().map(port),
        outputs: tags.tagged(21).iter().take(MOST_OUTPUTS).map(port).collect(),
    })
}
