//! `IDxcResult`, which extends `IDxcOperationResult`.

use std::sync::Arc;

use crate::blob::DxcBlob;
use crate::com::*;

const OPERATION_RESULT_ID: Guid = Guid::new(0xcedb484a_d4e9_445a_b991_ca21ca157dc2);
const RESULT_ID: Guid = Guid::new(0x58346cda_dde7_4497_9461_6f87af5e0659);

/// Those values of `DXC_OUT_KIND` that a result can have.
#[derive(Clone, Copy)]
pub(crate) enum OutputKind {
    Object = 1,
    Errors = 2,
    Disassembly = 5,
    Hlsl = 6,
}

#[repr(C)]
pub(crate) struct DxcResult {
    methods: &'static Vtable<11>,
    status: Status,
    /// The primary output, which is empty after a failure, and the messages.
    outputs: [(OutputKind, Arc<DxcBlob>); 2],
}

static METHODS: Vtable<11> = methods![
    query_interface::<DxcResult>,
    add_reference::<DxcResult>,
    release::<DxcResult>,
    get_status,
    get_result,
    get_errors,
    has_output,
    get_output,
    count_outputs,
    output_by_index,
    primary_output
];

impl DxcResult {
    pub(crate) fn new(kind: OutputKind, output: Result<Vec<u8>, Status>, messages: String) -> Self {
        let status = output.as_ref().err().copied().unwrap_or(OK);
        let output = match kind {
            OutputKind::Object => DxcBlob::new(output.unwrap_or_default(), crate::blob::NO_CODE_PAGE),
            _ => DxcBlob::text(output.unwrap_or_default()),
        };
        let outputs = [(kind, output.into()), (OutputKind::Errors, DxcBlob::text(messages).into())];
        Self { methods: &METHODS, status, outputs }
    }

    pub(crate) fn failure(status: Status, why: &str) -> Self {
        Self::new(OutputKind::Object, Err(status), format!("error: {why}\n"))
    }

    fn output(&self, kind: u32) -> Option<&Arc<DxcBlob>> {
        self.outputs.iter().find(|output| output.0 as u32 == kind).map(|output| &output.1)
    }
}

impl ComObject for DxcResult {
    fn interface(&self, id: Guid) -> Option<*const ()> {
        one_of(self, id, &[OPERATION_RESULT_ID, RESULT_ID])
    }
}

functions! {
    fn get_status(this: &DxcResult, out: *mut Status) -> Status {
        give(out, Some(this.status), INVALID_ARGUMENT)
    }

    fn get_result(this: &DxcResult, out: ObjectOut) -> Status {
        give_as(this.outputs[0].1.clone(), &Guid::BLOB, out)
    }

    fn get_errors(this: &DxcResult, out: ObjectOut) -> Status {
        give_as(this.outputs[1].1.clone(), &Guid::BLOB, out)
    }

    fn has_output(this: &DxcResult, kind: u32) -> i32 {
        this.output(kind).is_some().into()
    }

    /// No output has a name.
    fn get_output(this: &DxcResult, kind: u32, id: *const Guid, out: ObjectOut, name: ObjectOut) -> Status {
        refuse(name, OK);
        match this.output(kind) {
            Some(blob) => give_as(blob.clone(), id, out),
            None => refuse(out, INVALID_ARGUMENT),
        }
    }

    fn count_outputs(this: &DxcResult) -> u32 {
        this.outputs.len() as u32
    }

    fn output_by_index(this: &DxcResult, index: u32) -> u32 {
        this.outputs.get(index as usize).map_or(0, |output| output.0 as u32)
    }

    fn primary_output(this: &DxcResult) -> u32 {
        output_by_index(this, 0)
    }
}
