//! What only libraries and the stages of rays, meshes and work graphs have, as JSON.

use serde_json::{Value, json};
use umbrage::interface::{
    Interface, Node, NodeFlags, NodeId, NodePort, Record, Subobject, SubobjectContents,
};

use super::shader::{element, list, state};

pub(super) fn export(interface: &Interface) -> Value {
    json!({
        "name": interface.export.as_ref().map(|export| &export.name),
        "symbol": interface.export.as_ref().map(|export| &export.symbol),
        "stage": interface.profile.stage.long_name(),
        "inputs": list(&interface.inputs, element),
        "outputs": list(&interface.outputs, element),
        "patch_constants": list(&interface.patch_constants, element),
        "records": list(&interface.records, record),
        "state": state(&interface.state),
        "node": interface.node.as_deref().map(node),
    })
}

pub(super) fn record(record: &Record) -> Value {
    json!({ "kind": record.kind.name(), "name": record.name, "size": record.size })
}

fn node_id(id: &NodeId) -> Value {
    json!({ "name": id.name, "index": id.index })
}

fn node(node: &Node) -> Value {
    json!({
        "id": node_id(&node.id),
        "launch": node.launch.name(),
        "is_program_entry": node.is_program_entry,
        "shares_input_of": node.shares_input_of.as_ref().map(node_id),
        "local_root_arguments": node.local_root_arguments,
        "dispatch_grid": node.dispatch_grid,
        "max_dispatch_grid": node.max_dispatch_grid,
        "max_recursion_depth": node.max_recursion_depth,
        "input": node.input.as_ref().map(port),
        "outputs": list(&node.outputs, port),
    })
}

fn port(port: &NodePort) -> Value {
    let kind = port.flags - NodeFlags::TRACKS_SHARING - NodeFlags::GLOBALLY_COHERENT;
    json!({
        "type": NodeFlags::TYPES.iter().find(|row| row.1 == kind).map(|row| row.0),
        "record_size": port.record_size,
        "max_records": port.max_records,
        "target": port.flags.contains(NodeFlags::OUTPUT).then(|| node_id(&port.target)),
        "array_size": port.array_size,
    })
}

pub(super) fn subobject(Subobject { name, contents }: &Subobject) -> Value {
    use SubobjectContents::*;
    match contents {
        StateObjectConfig(flags) => json!({ "name": name, "kind": "state_object_config", "flags": flags }),
        GlobalRootSignature(_) => json!({ "name": name, "kind": "global_root_signature" }),
        LocalRootSignature(_) => json!({ "name": name, "kind": "local_root_signature" }),
        SubobjectToExportsAssociation { subobject, exports } => {
            json!({ "name": name, "kind": "association", "subobject": subobject, "exports": exports })
        }
        RaytracingShaderConfig { max_payload_size, max_attribute_size } => json!({
            "name": name,
            "kind": "shader_config",
            "max_payload_size": max_payload_size,
            "max_attribute_size": max_attribute_size,
        }),
        RaytracingPipelineConfig { max_recursion_depth, flags } => json!({
            "name": name,
            "kind": "pipeline_config",
            "max_recursion_depth": max_recursion_depth,
            "flags": flags.unwrap_or(0),
        }),
        HitGroup { any_hit, closest_hit, intersection } => json!({
            "name": name,
            "kind": "hit_group",
            "any_hit": any_hit,
            "closest_hit": closest_hit,
            "intersection": intersection,
        }),
    }
}
