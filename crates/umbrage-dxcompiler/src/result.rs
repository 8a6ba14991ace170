//! `IDxcResult`, which extends `IDxcOperationResult`.

use std::sync::Arc;

use umbrage::container::SideOutput;
use umbrage::flags::Arguments;

use crate::blob::{DxcBlob, NO_CODE_PAGE};
use crate::com::*;

const OPERATION_RESULT_ID: Guid = Guid::new(0xcedb484a_d4e9_445a_b991_ca21ca157dc2);
const RESULT_ID: Guid = Guid::new(0x58346cda_dde7_4497_9461_6f87af5e0659);

/// Those values of `DXC_OUT_KIND` that a result can have.
#[derive(Clone, Copy)]
pub(crate) enum OutputKind {
    Object = 1,
    Errors = 2,
    DebugFile = 3,
    Hash = 4,
    Disassembly = 5,
    Hlsl = 6,
    Text = 7,
    Reflection = 8,
    RootSignature = 9,
}

const SIDE_OUTPUTS: [(OutputKind, SideOutput); 4] = [
    (OutputKind::DebugFile, SideOutput::DebugFile),
    (OutputKind::Hash, SideOutput::Hash),
    (OutputKind::Reflection, SideOutput::Reflection),
    (OutputKind::RootSignature, SideOutput::RootSignature),
];

#[repr(C)]
pub(crate) struct DxcResult {
    methods: &'static Vtable<11>,
    status: Status,
    /// The primary output, which is empty after a failure, and the messages.
    outputs: [(OutputKind, Arc<DxcBlob>); 2],
    /// The code before any part was stripped. The other outputs are taken from it when they are asked for.
    whole: Option<Arc<DxcBlob>>,
    /// The files that flags name.
    names: Vec<(OutputKind, String)>,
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
    fn new(status: Status, (kind, primary): (OutputKind, DxcBlob), messages: String) -> Self {
        let outputs = [(kind, primary.into()), (OutputKind::Errors, DxcBlob::text(messages).into())];
        Self { methods: &METHODS, status, outputs, whole: None, names: Vec::new() }
    }

    pub(crate) fn text(kind: OutputKind, text: Option<Vec<u8>>, messages: String) -> Self {
        Self::new(
            if text.is_some() { OK } else { FAIL },
            (kind, DxcBlob::text(text.unwrap_or_default())),
            messages,
        )
    }

    pub(crate) fn code(code: Vec<u8>, arguments: &Arguments, messages: String) -> Self {
        let whole =
            arguments.edits.changes_code().then(|| Arc::new(DxcBlob::new(code.clone(), NO_CODE_PAGE)));
        let mut result = match arguments.edits.apply(code) {
            Ok(code) => Self::new(OK, (OutputKind::Object, DxcBlob::new(code, NO_CODE_PAGE)), messages),
            Err(why) => return Self::failure(FAIL, &why),
        };
        let side_files = SIDE_OUTPUTS.map(|(kind, output)| (kind, arguments.side_files[output as usize]));
        let files = [(OutputKind::Object, arguments.object), (OutputKind::Errors, arguments.message_file)]
            .into_iter()
            .chain(side_files);
        result.names.extend(files.filter_map(|(kind, path)| Some((kind, path?.display().to_string()))));
        Self { whole: whole.or_else(|| Some(result.outputs[0].1.clone())), ..result }
    }

    pub(crate) fn refusal(status: Status, messages: String) -> Self {
        Self::new(status, (OutputKind::Object, DxcBlob::new(Vec::new(), NO_CODE_PAGE)), messages)
    }

    pub(crate) fn failure(status: Status, why: &str) -> Self {
        Self::refusal(status, format!("error: {why}\n"))
    }

    /// With its name, if it has one.
    pub(crate) fn output(&self, kind: u32) -> Option<(Arc<DxcBlob>, Option<String>)> {
        let name = self.names.iter().find(|it| it.0 as u32 == kind).map(|it| it.1.as_str());
        if let Some((_, blob)) = self.outputs.iter().find(|it| it.0 as u32 == kind) {
            return Some((blob.clone(), name.map(Into::into)));
        }
        let output = SIDE_OUTPUTS.into_iter().find(|row| row.0 as u32 == kind)?.1;
        // SAFETY: the blob owns its bytes.
        let code = unsafe { &*self.whole.as_ref()?.bytes() };
        Some((DxcBlob::new(output.of(code).ok()?, NO_CODE_PAGE).into(), output.file_name(code, name)))
    }

    fn kinds(&self) -> impl Iterator<Item = u32> {
        let others =
            SIDE_OUTPUTS.into_iter().map(|row| row.0 as u32).filter(|&kind| self.output(kind).is_some());
        self.outputs.iter().map(|it| it.0 as u32).chain(others)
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

    fn get_output(this: &DxcResult, kind: u32, id: *const Guid, out: ObjectOut, name_out: ObjectOut) -> Status {
        refuse(name_out, OK);
        let Some((blob, name)) = this.output(kind) else { return refuse(out, INVALID_ARGUMENT) };
        name.inspect(|name| _ = give_as(DxcBlob::wide(name).into(), &Guid::BLOB, name_out));
        give_as(blob, id, out)
    }

    fn count_outputs(this: &DxcResult) -> u32 {
        this.kinds().count() as u32
    }

    fn output_by_index(this: &DxcResult, index: u32) -> u32 {
        this.kinds().nth(index as usize).unwrap_or(0)
    }

    fn primary_output(this: &DxcResult) -> u32 {
        output_by_index(this, 0)
    }
}
