//! The values of literal tokens.

/// The value of an integer token, which wraps as in FXC, and its suffix.
pub(crate) fn integer(text: &str) -> (u64, &str) {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let mut value = 0_u64;
    for (at, byte) in digits.bytes().enumerate() {
        let Some(digit) = char::from(byte).to_digit(radix) else { return (value, &digits[at..]) };
        value = value.wrapping_mul(radix.into()).wrapping_add(digit.into());
    }
    (value, "")
}

/// The value of a floating-point token, and its suffix in lower case.
pub(crate) fn float(text: &str) -> (f64, Option<u8>) {
    let last = text.bytes().last().map(|byte| byte.to_ascii_lowercase());
    let suffix = last.filter(|last| matches!(last, b'f' | b'h' | b'l') && !text.ends_with("#INF"));
    let value = match &text[..text.len() - usize::from(suffix.is_some())] {
        "1.#INF" => f64::INFINITY,
        digits if let Some(digits) = digits.strip_prefix("0x").or(digits.strip_prefix("0X")) => {
            hexadecimal(digits)
        }
        digits => digits.parse().unwrap_or(f64::NAN),
    };
    (value, suffix)
}

/// Such as `1.8p-3`, whose exponent is a power of two.
fn hexadecimal(text: &str) -> f64 {
    let (digits, exponent) = text.split_once(['p', 'P']).unwrap_or((text, "0"));
    let whole =
        digits.chars().filter_map(|it| it.to_digit(16)).fold(0.0, |value, it| value * 16.0 + f64::from(it));
    let places = digits.split_once('.').map_or(0, |it| it.1.len()) as f64;
    whole * (-4.0 * places).exp2() * exponent.parse().map_or(f64::NAN, f64::exp2)
}

/// The value of a character token.
pub(crate) fn character(text: &str) -> u32 {
    string(text).chars().next().map_or(0, u32::from)
}

/// The text between a token's quotes, with escapes replaced.
pub(crate) fn string(text: &str) -> String {
    let inside = &text[1..text.len() - 1];
    if !inside.contains('\\') {
        return inside.to_owned();
    }
    let mut value = String::with_capacity(text.len());
    let mut chars = inside.chars().peekable();
    while let Some(char) = chars.next() {
        if char != '\\' {
            value.push(char);
            continue;
        }
        let (radix, most_digits) = if chars.next_if_eq(&'x').is_some() { (16, 2) } else { (8, 3) };
        let digits = std::iter::from_fn(|| chars.next_if(|char| char.is_digit(radix))?.to_digit(radix));
        if let Some(code) = digits.take(most_digits).reduce(|code, digit| code * radix + digit) {
            value.extend(char::from_u32(code));
            continue;
        }
        chars.next_if_eq(&'\r');
        value.extend(chars.next().filter(|&char| char != '\n').map(|char| match char {
            'a' => '\x07',
            'b' => '\x08',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            other => other,
        }));
    }
    value
}

/// Whether a string token has a `\x` with no digits, or an octal escape that is too large for a byte.
pub(crate) fn has_bad_escape(text: &str) -> bool {
    let mut escapes = text.split("\\\\").flat_map(|part| part.split('\\').skip(1));
    escapes.any(|escape| match escape.as_bytes() {
        [b'x', digits @ ..] => !digits.first().is_some_and(u8::is_ascii_hexdigit),
        [b'4'..=b'7', b'0'..=b'7', b'0'..=b'7', ..] => true,
        _ => false,
    })
}

/// The path in `"path"` or `<path>`, which has no escapes, and whether it is in angle brackets.
pub(crate) fn include_path(text: &str) -> Option<(&str, bool)> {
    let between = |open, close| text.strip_prefix(open)?.strip_suffix(close);
    between('"', '"').map(|path| (path, false)).or_else(|| Some((between('<', '>')?, true)))
}

/// The string token whose value is `text`.
pub(crate) fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
