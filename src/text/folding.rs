//! Folds strings that differ only in case, accents or surrounding whitespace.

use crate::text::LetterCase;

/// Each group is a letter and then its accented forms. Unicode's own tables would add a fifth to the wasm file.
const LETTERS: &str = "aàáâãäåāăąǎǟǡǻȁȃȧḁạảấầẩẫậắằẳẵặ bḃḅḇ cçćĉċčḉ dďḋḍḏḑḓđ eèéêëēĕėęěȅȇȩḕḗḙḛḝẹẻẽếềểễệ fḟ gĝğġģǧǵḡ \
    hĥȟḣḥḧḩḫẖħ iìíîïĩīĭįǐȉȋḭḯỉịı jĵǰ kķǩḱḳḵ lĺļľḷḹḻḽł mḿṁṃ nñńņňǹṅṇṉṋ oòóôõöōŏőơǒǫǭȍȏȫȭȯȱṍṏṑṓọỏốồổỗộớờởỡợø pṕṗ \
    rŕŗřȑȓṙṛṝṟ sśŝşšșṡṣṥṧṩ tţťțṫṭṯṱẗ uùúûüũūŭůűųưǔǖǘǚǜȕȗṳṵṷṹṻụủứừửữự vṽṿ wŵẁẃẅẇẉẘ xẋẍ yýÿŷȳẏẙỳỵỷỹ zźżžẑẓẕ \
    αά εέ ηή ιΐίϊ οό σς υΰϋύ ωώ еѐё иѝ";

fn find_letter_group(letter: char) -> Option<&'static str> {
    LETTERS.split(' ').find(|group| group.contains(letter))
}

/// `text` in lower case, without accents or outer spaces.
pub(crate) fn fold_text(text: &str) -> String {
    let strip_accent = |letter: char| match letter {
        ..'\u{c0}' | '\u{1f00}'.. => Some(letter),
        '\u{300}'..='\u{36f}' => None,
        _ => find_letter_group(letter).map_or(Some(letter), |group| group.chars().next()),
    };
    text.trim().to_lower_case().chars().filter_map(strip_accent).collect()
}

/// Every character that folds to `letter`.
pub(crate) fn list_variants(letter: char) -> Vec<char> {
    let mut variants: Vec<char> = find_letter_group(letter).map_or(vec![letter], |group| group.chars().collect());
    for index in 0..variants.len() {
        let upper: Vec<char> = variants[index].to_string().to_upper_case().chars().collect();
        if let [upper] = upper[..]
            && !variants.contains(&upper)
        {
            variants.push(upper);
        }
    }
    variants.extend((letter == 'i').then_some('İ'));
    variants
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folds_case_accents_and_outer_spaces() {
        let folded = [" São  Paulo ", "İZMİR", "Zu\u{308}rich", "ΟΔΌΣ", "Ёлка", "東京"].map(fold_text);
        assert_eq!(folded, ["sao  paulo", "izmir", "zurich", "οδοσ", "елка", "東京"]);
    }

    #[test]
    fn every_variant_folds_back() {
        for letter in "aeiszσж7-".chars() {
            assert!(list_variants(letter).iter().all(|variant| fold_text(&variant.to_string()) == letter.to_string()));
        }
        assert!(list_variants('e').contains(&'É'));
    }
}
