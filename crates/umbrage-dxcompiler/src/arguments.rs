//! `IDxcCompilerArgs`, and the command line that a call's strings make.

use std::ffi::c_char;
use std::sync::Mutex;

use umbrage_c::{WideChar, array, to_wide, wide_string};

use crate::com::*;

const ARGUMENTS_ID: Guid = Guid::new(0x73effe2a_70dc_45f8_9690_eff64c02429d);

pub(crate) type WideText = *const WideChar;

#[repr(C)]
pub(crate) struct DxcDefine {
    name: WideText,
    value: WideText,
}

/// The strings of a call. What it lacks is null.
pub(crate) struct CallWords<'a> {
    pub source_name: WideText,
    pub entry_point: WideText,
    pub profile: WideText,
    pub words: &'a [WideText],
    pub defines: &'a [DxcDefine],
}

impl CallWords<'_> {
    pub(crate) const NONE: Self = Self {
        source_name: std::ptr::null(),
        entry_point: std::ptr::null(),
        profile: std::ptr::null(),
        words: &[],
        defines: &[],
    };

    /// `None` if a word or a macro's name is null, or is not Unicode.
    ///
    /// # Safety
    /// Each string must be null, or end in a zero.
    pub(crate) unsafe fn to_line(&self) -> Option<Vec<String>> {
        let text = |text| unsafe { wide_string(text) };
        let mut line = Vec::from_iter(text(self.source_name).filter(|name| !name.is_empty()));
        for (flag, value) in [("-E", self.entry_point), ("-T", self.profile)] {
            line.extend(
                text(value).filter(|it| !it.is_empty()).into_iter().flat_map(|value| [flag.into(), value]),
            );
        }
        for &word in self.words {
            line.push(text(word)?);
        }
        for define in self.defines {
            line.extend([
                "-D".into(),
                text(define.name)? + &text(define.value).map_or(String::new(), |it| format!("={it}")),
            ]);
        }
        Some(line)
    }
}

#[repr(C)]
pub(crate) struct DxcArguments {
    methods: &'static Vtable<8>,
    /// The strings, and the address of each.
    words: Mutex<(Vec<Vec<WideChar>>, Vec<usize>)>,
}

static METHODS: Vtable<8> = methods![
    query_interface::<DxcArguments>,
    add_reference::<DxcArguments>,
    release::<DxcArguments>,
    addresses,
    count,
    add_wide,
    add_narrow,
    add_defines
];

impl DxcArguments {
    pub(crate) fn new(line: Vec<String>) -> Self {
        let arguments = Self { methods: &METHODS, words: Mutex::default() };
        arguments.add(Some(line));
        arguments
    }

    fn add(&self, line: Option<Vec<String>>) -> Status {
        let (Some(line), Ok(mut words)) = (line, self.words.lock()) else { return INVALID_ARGUMENT };
        for word in line.iter().map(|word| to_wide(word)) {
            words.1.push(word.as_ptr().expose_provenance());
            words.0.push(word);
        }
        OK
    }
}

impl ComObject for DxcArguments {
    fn interface(&self, id: Guid) -> Option<*const ()> {
        one_of(self, id, &[ARGUMENTS_ID])
    }
}

functions! {
    fn addresses(this: &DxcArguments) -> *const WideText {
        this.words.lock().map_or(std::ptr::null(), |words| words.1.as_ptr().cast())
    }

    fn count(this: &DxcArguments) -> u32 {
        this.words.lock().map_or(0, |words| words.1.len() as u32)
    }

    fn add_wide(this: &DxcArguments, words: *const WideText, count: u32) -> Status {
        this.add(CallWords { words: array(words, count as usize), ..CallWords::NONE }.to_line())
    }

    fn add_narrow(this: &DxcArguments, words: *const *const c_char, count: u32) -> Status {
        this.add(array(words, count as usize).iter().map(|&word| umbrage_c::string(word).map(Into::into)).collect())
    }

    fn add_defines(this: &DxcArguments, defines: *const DxcDefine, count: u32) -> Status {
        this.add(CallWords { defines: array(defines, count as usize), ..CallWords::NONE }.to_line())
    }
}
