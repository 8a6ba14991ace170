//! Numbers and padded text, without the formatting machinery, which would take most of a listing's time.

const SPACES: &str = "                                        ";

pub(super) trait Columns {
    fn text(&mut self, text: &str) -> &mut Self;
    fn spaces(&mut self, count: usize) -> &mut Self;
    fn left(&mut self, text: &str, width: usize) -> &mut Self;
    /// After one space.
    fn right(&mut self, text: &str, width: usize) -> &mut Self;
    /// Set to the right.
    fn padded(&mut self, number: u32, width: usize) -> &mut Self;
    fn number(&mut self, number: u32) -> &mut Self;
}

impl Columns for String {
    fn text(&mut self, text: &str) -> &mut Self {
        self.push_str(text);
        self
    }

    fn spaces(&mut self, count: usize) -> &mut Self {
        let end = self.len() + count;
        while self.len() < end {
            self.push_str(SPACES);
        }
        self.truncate(end);
        self
    }

    fn left(&mut self, text: &str, width: usize) -> &mut Self {
        self.text(text).spaces(width.saturating_sub(text.len()))
    }

    fn right(&mut self, text: &str, width: usize) -> &mut Self {
        self.spaces(1 + width.saturating_sub(text.len())).text(text)
    }

    fn padded(&mut self, number: u32, width: usize) -> &mut Self {
        let digits = number.checked_ilog10().unwrap_or(0) as usize + 1;
        self.spaces(width.saturating_sub(digits)).number(number)
    }

    fn number(&mut self, number: u32) -> &mut Self {
        if number < 10 {
            self.push(char::from(b'0' | number as u8 & 15));
            return self;
        }
        self.text(itoa::Buffer::new().format(number))
    }
}
