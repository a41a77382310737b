//! Arithmetic on Gregorian dates.

/// Days since 1970-01-01.
pub(crate) type Day = i32;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    Days(i32),
    Months(i32),
}

/// `month_index` counts from January of the year 0.
fn get_month_start(month_index: i32) -> Day {
    // Counting from March puts the leap day last.
    let (year, month) = ((month_index - 2).div_euclid(12), (month_index - 2).rem_euclid(12));
    year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 - 719_468
}

fn get_month_index(day: Day) -> i32 {
    let mut month_index = (day + 719_528) / 31;
    while get_month_start(month_index + 1) <= day {
        month_index += 1;
    }
    month_index
}

pub(super) fn get_year(day: Day) -> i32 {
    get_month_index(day) / 12
}

/// Parses YYYY-MM-DD at the start of `text`.
pub(crate) fn parse_day(text: &str) -> Option<Day> {
    let parse_field = |start: usize, end: usize| text.get(start..end)?.parse::<u16>().ok().map(i32::from);
    let day = get_month_start(parse_field(0, 4)? * 12 + parse_field(5, 7)? - 1) + parse_field(8, 10)? - 1;
    text.starts_with(&format_day(day)).then_some(day)
}

pub(super) fn format_day(day: Day) -> String {
    let month_index = get_month_index(day);
    format!("{:04}-{:02}-{:02}", month_index / 12, month_index % 12 + 1, day - get_month_start(month_index) + 1)
}

impl Unit {
    /// A day of the month that the resulting month lacks becomes its last.
    pub(super) fn add_to(self, day: Day, count: i32) -> Day {
        match self {
            Self::Days(length) => day + length * count,
            Self::Months(length) => {
                let (source, target) = (get_month_index(day), get_month_index(day) + length * count);
                (get_month_start(target) + day - get_month_start(source)).min(get_month_start(target + 1) - 1)
            }
        }
    }

    /// The first day of the week, month, quarter or year that contains `day`. `week_start` is any week's first day.
    pub(super) fn find_start(self, day: Day, week_start: Day) -> Day {
        match self {
            Self::Days(length) => day - (day - week_start).rem_euclid(length),
            Self::Months(length) => get_month_start(get_month_index(day) / length * length),
        }
    }
}
