//! Where Sqoop 1.4.7 cuts a range. Each rule gives the minimum, the cuts between, and the maximum.

use anyhow::Result;
use bigdecimal::num_bigint::BigUint;
use bigdecimal::{BigDecimal, RoundingMode, Zero};

use crate::base::limits;

/// The step is `(max - min) / mappers`, and the first ranges share out the remainder. Sqoop's own
/// arithmetic overflows on a range wider than an i64; ours does not.
pub fn integers(min: i64, max: i64, mappers: usize, limit: Option<u64>) -> Result<Vec<i64>> {
    let width = i128::from(max) - i128::from(min);
    let mut count = mappers as i128;
    if let Some(limit) = limit
        .map(i128::from)
        .filter(|limit| *limit > 0 && width / count > *limit)
    {
        count = width / limit;
        count += i128::from(width / count > limit);
        require!(
            count <= limits::SPLITS as i128,
            OverLimit,
            "--split-limit would make {count} splits, and the limit is {}. Raise it",
            limits::SPLITS
        );
    }
    let cut =
        |index: i128| (i128::from(min) + index * (width / count) + index.min(width % count)) as i64;
    let mut cuts: Vec<i64> = (0..=count.min(width)).map(cut).collect();
    // With no more values than mappers, the maximum gets a range of its own.
    if width <= count {
        cuts.push(max);
    }
    Ok(cuts)
}

pub fn equal_width(min: i64, max: i64, mappers: usize) -> Vec<i64> {
    let values = i128::from(max) - i128::from(min) + 1;
    (0..mappers as i128)
        .map(|index| (i128::from(min) + index * values / mappers as i128) as i64)
        .chain([max])
        .collect()
}

/// The step is exact if the division ends, and is otherwise rounded up at the range's own scale.
pub fn decimals(min: &BigDecimal, max: &BigDecimal, mappers: usize) -> Vec<BigDecimal> {
    let width = max - min;
    let count = BigDecimal::from(mappers as u64);
    let quotient = (&width / &count).normalized();
    let scale = min
        .fractional_digit_count()
        .max(max.fractional_digit_count());
    let is_exact = &quotient * &count == width;
    let step = quotient.with_scale_round(
        if is_exact {
            scale.max(quotient.fractional_digit_count())
        } else {
            scale
        },
        RoundingMode::Up,
    );
    let next = |cut: &BigDecimal| {
        Some((cut + &step).with_scale(step.fractional_digit_count()))
            .filter(|next| next <= max && !step.is_zero())
    };
    let mut cuts: Vec<_> = std::iter::successors(Some(min.clone()), next).collect();
    if cuts.len() == 1 || cuts.last() != Some(max) {
        cuts.push(max.clone());
    }
    cuts
}

/// Also gives the value, one step too high, at which Sqoop starts the last range.
pub fn doubles(min: f64, max: f64, mappers: usize) -> (Vec<f64>, f64) {
    let step = (max - min) / mappers as f64;
    let next = |cut: &f64| Some(cut + step).filter(|next| *next < max && next > cut);
    let mut cuts: Vec<_> = std::iter::successors(Some(min), next)
        .take(mappers + 1)
        .collect();
    let overshoot = cuts[cuts.len() - 1] + step;
    cuts.push(max);
    (cuts, overshoot)
}

/// After the common prefix, eight UTF-16 units are read as one number in base 65,536.
pub fn text(min: &str, max: &str, mappers: usize) -> Vec<String> {
    let prefix: String = min
        .chars()
        .zip(max.chars())
        .take_while(|(low, high)| low == high)
        .map(|(shared, _)| shared)
        .collect();
    let number = |text: &str| {
        text[prefix.len()..]
            .encode_utf16()
            .chain(std::iter::repeat(0))
            .take(8)
            .fold(0u128, |number, unit| number << 16 | u128::from(unit))
    };
    let low = number(min);
    let high = number(max);
    let cut = |index: usize| {
        let number = low
            + u128::try_from(BigUint::from(high.saturating_sub(low)) * index / mappers)
                .unwrap_or(0);
        let units = (0..8)
            .rev()
            .map(|place| (number >> (16 * place)) as u16)
            .take_while(|unit| *unit != 0);
        prefix.clone()
            + &char::decode_utf16(units)
                .map(|c| c.unwrap_or('\u{d7ff}'))
                .collect::<String>()
    };
    let mut cuts: Vec<String> = std::iter::once(min.to_string())
        .chain((0..=mappers).map(cut))
        .collect();
    cuts.dedup();
    if cuts.len() == 1 || cuts.last().is_some_and(|last| last != max) {
        cuts.push(max.to_string());
    }
    cuts
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn rises_from_min_to_max<T: PartialOrd>(cuts: &[T], min: &T, max: &T) -> bool {
        cuts.len() >= 2 && cuts.is_sorted() && cuts.first() == Some(min) && cuts.last() == Some(max)
    }

    #[test]
    fn ninety_keys_are_cut_where_real_sqoop_cuts_them() {
        assert_eq!(integers(1, 90, 4, None).unwrap(), [1, 24, 46, 68, 90]);
        assert_eq!(integers(1, 5, 4, None).unwrap(), [1, 2, 3, 4, 5, 5]);
        assert_eq!(
            integers(1, 90, 2, Some(20)).unwrap(),
            [1, 19, 37, 55, 73, 90]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(2),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn integer_cuts_rise(a: i64, b: i64, shift in 0..64u32, mappers in 1..50usize) {
            let min = (a >> shift).min(b >> shift);
            let max = (a >> shift).max(b >> shift);
            let cuts = integers(min, max, mappers, None).unwrap();
            prop_assert!(rises_from_min_to_max(&cuts, &min, &max));
            prop_assert!(rises_from_min_to_max(&equal_width(min, max, mappers), &min, &max));
        }

        #[test]
        fn decimal_cuts_rise(a: i64, b: i64, scale in 0..12i64, mappers in 1..50usize) {
            let min = BigDecimal::new(a.min(b).into(), scale);
            let max = BigDecimal::new(a.max(b).into(), scale);
            let cuts = decimals(&min, &max, mappers);
            prop_assert!(rises_from_min_to_max(&cuts, &min, &max) && cuts.len() <= mappers + 1);
        }

        #[test]
        fn double_cuts_rise(a: f64, b: f64, mappers in 1..50usize) {
            let (cuts, _) = doubles(a.min(b), a.max(b), mappers);
            prop_assert!(rises_from_min_to_max(&cuts, &a.min(b), &a.max(b)));
        }
    }
}
