//! Times and amounts as people write them, in a flag, a variable or `forge.toml`.

use std::str::FromStr;
use std::time::Duration;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp, ToSpan, ZonedDateTime};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

/// A length of time above zero, like `90s`, `1h 30m` or `2d`.
#[derive(Clone, Copy, JsonSchema)]
#[schemars(with = "String")]
pub(crate) struct Length(pub Duration);

/// US dollars above zero.
#[derive(Clone, Copy, JsonSchema)]
#[schemars(with = "serde_json::Value", extend("type" = ["number", "string"]))]
pub(crate) struct Dollars(pub f64);

/// A number of tokens above zero, like `250000`, `500k` or `1.5M`.
#[derive(Clone, Copy, JsonSchema)]
#[schemars(with = "serde_json::Value", extend("type" = ["number", "string"]))]
pub(crate) struct Tokens(pub u64);

/// The start of a period that ends now: so long ago, a date or, for `all`, none.
#[derive(Clone, Copy)]
pub(crate) struct Since(pub Option<Timestamp>);

/// A length of time that may be zero.
pub(crate) fn age(text: &str) -> Result<Duration, String> {
    let span = text.trim().parse::<Span>().ok();
    span.and_then(|span| {
        span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
    })
    .ok_or_else(|| {
        "expected a length of time with its unit, such as \"90s\", \"30m\", \"8h\" or \"30d\""
            .to_owned()
    })
}

/// The next time that the local clock shows `07:00`, or a moment given in full.
pub(crate) fn moment(text: &str) -> Result<Timestamp, String> {
    moment_after(text.trim(), &Timestamp::now().to_zoned_datetime(TimeZone::system()))
}

fn moment_after(text: &str, now: &ZonedDateTime) -> Result<Timestamp, String> {
    if let Ok(moment) = text.parse::<Timestamp>() {
        return (moment > now.timestamp())
            .then_some(moment)
            .ok_or_else(|| "that is in the past".to_owned());
    }
    let time = ["%H:%M", "%H:%M:%S"].iter().find_map(|format| Time::strptime(format, text).ok());
    let on_day = |days: i64| {
        let day = now.date().checked_add(days.days()).ok()?;
        Some(day.to_datetime(time?).to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp())
    };
    (0..=1).filter_map(on_day).find(|moment| *moment > now.timestamp()).ok_or_else(|| {
        "expected a time of day such as 07:00, or a moment such as 2030-01-31T07:00:00Z".to_owned()
    })
}

impl FromStr for Since {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let now = Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default();
        let ago = || Some(now.checked_sub(age(text).ok()?).unwrap_or(Timestamp::UNIX_EPOCH));
        let day = || {
            Some(text.parse::<Date>().ok()?.to_zoned_datetime(TimeZone::system()).ok()?.timestamp())
        };
        match text.parse().ok().or_else(ago).or_else(day) {
            None if text != "all" => {
                Err("expected an age such as 30d, a date such as 2030-01-31, or `all`".to_owned())
            }
            start => Ok(Self(start)),
        }
    }
}

impl FromStr for Length {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let length = age(text)?;
        (!length.is_zero())
            .then_some(Self(length))
            .ok_or_else(|| "expected a length of time above zero".to_owned())
    }
}

impl FromStr for Dollars {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        positive(text.trim().trim_start_matches('$'))
            .map(Self)
            .ok_or_else(|| "expected US dollars above zero, such as 20 or 0.50".to_owned())
    }
}

impl FromStr for Tokens {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().replace('_', "").to_lowercase();
        let scaled = |suffix, factor| Some(positive(text.strip_suffix(suffix)?)? * factor);
        let number = scaled("k", 1e3)
            .or_else(|| scaled("m", 1e6))
            .or_else(|| positive(&text).filter(|number| number.fract() == 0.0));
        number.filter(|number| *number >= 1.0).map(|number| Self(number.round() as u64)).ok_or_else(
            || {
                "expected a number of tokens above zero, such as 250000, \"500k\" or \"1.5M\""
                    .to_owned()
            },
        )
    }
}

pub(crate) fn positive(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0)
}

/// Reads a setting as its flag is read, whether it is written as a number or as a string.
pub(crate) fn setting<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err = String>,
{
    let text = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text,
        toml::Value::Integer(number) => number.to_string(),
        toml::Value::Float(number) => number.to_string(),
        _ => String::new(),
    };
    text.parse().map(Some).map_err(de::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_of_day_is_its_next_occurrence_even_across_a_change_of_the_clocks() {
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let now = "2030-03-30T21:00:00Z".parse::<Timestamp>().unwrap().to_zoned_datetime(zone);
        let read = |text| moment_after(text, &now).map(|moment| moment.to_string());
        assert_eq!(read("23:30").unwrap(), "2030-03-30T22:30:00Z");
        assert_eq!(read("7:00").unwrap(), "2030-03-31T05:00:00Z");
        assert_eq!(read("22:00").unwrap(), "2030-03-31T20:00:00Z");
        assert_eq!(read("2030-04-01T07:00:00+02:00").unwrap(), "2030-04-01T05:00:00Z");
        assert!(["25:00", "7", "2030-01-01T00:00:00Z"].iter().all(|text| read(text).is_err()));
    }

    #[test]
    fn amounts_need_a_unit_or_a_whole_number_and_are_above_zero() {
        let seconds = |text: &str| text.parse::<Length>().ok().map(|length| length.0.as_secs());
        assert_eq!(
            ["1h 30m", "1.5h", "2d", "120", "0s", "-1h"].map(seconds),
            [Some(5400), Some(5400), Some(172_800), None, None, None]
        );
        let tokens = |text: &str| text.parse::<Tokens>().ok().map(|tokens| tokens.0);
        assert_eq!(
            ["1_000", "500k", "1.5M", "1.5", "0"].map(tokens),
            [Some(1000), Some(500_000), Some(1_500_000), None, None]
        );
        let dollars = |text: &str| text.parse::<Dollars>().ok().map(|dollars| dollars.0);
        assert_eq!(["$5", "0.5", "inf", "0"].map(dollars), [Some(5.0), Some(0.5), None, None]);
    }
}
