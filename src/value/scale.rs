//! Moves the point of a decimal. A decimal is kept as its digits and its scale, so 12.50 is 1250 at
//! scale 2.

pub const POWERS_OF_TEN: [u64; 20] = {
    let mut powers = [1; 20];
    let mut index = 1;
    while index < powers.len() {
        powers[index] = 10 * powers[index - 1];
        index += 1;
    }
    powers
};

/// Digits below this are kept exactly by a double.
pub const DOUBLE_DIGITS: u64 = POWERS_OF_TEN[15];

/// `None` if a digit would be lost.
#[inline]
pub fn rescale(digits: i128, from: i8, to: i8) -> Option<i128> {
    if from == to {
        return Some(digits);
    }
    let places = from.abs_diff(to);
    // Arithmetic on 128 bits is several times slower, and seldom needed.
    if let (Ok(short), Some(factor)) = (
        i64::try_from(digits),
        POWERS_OF_TEN[..19].get(usize::from(places)),
    ) {
        let factor = *factor as i64;
        return if to > from {
            Some(i128::from(short) * i128::from(factor))
        } else {
            (short % factor == 0).then(|| (short / factor).into())
        };
    }
    let factor = 10i128.checked_pow(places.into())?;
    if to > from {
        digits.checked_mul(factor)
    } else {
        (digits % factor == 0).then(|| digits / factor)
    }
}
