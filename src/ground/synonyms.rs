//! English synonyms for common database terms. Domain terms belong in the application's glossary.

use crate::text::WordSet;

/// Each line is a group of interchangeable stems.
const GROUPS: &str = "\
custom client buyer shopper
user member account
employe staff worker personnel emp
person peopl individu
student pupil learner
teacher instructor professor faculti
doctor physician
supplier vendor seller
compani firm busi organ organis corpor enterpris
depart dept divis
manag boss supervisor
product item good merchandis
order purchas sale bought sold
invoic bill
payment paid transact txn
price cost fee charg
amount amt quantiti qti
revenu incom earn money
salari wage pay
stock inventori
shop store
car vehicl automobil
film movi
song track
cours class curriculum
document doc file
messag msg post comment
address addr locat place
countri nation
citi town
state provinc region district
phone telephon mobil
email mail
birth born birthday dob age old older oldest young younger youngest
gender sex male femal men women
height tall taller tallest
weight heavi heavier heaviest
type kind categori
descript detail
start begin began
end finish
rate score
popul resid inhabit";

/// Stems that usually name an operation rather than a table or column.
const OPERATIONS: WordSet = WordSet(
    "number count total sum averag maximum minimum max min highest lowest largest smallest top \
    least first last list return order sort differ distinct percentag percent ratio rate among between valu record",
);

pub(crate) fn find_synonyms(stem: &str) -> impl Iterator<Item = &'static str> {
    let groups = GROUPS.lines().filter(move |group| WordSet(group).contains(stem));
    groups.flat_map(|group| group.split(' ')).filter(move |word| *word != stem)
}

pub(crate) fn is_operation(stem: &str) -> bool {
    OPERATIONS.contains(stem)
}
