//! Finds the periods that a question defines relative to today, such as "yesterday" or "the last 3 months".

use super::calendar::Unit;

/// Each unit with the words that are relative by themselves, and those that are so beside a marker.
const UNITS: [(Unit, &str, &str); 5] = [
    (
        Unit::Days(1),
        "today yesterday tomorrow tonight hoy ayer mañana aujourd hier demain heute gestern hoje ontem amanhã oggi ieri \
        domani vandaag gisteren 今天 昨天 明天 今日 昨日 明日",
        "day days día días jour jours tag tage tagen dia dias giorno giorni dag dagen",
    ),
    (
        Unit::Days(7),
        "wtd 本周 上周 这周 今週 先週",
        "week weeks semana semanas semaine semaines woche wochen settimana settimane weken",
    ),
    (
        Unit::Months(1),
        "mtd 本月 上月 上个月 这个月 今月 先月",
        "month months mes meses mois monat monats monate monaten mês mese mesi maand maanden",
    ),
    (Unit::Months(3), "qtd 本季度 上季度", "quarter quarters trimestre trimestres trimestri quartal quartals kwartaal"),
    (
        Unit::Months(12),
        "ytd 今年 去年 昨年",
        "year years año años ans année années jahr jahres jahre jahren ano anos anno anni jaar",
    ),
];
/// A word that starts with one of these makes a nearby unit relative.
const MARKER_PREFIXES: &str = "this last past next previous prior current recent trailing coming upcoming within older \
    últim ultim pasad passad próxim prossim scors derni prochain letzt dies nächst vergangen vorig afgelopen";
const MARKERS: &str = "ago date este esta neste nesta deste hace questo questa quest ce cette vor deze dit";
/// The unit after one of these is a grouping, not a period.
const GROUPING_WORDS: &str = "by per each every por par pro cada";
const NUMBER_WORDS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen";
const MAX_COUNT: i32 = 1_000;
const MAX_PERIODS: usize = 16;

pub(super) struct Period {
    pub unit: Unit,
    pub count: i32,
    /// Whether it more likely ends today than at the end of a calendar unit.
    pub is_rolling: bool,
}

fn contains_word(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

/// `question` is in lowercase.
pub(super) fn find_periods(question: &str) -> Vec<Period> {
    let words: Vec<&str> = question.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_marker =
        |word: &&str| contains_word(MARKERS, word) || MARKER_PREFIXES.split(' ').any(|prefix| word.starts_with(prefix));
    let mut periods = Vec::new();
    for (index, &word) in words.iter().enumerate() {
        let previous = words.get(index.wrapping_sub(1)).copied().unwrap_or_default();
        let nearby = &words[index.saturating_sub(2)..words.len().min(index + 3)];
        for (unit, relative_words, unit_words) in UNITS {
            // Chinese and Japanese have no spaces between words.
            if relative_words.split(' ').any(|entry| entry == word || entry >= "\u{3000}" && word.contains(entry)) {
                periods.push(Period { unit, count: 1, is_rolling: false });
            } else if contains_word(unit_words, word)
                && !contains_word(GROUPING_WORDS, previous)
                && (nearby.iter().any(is_marker) || words.get(index.wrapping_sub(3)) == Some(&"older"))
            {
                let number_word =
                    NUMBER_WORDS.split(' ').position(|entry| entry == previous).map(|number| number as i32);
                let mut numbers =
                    words[index.saturating_sub(2)..index].iter().rev().filter_map(|word| word.parse::<u16>().ok());
                let count = number_word.or(numbers.next().map(i32::from)).filter(|count| *count <= MAX_COUNT);
                periods.push(Period {
                    unit,
                    count: count.unwrap_or(1),
                    is_rolling: count.is_some() || previous == "past",
                });
            }
        }
    }
    periods.truncate(MAX_PERIODS);
    periods
}
