//! Cuts a selector into tokens. Names and numbers are written as in Java, and strings as in SQL.

use mqi::properties::{Value, bytes_from_hex};

use crate::error::{Error, Fault};

const KEYWORDS: [&str; 9] = ["AND", "BETWEEN", "ESCAPE", "IN", "IS", "LIKE", "NOT", "NULL", "OR"];

/// Each comes before any that it starts with.
const PUNCTUATION: [&str; 13] =
    ["<>", "<=", ">=", "<", ">", "=", "+", "-", "*", "/", "(", ")", ","];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Token<'a> {
    Name(&'a str),
    /// Punctuation, or a keyword in capitals.
    Symbol(&'static str),
    Literal(Value<'static>),
    /// 9223372036854775808, which is in range only after a minus sign.
    Overflow,
    End,
}

/// The tokens with their offsets. The last is [`Token::End`].
pub(crate) fn tokens(text: &str) -> Result<Vec<(usize, Token<'_>)>, Error> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_ascii_start();
    while !rest.is_empty() {
        let offset = text.len() - rest.len();
        let token = token(&mut rest).map_err(|fault| Error::at(text, offset, fault))?;
        tokens.push((offset, token));
        rest = rest.trim_ascii_start();
    }
    tokens.push((text.len(), Token::End));
    Ok(tokens)
}

fn token<'a>(rest: &mut &'a str) -> Result<Token<'a>, Fault> {
    match rest.as_bytes() {
        [b'\'', ..] => string(rest),
        // IBM's manual shows the prefix of a byte string both before and inside the quotes.
        [b'0', b'x' | b'X', b'"', ..] | [b'"', b'0', b'x' | b'X', ..] => byte_string(rest),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number(rest),
        _ if rest.starts_with(is_name_start) => word(rest),
        _ => {
            let symbol = PUNCTUATION.into_iter().find(|symbol| rest.starts_with(symbol));
            let symbol = symbol.ok_or(Fault::Character)?;
            *rest = &rest[symbol.len()..];
            Ok(Token::Symbol(symbol))
        }
    }
}

fn take_while<'a>(rest: &mut &'a str, mut wanted: impl FnMut(char) -> bool) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|character| !wanted(character)).unwrap_or(rest.len()));
    taken
}

fn is_name_start(character: char) -> bool {
    let is_currency = matches!(character, '$' | '¢'..='¥' | '\u{20a0}'..='\u{20c0}');
    character == '_' || is_currency || unicode_ident::is_xid_start(character)
}

fn is_name_part(character: char) -> bool {
    is_name_start(character) || unicode_ident::is_xid_continue(character)
}

fn word<'a>(rest: &mut &'a str) -> Result<Token<'a>, Fault> {
    let word = take_while(rest, |character| character == '.' || is_name_part(character));
    let is = |keyword: &&str| word.eq_ignore_ascii_case(keyword);
    if let Some(keyword) = KEYWORDS.into_iter().find(is) {
        Ok(Token::Symbol(keyword))
    } else if is(&"TRUE") || is(&"FALSE") {
        Ok(Token::Literal(Value::Boolean(is(&"TRUE"))))
    } else if word.split('.').any(str::is_empty) {
        Err(Fault::EmptyName)
    } else {
        Ok(Token::Name(word))
    }
}

fn string<'a>(rest: &mut &str) -> Result<Token<'a>, Fault> {
    // A doubled quote looks like one string that ends just where another starts.
    let mut pieces = Vec::new();
    while let Some(inside) = rest.strip_prefix('\'') {
        let piece;
        (piece, *rest) = inside.split_once('\'').ok_or(Fault::OpenQuote)?;
        pieces.push(piece);
    }
    Ok(Token::Literal(Value::Text(pieces.join("'").into())))
}

fn byte_string<'a>(rest: &mut &str) -> Result<Token<'a>, Fault> {
    let hex;
    (hex, *rest) = rest[3..].split_once('"').ok_or(Fault::OpenQuote)?;
    let bytes = bytes_from_hex(hex).filter(|bytes| !bytes.is_empty()).ok_or(Fault::ByteString)?;
    Ok(Token::Literal(Value::Bytes(bytes.into())))
}

fn number<'a>(rest: &mut &str) -> Result<Token<'a>, Fault> {
    let is_hex = matches!(rest.as_bytes(), [b'0', b'x' | b'X', ..]);
    let mut is_after_e = false;
    let literal = take_while(rest, |character| {
        let is_exponent_sign = is_after_e && matches!(character, '+' | '-');
        is_after_e = !is_hex && matches!(character, 'e' | 'E');
        is_exponent_sign || character == '.' || is_name_part(character)
    });
    let literal =
        without_underscores(literal, if is_hex { 16 } else { 10 }).ok_or(Fault::Number)?;
    let token = if !is_hex && literal.contains(['.', 'e', 'f', 'd']) {
        approximate(&literal).map(Token::Literal)
    } else {
        exact(literal.strip_suffix('l').unwrap_or(&literal))
    };
    token.ok_or(Fault::Number)
}

/// The literal in lower case. Underscores may stand only between digits.
fn without_underscores(literal: &str, radix: u32) -> Option<String> {
    let is_digit = |character: char| character.is_digit(radix) || character == '_';
    let is_between_digits =
        |(at, _)| literal[..at].ends_with(is_digit) && literal[at + 1..].starts_with(is_digit);
    let is_valid = literal.match_indices('_').all(is_between_digits);
    is_valid.then(|| literal.replace('_', "").to_ascii_lowercase())
}

fn approximate(literal: &str) -> Option<Value<'static>> {
    if let Some(digits) = literal.strip_suffix('f') {
        return digits.parse().ok().filter(|number: &f32| number.is_finite()).map(Value::Float);
    }
    let digits = literal.strip_suffix('d').unwrap_or(literal);
    digits.parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Double)
}

fn exact<'a>(literal: &str) -> Option<Token<'a>> {
    let (radix, digits) = match literal.as_bytes() {
        [b'0', b'x', ..] => (16, &literal[2..]),
        [b'0', b'b', ..] => (2, &literal[2..]),
        [b'0', _, ..] => (8, literal),
        _ => (10, literal),
    };
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    // Other than in decimal, a literal gives all 64 bits, the sign among them.
    if radix != 10 || i64::try_from(magnitude).is_ok() {
        Some(Token::Literal(Value::Integer(magnitude.cast_signed())))
    } else {
        (magnitude == i64::MIN.unsigned_abs()).then_some(Token::Overflow)
    }
}
