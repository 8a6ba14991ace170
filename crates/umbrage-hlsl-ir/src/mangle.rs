//! The symbols of a library's exports, and of a patch constant function. DXC mangles them as Microsoft's C++ does.

use umbrage_base::Stage;
use umbrage_interface::{Export, RootSignature};

use crate::{
    FunctionId, LibraryEntry, Modifiers, Module, Object, ObjectKind, Scalar, Shape, StructKind, Type, TypeId,
};

/// A name or a parameter's type that comes again is spelled by one digit.
const MOST_REMEMBERED: usize = 10;

pub(crate) fn export(module: &Module, entry: &LibraryEntry) -> Export {
    let name = entry.name.rsplit("::").next().unwrap_or_default().to_owned();
    let is_mangled = entry.stage.traces_rays() || entry.stage == Stage::Library;
    let symbol = if is_mangled { symbol(module, entry.function, &entry.name) } else { name.clone() };
    let attributes = module.functions[entry.function].attributes.as_ref().filter(|_| !is_mangled);
    let written = attributes.and_then(|it| it.root_signature.clone());
    Export {
        name,
        symbol,
        root_signature: written.map(|(text, span)| RootSignature { text, span, bytes: Vec::new() }),
    }
}

pub(crate) fn symbol(module: &Module, function: FunctionId, name: &str) -> String {
    let mut mangler = Mangler { module, text: "\u{1}?".into(), names: Vec::new() };
    mangler.qualified(name);
    mangler.text += "YA";
    let result = module.functions[function].result;
    if result != TypeId::VOID && result.numeric().is_none_or(|numeric| numeric.shape != Shape::Scalar) {
        mangler.text += "?A";
    }
    mangler.ty(result);
    let (parameters, mut seen) = (module.parameters(function), Vec::new());
    for parameter in parameters.iter().map(|&id| &module.variables[id]) {
        // Structs and arrays are passed by their address in any case.
        let is_reference = parameter.is(Modifiers::OUT) && parameter.ty.numeric().is_some();
        let (key, start) =
            ((module.types.spelling(parameter.ty, &module.names), is_reference), mangler.text.len());
        if let Some(earlier) = seen.iter().position(|other| *other == key) {
            mangler.text += &earlier.to_string();
            continue;
        }
        mangler.text += if is_reference { "AIA" } else { "" };
        mangler.ty(parameter.ty);
        if mangler.text.len() - start > 1 && seen.len() < MOST_REMEMBERED {
            seen.push(key);
        }
    }
    mangler.text + if parameters.is_empty() { "XZ" } else { "@Z" }
}

struct Mangler<'a> {
    module: &'a Module,
    text: String,
    names: Vec<String>,
}

fn scalar_code(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "_N",
        Scalar::Int | Scalar::LiteralInt => "H",
        Scalar::Uint => "I",
        Scalar::Int16 => "F",
        Scalar::Uint16 => "G",
        Scalar::Int64 | Scalar::LiteralInt64 => "_J",
        Scalar::Uint64 => "_K",
        Scalar::Float | Scalar::LiteralFloat => "M",
        Scalar::Double => "N",
        Scalar::Half => "$halff@",
        Scalar::Float16 => "$f16@",
        Scalar::Min10Float => "$min10f@",
        Scalar::Min16Float => "$min16f@",
        Scalar::Min12Int => "$min12i@",
        Scalar::Min16Int => "$min16i@",
        Scalar::Min16Uint => "$min16ui@",
        Scalar::PackedInt8 => "$i8_4pk@",
        Scalar::PackedUint8 => "$ui8_4pk@",
    }
}

/// From 1 to 10 it is one digit, less one. Any other is in hexadecimal, with the letters A to P for digits.
fn number(value: u32) -> String {
    let letter = |digit: char| char::from(b'A' + digit.to_digit(16).unwrap_or(0) as u8);
    match value {
        1..=10 => (value - 1).to_string(),
        _ => format!("{value:x}").chars().map(letter).chain(['@']).collect(),
    }
}

impl Mangler<'_> {
    fn name(&mut self, name: &str) {
        match self.names.iter().position(|known| known == name) {
            Some(earlier) => self.text += &earlier.to_string(),
            None => {
                self.text.extend([name, "@"]);
                self.names.extend((self.names.len() < MOST_REMEMBERED).then(|| name.to_owned()));
            }
        }
    }

    /// The innermost name comes first.
    fn qualified(&mut self, name: &str) {
        name.rsplit("::").for_each(|part| self.name(part));
        self.text.push('@');
    }

    fn ty(&mut self, ty: TypeId) {
        let Module { types, names, .. } = self.module;
        match types.get(ty) {
            Type::Numeric(numeric) if numeric.shape == Shape::Scalar => {
                self.text += scalar_code(numeric.scalar)
            }
            Type::Numeric(numeric) => {
                let [rows, columns] = [numeric.rows, numeric.columns].map(|size| number(size.into()));
                let scalar = scalar_code(numeric.scalar);
                self.text.push('V');
                self.qualified(&match numeric.is_matrix() {
                    true => format!("?$matrix@{scalar}$0{rows}$0{columns}"),
                    false => format!("?$vector@{scalar}$0{columns}"),
                });
            }
            Type::Array { .. } => {
                let arrays = std::iter::successors(types.array(ty), |&(element, _)| types.array(element));
                let lengths = Vec::from_iter(arrays.map(|(_, length)| number(length)));
                self.text += &format!("Y{}{}", number(lengths.len() as u32), lengths.concat());
                self.ty(types.innermost(ty));
            }
            Type::Struct(id) => {
                self.text.push(if types.structs[id].kind == StructKind::Class { 'V' } else { 'U' });
                self.qualified(&types.spelling(ty, names));
            }
            Type::Object(Object {
                kind: kind @ (ObjectKind::InputPatch | ObjectKind::OutputPatch),
                element,
                count,
            }) => {
                let mut instance =
                    Mangler { module: self.module, text: format!("?${kind:?}@"), names: Vec::new() };
                instance.ty(element);
                self.text.push('V');
                self.qualified(&format!("{}$0{}", instance.text, number(count)));
            }
            _ => self.text.push('X'),
        }
    }
}
