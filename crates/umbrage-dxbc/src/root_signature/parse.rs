//! Reads the text of a root signature. Keywords are in any case; register letters are lower case.

use bitflags::Flags;
use smallvec::SmallVec;
use umbrage_base::{Diagnostic, Span, codes};
use umbrage_interface::RegisterClass;

use super::*;
use crate::codes::Coded;

/// FXC's code for a fault, and our message.
type SignatureResult<T> = Result<T, (u16, String)>;

impl RootSignature {
    /// Parses and validates `text`. Errors point at `span`, which is where the text came from.
    pub fn parse(text: &str, version: Version, span: Span) -> Result<Self, Diagnostic> {
        let mut parser = RootSignatureParser { rest: text, version };
        let signature = parser.signature().map_err(|(code, message)| {
            let near: String = parser.rest.trim().chars().take(40).collect();
            let place = if near.is_empty() { "at its end".to_owned() } else { format!("before `{near}`") };
            Diagnostic::error(code, span, format!("in the root signature {place}: {message}"))
        })?;
        signature.validate(span)?;
        Ok(signature)
    }
}

struct RootSignatureParser<'t> {
    rest: &'t str,
    version: Version,
}

/// A clause in a descriptor table has no visibility of its own.
#[derive(Clone, Copy, PartialEq)]
enum ClausePlace {
    Root,
    Table,
}

/// What every clause has between its brackets.
struct Clause {
    register: u32,
    space: u32,
    visibility: Visibility,
}

fn is(word: &str, keyword: &str) -> bool {
    word.eq_ignore_ascii_case(keyword)
}

fn expected<T>(what: &str, found: &str) -> SignatureResult<T> {
    let found = if found.is_empty() { "nothing".to_owned() } else { format!("`{found}`") };
    Err((codes::ROOT_SIGNATURE_SYNTAX, format!("expected {what}, found {found}")))
}

fn named<T: Coded>(word: &str) -> Option<T> {
    T::ROWS.iter().find(|row| is(word, row.2)).map(|row| row.0)
}

impl<'t> RootSignatureParser<'t> {
    /// A bracket, a comma, a bar, an equals sign, or everything up to the next of those or a space.
    fn token(&mut self) -> &'t str {
        let text = self.rest.trim_ascii_start();
        let end = text.bytes().position(|byte| b"(),|=".contains(&byte) || byte.is_ascii_whitespace());
        let (token, rest) = text.split_at(end.map_or(text.len(), |end| end.max(1)));
        self.rest = rest;
        token
    }

    fn eat(&mut self, mark: char) -> bool {
        self.rest.trim_ascii_start().strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, mark: char) -> SignatureResult<()> {
        if self.eat(mark) { Ok(()) } else { expected(&format!("`{mark}`"), self.token()) }
    }

    fn number(&mut self, keyword_for_all_ones: Option<&str>) -> SignatureResult<u32> {
        let word = self.token();
        if keyword_for_all_ones.is_some_and(|keyword| is(word, keyword)) {
            return Ok(u32::MAX);
        }
        word.parse().or_else(|_| expected("a 32-bit decimal number", word))
    }

    fn float(&mut self) -> SignatureResult<f32> {
        let word = self.token();
        let value = word
            .strip_suffix(['f', 'F'])
            .unwrap_or(word)
            .parse::<f32>()
            .ok()
            .filter(|value| value.is_finite());
        value.map_or_else(|| expected("a number", word), Ok)
    }

    fn choice<T: Coded>(&mut self) -> SignatureResult<T> {
        let word = self.token();
        named(word).map_or_else(|| expected(&format!("a {}", T::WHAT), word), Ok)
    }

    fn filter(&mut self) -> SignatureResult<u32> {
        let word = self.token();
        let matches = |prefix: &str, rest| {
            word.split_at_checked(prefix.len()).is_some_and(|(a, b)| is(a, prefix) && is(b, rest))
        };
        words::filters()
            .find(|row| matches(row.1, row.2))
            .map_or_else(|| expected("a filter", word), |row| Ok(row.0))
    }

    fn flags<F: Flags + Copy>(&mut self, allowed: F) -> SignatureResult<F> {
        let (mut flags, mut word) = (F::empty(), self.token());
        if word == "0" {
            return Ok(flags);
        }
        loop {
            match F::FLAGS.iter().find(|flag| is(word, flag.name()) && allowed.contains(*flag.value())) {
                Some(flag) => flags.insert(*flag.value()),
                None => return expected("a flag that applies here", word),
            }
            if !self.eat('|') {
                return Ok(flags);
            }
            word = self.token();
        }
    }

    fn descriptor_flags(&mut self, allowed: DescriptorFlags) -> SignatureResult<DescriptorFlags> {
        if self.version == Version::V1_0 {
            return Err((
                codes::ROOT_FLAGS_NOT_IN_VERSION,
                "descriptors have no flags in version 1.0".to_owned(),
            ));
        }
        self.flags(allowed)
    }

    fn signature(&mut self) -> SignatureResult<RootSignature> {
        let (mut flags, mut parameters, mut samplers) = (None, Vec::new(), Vec::new());
        while !self.rest.trim_ascii().is_empty() {
            match self.token() {
                word if is(word, "RootFlags") => {
                    self.expect('(')?;
                    if flags.replace(self.flags(RootFlags::all())?).is_some() {
                        return Err((codes::REPEATED_ROOT_FLAGS, "`RootFlags` is given twice".to_owned()));
                    }
                    self.expect(')')?;
                }
                word if is(word, "RootConstants") => parameters.push(self.constants()?),
                word if is(word, "DescriptorTable") => parameters.push(self.table()?),
                word if is(word, "StaticSampler") => samplers.push(self.sampler()?),
                word => match named(word).filter(|&class| class != RegisterClass::Sampler) {
                    Some(class) => parameters.push(self.descriptor(class)?),
                    None => return expected("a root parameter, `RootFlags` or `StaticSampler`", word),
                },
            }
            if !self.rest.trim_ascii().is_empty() {
                self.expect(',')?;
            }
        }
        Ok(RootSignature { version: self.version, flags: flags.unwrap_or_default(), parameters, samplers })
    }

    /// Reads `(register, key = value, ...)` in any order. `other` reads the value of a key that is special to
    /// the clause, which it is given in lower case, and says whether it knew the key.
    fn clause(
        &mut self,
        class: RegisterClass,
        place: ClausePlace,
        mut other: impl FnMut(&mut Self, &[u8]) -> SignatureResult<bool>,
    ) -> SignatureResult<Clause> {
        let (mut register, mut space, mut visibility) = (None, 0, Visibility::All);
        let mut seen: SmallVec<[&str; 16]> = SmallVec::new();
        self.expect('(')?;
        loop {
            let word = self.token();
            let is_key = self.eat('=');
            let name = if is_key { word } else { "the register" };
            if seen.iter().any(|earlier| is(earlier, name)) {
                return Err((codes::ROOT_SIGNATURE_SYNTAX, format!("{name} is given twice")));
            }
            seen.push(name);
            let key: SmallVec<[u8; 24]> = word.bytes().map(|byte| byte.to_ascii_lowercase()).collect();
            match &key[..] {
                _ if !is_key => register = Some(parse_register(word, class)?),
                b"space" => space = self.number(None)?,
                b"visibility" if place == ClausePlace::Root => visibility = self.choice()?,
                key if other(self, key)? => {}
                _ => return expected("a key that applies here", word),
            }
            if !self.eat(',') {
                self.expect(')')?;
                let register = register
                    .ok_or((codes::MISSING_ROOT_ARGUMENT, format!("a `{class}` register must be given")))?;
                return Ok(Clause { register, space, visibility });
            }
        }
    }

    fn constants(&mut self) -> SignatureResult<SignatureParameter> {
        let mut count = None;
        let Clause { register, space, visibility } =
            self.clause(RegisterClass::ConstantBuffer, ClausePlace::Root, |parser, key| {
                Ok(key == b"num32bitconstants" && count.replace(parser.number(None)?).is_none())
            })?;
        let count = count.ok_or_else(|| {
            (codes::MISSING_ROOT_ARGUMENT, "`RootConstants` needs `num32BitConstants`".to_owned())
        })?;
        Ok(SignatureParameter { kind: ParameterKind::Constants { register, space, count }, visibility })
    }

    fn descriptor(&mut self, class: RegisterClass) -> SignatureResult<SignatureParameter> {
        let mut flags = None;
        let Clause { register, space, visibility } =
            self.clause(class, ClausePlace::Root, |parser, key| {
                Ok(key == b"flags"
                    && flags.replace(parser.descriptor_flags(DescriptorFlags::DATA)?).is_none())
            })?;
        let kind = ParameterKind::Descriptor { class, register, space, flags: flags.unwrap_or_default() };
        Ok(SignatureParameter { kind, visibility })
    }

    fn table(&mut self) -> SignatureResult<SignatureParameter> {
        let (mut ranges, mut visibility) = (Vec::new(), None);
        self.expect('(')?;
        loop {
            match self.token() {
                word if is(word, "visibility") && visibility.is_none() => {
                    self.expect('=')?;
                    visibility = Some(self.choice()?);
                }
                word => match named(word) {
                    Some(class) => ranges.push(self.range(class)?),
                    None => return expected("`CBV`, `SRV`, `UAV`, `Sampler` or one `visibility`", word),
                },
            }
            if !self.eat(',') {
                self.expect(')')?;
                return Ok(SignatureParameter {
                    kind: ParameterKind::Table(ranges),
                    visibility: visibility.unwrap_or(Visibility::All),
                });
            }
        }
    }

    fn range(&mut self, class: RegisterClass) -> SignatureResult<DescriptorRange> {
        let (mut count, mut flags, mut offset) = (1, DescriptorFlags::empty(), DescriptorRange::APPEND);
        let Clause { register, space, .. } = self.clause(class, ClausePlace::Table, |parser, key| {
            match key {
                b"numdescriptors" => count = parser.number(Some("unbounded"))?,
                b"offset" => offset = parser.number(Some("DESCRIPTOR_RANGE_OFFSET_APPEND"))?,
                b"flags" => flags = parser.descriptor_flags(DescriptorFlags::all())?,
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        Ok(DescriptorRange { class, count, register, space, flags, offset })
    }

    fn sampler(&mut self) -> SignatureResult<StaticSampler> {
        let mut sampler = StaticSampler::default();
        let Clause { register, space, visibility } =
            self.clause(RegisterClass::Sampler, ClausePlace::Root, |parser, key| {
                match key {
                    b"filter" => sampler.filter = parser.filter()?,
                    b"addressu" => sampler.address[0] = parser.choice()?,
                    b"addressv" => sampler.address[1] = parser.choice()?,
                    b"addressw" => sampler.address[2] = parser.choice()?,
                    b"miplodbias" => sampler.mip_lod_bias = parser.float()?,
                    b"maxanisotropy" => sampler.max_anisotropy = parser.number(None)?,
                    b"comparisonfunc" => sampler.comparison = parser.choice()?,
                    b"bordercolor" => sampler.border = parser.choice()?,
                    b"minlod" => sampler.min_lod = parser.float()?,
                    b"maxlod" => sampler.max_lod = parser.float()?,
                    _ => return Ok(false),
                }
                Ok(true)
            })?;
        Ok(StaticSampler { register, space, visibility, ..sampler })
    }
}

fn parse_register(word: &str, class: RegisterClass) -> SignatureResult<u32> {
    let parts = word.split_at_checked(1).filter(|(_, digits)| !digits.starts_with('+'));
    match parts.and_then(|(letter, digits)| Some((RegisterClass::from_name(letter)?, digits.parse().ok()?))) {
        Some((found, register)) if found == class => Ok(register),
        Some(_) => Err((codes::WRONG_ROOT_REGISTER, format!("`{word}` is not a `{class}` register"))),
        None => expected(&format!("a register such as `{class}0`, or a key and its value"), word),
    }
}
